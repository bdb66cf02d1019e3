// Package table turns a file into records: CSV, TSV, XLSX, JSON or JSON Lines, told
// apart by their first bytes. It finds the header and enforces the size limits, and knows nothing
// of labels. Start at Open.
package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/judgefit/judgefit/internal/problem"
)

// The limits on a file. Each is far above real use.
const (
	MaxBytes    = 512 << 20 // of anything that is held in memory whole
	MaxCell     = 16 << 20  // bytes in a cell, and in a line of a CSV or TSV file
	MaxColumns  = 2000
	maxDepth    = 200       // of nested JSON
	maxUnpacked = 256 << 20 // bytes in a workbook once unzipped
)

// Options say how to open a file.
type Options struct {
	// Sheet names a workbook's sheet.
	Sheet string
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Expected holds the Key of each column name that would mark a line as the header.
	Expected map[string]bool
	// IsRecord, if set, recognises a JSON object that is one record, whatever lists it holds.
	IsRecord func(gjson.Result) bool
}

// File is an opened source of records.
type File struct {
	Name string
	// Format is csv, tsv, xlsx or json.
	Format string
	Size   int64
	// DecimalComma is set where semicolons separate the cells, as they do in the
	// locales that write 0,5 for a half.
	DecimalComma bool
	// Header names the cells of each record, and is nil for JSON.
	Header []string
	// Records may be ranged over many times. An error is its last item.
	Records iter.Seq2[Record, error]
}

// Record is one line of a table, or one object of a JSON file.
type Record struct {
	Place Place
	// Names and Cells are parallel, and are nil for a JSON object.
	Names, Cells []string
	JSON         string
}

// Place is where a record starts.
type Place struct {
	File string
	// Line is the row number in a workbook.
	Line int
}

func (p Place) String() string { return fmt.Sprintf("%s line %d", p.File, p.Line) }

// Damaged reports a fault of the file at p.
func (p Place) Damaged(format string, args ...any) *problem.Error {
	return problem.New(problem.Failed, "%s: %w", p, fmt.Errorf(format, args...))
}

// Key is the form under which two column names are the same: letter case, outer
// spaces and the choice of space, hyphen or underscore do not matter.
func Key(name string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(name), "-", " ")), "_")
}

// opener starts a new pass over a file's bytes.
type opener func() (io.ReadCloser, error)

// Open reads enough of the file at path to know its format and header.
func Open(path string, opts Options) (*File, error) {
	f := &File{Name: path}
	open, err := f.locate(opts.Stdin)
	if err != nil {
		return nil, err
	}
	r, err := open()
	if err != nil {
		return nil, problem.New(problem.Usage, "%w", err)
	}
	defer r.Close()
	raw := bufio.NewReader(r)
	magic, _ := raw.Peek(8) // a read error comes back below
	if bytes.HasPrefix(magic, []byte("PK\x03\x04")) {
		return f, f.openWorkbook(raw, opts)
	}
	for prefix, what := range otherFormats {
		if bytes.HasPrefix(magic, []byte(prefix)) {
			return nil, problem.New(problem.Failed, "%s is %s", f.Name, what).Try("save it as CSV, JSON Lines, or an .xlsx workbook with no password")
		}
	}
	text := bufio.NewReader(decode(f.Name, raw))
	head, err := text.Peek(text.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(bytes.TrimSpace(head)) == 0 && err != nil {
		return nil, problem.New(problem.Failed, "%s is empty", f.Name)
	}
	if startsJSON.Match(head) || slices.Contains([]string{".json", ".jsonl", ".ndjson"}, strings.ToLower(filepath.Ext(path))) {
		f.Format, f.Records = "json", f.pass(open, func(r io.Reader, emit func(Record) bool) error {
			return readJSON(f.Name, r, opts, emit)
		})
		return f, nil
	}
	return f, f.openDelimited(text, open, opts.Expected)
}

var otherFormats = map[string]string{
	"\xd0\xcf\x11\xe0": "an old .xls workbook, or one locked by a password",
	"\x1f\x8b":         "compressed with gzip",
	"PAR1\x15":         "a Parquet file",
	"%PDF-":            "a PDF",
}

// locate finds the bytes. A pipe can be read only once, so it is held in memory.
func (f *File) locate(stdin io.Reader) (opener, error) {
	path := f.Name
	if path == "-" {
		f.Name = "standard input"
		if stdin == nil {
			return nil, problem.New(problem.Usage, "standard input cannot be read here").Try("give the path of a file")
		}
		return f.hold(stdin)
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, problem.New(problem.Usage, "%s: %w", path, fs.ErrNotExist).Try("check the path")
	case err != nil:
		return nil, problem.New(problem.Usage, "%w", err)
	case info.IsDir():
		return nil, problem.New(problem.Usage, "%s is a folder", path).Try("name the files in it; several files are read as one source")
	case info.Mode().IsRegular():
		f.Size = info.Size()
		return func() (io.ReadCloser, error) { return os.Open(path) }, nil
	}
	pipe, err := os.Open(path)
	if err != nil {
		return nil, problem.New(problem.Usage, "%w", err)
	}
	defer pipe.Close()
	return f.hold(pipe)
}

// heldPiece is the size of the pieces in which a pipe is held.
const heldPiece = 256 << 10

func (f *File) hold(r io.Reader) (opener, error) {
	// A bytes.Reader is left unconsumed, so that a caller can read it again with other options.
	if held, ok := r.(*bytes.Reader); ok {
		f.Size = held.Size()
		return func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(held, 0, f.Size)), nil }, f.CheckSize()
	}
	// One growing buffer would take over twice the memory.
	var pieces [][]byte
	for {
		piece := make([]byte, heldPiece)
		n, err := io.ReadFull(r, piece)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		pieces, f.Size = append(pieces, piece[:n]), f.Size+int64(n)
		if err != nil || f.Size > MaxBytes {
			break
		}
	}
	return func() (io.ReadCloser, error) {
		readers := make([]io.Reader, len(pieces))
		for i, piece := range pieces {
			readers[i] = bytes.NewReader(piece)
		}
		return io.NopCloser(io.MultiReader(readers...)), nil
	}, f.CheckSize()
}

// CheckSize refuses a file that is too large to hold in memory.
func (f *File) CheckSize() error {
	if f.Size > MaxBytes {
		return tooLarge(f.Name)
	}
	return nil
}

func tooLarge(name string) error {
	return problem.New(problem.Failed, "%s is over the limit of %d MB", name, MaxBytes>>20).Try("export only the rows that you need")
}

// pass makes an iterator of a function that reads the file's text once.
func (f *File) pass(open opener, read func(io.Reader, func(Record) bool) error) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		r, err := open()
		if err == nil {
			defer r.Close()
			err = read(decode(f.Name, r), func(record Record) bool { return yield(record, nil) })
		}
		if err != nil {
			yield(Record{}, err)
		}
	}
}

// textReader counts lines, so that bytes that are not text can be placed.
type textReader struct {
	r  io.Reader
	at Place
}

func decode(name string, r io.Reader) io.Reader {
	toUTF8 := transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator)
	return &textReader{r: transform.NewReader(r, toUTF8), at: Place{name, 1}}
}

func (t *textReader) Read(p []byte) (int, error) {
	n, err := t.r.Read(p)
	text, _, hasNUL := bytes.Cut(p[:n], []byte{0})
	t.at.Line += bytes.Count(text, []byte("\n"))
	const resave = `save it as UTF-8 (in Excel: Save As, "CSV UTF-8") or as an .xlsx workbook`
	if hasNUL {
		err = t.at.Damaged("a NUL byte: the file is not text, or is UTF-16 with no byte-order mark").Try(resave)
	} else if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = t.at.Damaged("the text's encoding is not UTF-8").Try(resave)
	}
	return len(text), err
}
