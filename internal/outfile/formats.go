package outfile

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/judgefit/judgefit/internal/label"
)

// JSON is a cell that holds valid JSON, which JSON Lines keeps as a value and not as text.
type JSON string

type format struct {
	start func(w io.Writer, header []string) (table, error)
	// fits is nil for a format without limits.
	fits func(n int, header []string, row []any) error
}

var formats = map[string]format{
	".csv":   {start: startCSV},
	".jsonl": {start: startLines},
	".xlsx":  {start: startWorkbook, fits: fitsWorkbook},
}

// table is a file that is being written. release is called whether or not finish was.
type table interface {
	put(row []any) error
	finish() error
	release()
}

func cells(header []string) []any {
	row := make([]any, len(header))
	for i, name := range header {
		row[i] = name
	}
	return row
}

// text writes a cell. A set is a JSON list, since its options may hold any separator.
func text(cell any) string {
	switch v := cell.(type) {
	case nil:
		return ""
	case string:
		return v
	case label.Value:
		if v.Type() == label.MultiSelect {
			list, _ := v.MarshalJSON() // strings always encode
			return string(list)
		}
	}
	return fmt.Sprint(cell)
}

type csvTable struct{ *csv.Writer }

func startCSV(w io.Writer, header []string) (table, error) {
	t := csvTable{csv.NewWriter(w)}
	return t, t.put(cells(header))
}

var plainNumber = regexp.MustCompile(`^[-+](\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?$`)

func (t csvTable) put(row []any) error {
	record := make([]string, len(row))
	for i, cell := range row {
		s := text(cell)
		// A spreadsheet would run such a cell. Package source takes the apostrophe off again.
		if s != "" && strings.IndexByte("=+-@\t\r\n", s[0]) >= 0 && !plainNumber.MatchString(s) {
			s = "'" + s
		}
		record[i] = s
	}
	return t.Write(record)
}

func (t csvTable) finish() error {
	t.Flush()
	return t.Error()
}

func (csvTable) release() {}

// lines writes each object by hand, since a map would lose the order of the columns.
type lines struct {
	w       io.Writer
	header  []string
	line    bytes.Buffer
	encoder *json.Encoder
}

func startLines(w io.Writer, header []string) (table, error) {
	t := &lines{w: w, header: header}
	t.encoder = json.NewEncoder(&t.line)
	t.encoder.SetEscapeHTML(false)
	return t, nil
}

func (t *lines) put(row []any) error {
	t.line.Reset()
	t.line.WriteByte('{')
	for i, cell := range row {
		if raw, ok := cell.(JSON); ok {
			cell = json.RawMessage(raw)
		}
		for n, part := range []any{t.header[i], cell} {
			if err := t.encoder.Encode(part); err != nil {
				return err
			}
			t.line.Bytes()[t.line.Len()-1] = ":,"[n] // in place of the encoder's line break
		}
	}
	t.line.Truncate(t.line.Len() - 1)
	t.line.WriteString("}\n")
	_, err := t.w.Write(t.line.Bytes())
	return err
}

func (*lines) finish() error { return nil }
func (*lines) release()      {}

type workbook struct {
	w      io.Writer
	file   *excelize.File
	stream *excelize.StreamWriter
	rows   int
}

func startWorkbook(w io.Writer, header []string) (table, error) {
	t := &workbook{w: w, file: excelize.NewFile()}
	var err error
	if t.stream, err = t.file.NewStreamWriter(t.file.GetSheetName(0)); err != nil {
		return nil, err
	}
	return t, t.put(cells(header))
}

// put gives every string the type of text, so that none is run, rounded or read as a date.
func (t *workbook) put(row []any) error {
	values := make([]any, len(row))
	for i, cell := range row {
		if v, ok := cell.(label.Value); ok && v.Type() == label.Numeric {
			values[i] = v.Float()
		} else if _, ok := cell.(int); ok {
			values[i] = cell
		} else if s := text(cell); s != "" {
			values[i] = s
		}
	}
	t.rows++
	return t.stream.SetRow(fmt.Sprint("A", t.rows), values)
}

func (t *workbook) finish() error {
	if err := t.stream.Flush(); err != nil {
		return err
	}
	return t.file.Write(t.w)
}

// release removes the files in which the library keeps a large sheet.
func (t *workbook) release() { _ = t.file.Close() }

// fitsWorkbook refuses what the library would cut or change without a word.
func fitsWorkbook(n int, header []string, row []any) error {
	if n >= excelize.TotalRows {
		return fmt.Errorf("a sheet has at most 1,048,576 rows, its header included")
	}
	for i, cell := range row {
		s := text(cell)
		if len(s) > excelize.TotalCellChars && len(utf16.Encode([]rune(s))) > excelize.TotalCellChars {
			return fmt.Errorf("a cell has at most 32,767 characters, and %.60q has %d", header[i], len(utf16.Encode([]rune(s))))
		}
		if at := strings.IndexFunc(s, notInXML); at >= 0 {
			return fmt.Errorf("a cell cannot hold the control character %U, which is in %.60q", []rune(s[at:])[0], header[i])
		}
	}
	return nil
}

func notInXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}
