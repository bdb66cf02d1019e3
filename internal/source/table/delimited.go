package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/problem"
)

// sampleLines is how much of a file is read to find its separator and header.
const sampleLines = 400

// openDelimited finds the separator under which the file's start looks most like a table.
func (f *File) openDelimited(text io.Reader, open opener, expected map[string]bool) error {
	sample := newSplitter(f.Name, text, "")
	for size := 0; len(sample.ahead) < sampleLines && size < MaxCell; {
		line, ok := sample.peek(len(sample.ahead))
		if !ok {
			break
		}
		size += len(line)
	}
	if sample.err != nil {
		return sample.err
	}
	var (
		best      Record
		bestScore []int
		separator string
		failure   error = problem.New(problem.Failed, "%s has no header line", f.Name)
	)
	for _, candidate := range []string{",", "\t", ";", "|"} {
		s := &splitter{at: Place{File: f.Name}, separator: candidate, ahead: sample.ahead}
		lines, err := s.first(headerSearch)
		if len(lines) == 0 {
			if err != nil {
				failure = err
			}
			continue
		}
		i, known := findHeader(lines, expected)
		width, regular := len(lines[i].Cells), 0
		for _, line := range lines[i:] {
			if width > 1 && len(line.Cells) == width {
				regular++
			}
		}
		if score := []int{known, regular, width}; slices.Compare(score, bestScore) > 0 {
			best, bestScore, separator = lines[i], score, candidate
		}
	}
	if bestScore == nil {
		return failure
	}
	h, err := newHeader(best)
	if err != nil {
		return err
	}
	f.Format, f.Header, f.DecimalComma = "csv", h.names, separator == ";"
	if separator == "\t" {
		f.Format = "tsv"
	}
	f.Records = f.pass(open, func(r io.Reader, emit func(Record) bool) error {
		return newSplitter(f.Name, r, separator).records(h, emit)
	})
	return nil
}

// splitter cuts lines into cells. encoding/csv cannot serve: it either refuses a stray
// quote or, with LazyQuotes, lets one swallow the rows below without a word.
type splitter struct {
	scanner   *bufio.Scanner // nil when only the lines ahead are to be read
	ahead     []string
	at        Place // the last line consumed
	err       error
	separator string
	width     int // of the header, once known
}

func newSplitter(name string, r io.Reader, separator string) *splitter {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), MaxCell)
	searched := 0 // keeps a long line from being searched again after every read
	// Unlike bufio.ScanLines, this also ends a line at a lone carriage return.
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		i := bytes.IndexAny(data[searched:], "\r\n")
		if !atEOF && (i < 0 || searched+i+1 == len(data) && data[searched+i] == '\r') {
			searched = max(0, len(data)-1)
			return 0, nil, nil
		}
		end := searched + i
		searched = 0
		if i < 0 || data[end] == '\n' || bytes.HasPrefix(data[end:], []byte("\r\n")) {
			return bufio.ScanLines(data, atEOF)
		}
		return end + 1, data[:end], nil
	})
	return &splitter{scanner: scanner, at: Place{File: name}, separator: separator}
}

// peek returns the line i places past the last one consumed.
func (s *splitter) peek(i int) (string, bool) {
	for len(s.ahead) <= i {
		if s.scanner == nil || s.err != nil {
			return "", false
		}
		more := s.scanner.Scan()
		s.err = s.scanner.Err()
		if errors.Is(s.err, bufio.ErrTooLong) {
			s.err = Place{s.at.File, s.at.Line + len(s.ahead) + 1}.Damaged("the line is over the limit of %d MB", MaxCell>>20)
		}
		if !more || s.err != nil {
			return "", false
		}
		s.ahead = append(s.ahead, s.scanner.Text())
	}
	return s.ahead[i], true
}

// first returns up to n lines that are not blank, as far as they can be read.
func (s *splitter) first(n int) (lines []Record, err error) {
	for len(lines) < n {
		line, err := s.next()
		if err != nil || line.Cells == nil {
			return lines, err
		}
		if filled(line.Cells) > 0 {
			lines = append(lines, line)
			s.width = max(s.width, len(line.Cells))
		}
	}
	return lines, nil
}

func (s *splitter) records(h *header, emit func(Record) bool) error {
	s.width = len(h.names)
	for {
		line, err := s.next()
		if err != nil || line.Cells == nil {
			return err
		}
		record, ok, err := h.name(line)
		if err != nil || ok && !emit(record) {
			return err
		}
	}
}

// next returns the next line's cells, which are nil at the end of the file.
func (s *splitter) next() (Record, error) {
	rest, ok := s.peek(0)
	if !ok {
		return Record{}, s.err
	}
	line := Record{Place: Place{s.at.File, s.at.Line + 1}, Cells: make([]string, 0, s.width)}
	// In a TSV file, two full lines running are two rows, whatever quotes they hold.
	whole := s.separator == "\t" && s.width > 1 && s.full(0)
	last := 0
	for more := true; more; {
		// Past the limit, the rest stays in one cell: enough for the line to be refused.
		if len(line.Cells) > MaxColumns {
			line.Cells = append(line.Cells, strings.Trim(rest, s.separator))
			break
		}
		if body, quoted := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`); quoted {
			cell, after, end, ok := s.quoted(body, last, whole)
			if ok {
				line.Cells, last = append(line.Cells, cell), end
				rest, more = strings.CutPrefix(after, s.separator)
				continue
			}
			if s.err != nil {
				return Record{}, s.err
			}
			if s.separator != "\t" {
				return Record{}, Place{s.at.File, line.Place.Line + last}.
					Damaged("cell %d opens with a double quote that is not closed at the cell's end, within the limit of %d MB", len(line.Cells)+1, MaxCell>>20).
					Try(`write a quote inside a quoted cell twice (""), and check that the file is not cut short`)
			}
		}
		var cell string
		cell, rest, more = strings.Cut(rest, s.separator)
		line.Cells = append(line.Cells, cell)
	}
	s.ahead, s.at.Line = s.ahead[last+1:], s.at.Line+last+1
	return line, nil
}

// full reports whether a line ahead has the header's width when quotes are ignored.
func (s *splitter) full(i int) bool {
	line, _ := s.peek(i)
	return strings.Count(line, s.separator) == s.width-1
}

// quoted reads a cell from just after its opening quote, on line i ahead. It returns
// what follows the closing quote, and on which line.
func (s *splitter) quoted(rest string, i int, whole bool) (cell, after string, end int, ok bool) {
	var text strings.Builder
	for text.Len() <= MaxCell {
		part, tail, found := strings.Cut(rest, `"`)
		if whole && i == 0 && strings.Contains(part, s.separator) {
			break
		}
		text.WriteString(part)
		switch {
		case !found:
			i++
			rest, ok = s.peek(i)
			if !ok || whole && s.full(i) {
				return "", "", 0, false
			}
			text.WriteByte('\n')
		case strings.HasPrefix(tail, `"`):
			text.WriteByte('"')
			rest = tail[1:]
		default:
			tail = strings.TrimLeft(tail, " ")
			return text.String(), tail, i, tail == "" || strings.HasPrefix(tail, s.separator)
		}
	}
	return "", "", 0, false
}
