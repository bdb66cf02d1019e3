package outfile

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/source/table"
)

type format struct {
	start func(w io.Writer, header []string, paths map[string][]string) (writer, error)
	// fits is nil for a format without limits.
	fits func(n int, header []string, row []any) error
}

var formats = map[string]format{
	".csv":   {start: startCSV},
	".jsonl": {start: startLines},
	".xlsx":  {start: startWorkbook, fits: fitsWorkbook},
}

// writer is a file that is being written. release is called whether or not finish was.
type writer interface {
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
	case json.RawMessage:
		return string(v)
	case label.Value:
		if v.Type() == label.MultiSelect {
			list, _ := v.MarshalJSON() // strings always encode
			return string(list)
		}
	}
	return fmt.Sprint(cell)
}

type csvTable struct{ *csv.Writer }

func startCSV(w io.Writer, header []string, _ map[string][]string) (writer, error) {
	t := csvTable{csv.NewWriter(w)}
	return t, t.put(cells(header))
}

func (t csvTable) put(row []any) error {
	record := make([]string, len(row))
	for i, cell := range row {
		record[i] = table.Guard(text(cell))
	}
	return t.Write(record)
}

func (t csvTable) finish() error {
	t.Flush()
	return t.Error()
}

func (csvTable) release() {}

type workbook struct {
	w      io.Writer
	file   *excelize.File
	stream *excelize.StreamWriter
	rows   int
}

func startWorkbook(w io.Writer, header []string, _ map[string][]string) (writer, error) {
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
