package table

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/judgefit/judgefit/internal/problem"
)

// maxSheetCells bounds a sheet whose few cells lie far apart.
const maxSheetCells = 20_000_000

// sheet is the filled lines of a worksheet.
type sheet struct {
	lines []Record
	// header indexes lines, and has known expected names.
	header, known int
}

func (f *File) openWorkbook(r io.Reader, opts Options) error {
	if err := f.CheckSize(); err != nil {
		return err
	}
	data, err := io.ReadAll(r)
	if err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	hasMerged, err := f.checkArchive(data)
	if err != nil {
		return err
	}
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		// With both limits equal, no part of the workbook is written to a temporary file.
		UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked,
		// A date in the reader's own locale is written so that no judge can misread it.
		ShortDatePattern: "yyyy-mm-dd", CultureInfo: excelize.CultureNameEnUS,
	})
	if err != nil {
		return f.notWorkbook(err)
	}
	defer book.Close()
	return f.openSheet(book, opts, hasMerged)
}

// checkArchive refuses a workbook that unpacks past the limit, and one with broken XML, at
// which excelize ends a sheet without a word. It reports whether any cells are merged.
func (f *File) checkArchive(data []byte) (hasMerged bool, err error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return false, f.notWorkbook(err)
	}
	var unpacked uint64
	for _, part := range archive.File {
		unpacked += min(part.UncompressedSize64, maxUnpacked+1)
		if unpacked > maxUnpacked {
			return false, problem.New(problem.Failed, "%s unpacks to over the limit of %d MB", f.Name, maxUnpacked>>20).Try("save the sheet as CSV")
		}
		if path.Dir(part.Name) != "xl/worksheets" || path.Ext(part.Name) != ".xml" {
			continue
		}
		reach, err := mergedReach(part)
		if err != nil {
			return false, f.notWorkbook(err)
		}
		if reach > maxSheetCells {
			return false, problem.New(problem.Failed, "%s has merged cells beyond the limit of %d cells", f.Name, maxSheetCells).Try("save the sheet as CSV")
		}
		hasMerged = hasMerged || reach > 0
	}
	return hasMerged, nil
}

// mergedReach reads a sheet's XML to its end. It returns the number of cells from A1 to the
// last merged row and column, which is what excelize allocates to list them.
func mergedReach(part *zip.File) (int, error) {
	r, err := part.Open()
	if err != nil {
		return 0, err
	}
	defer r.Close()
	columns, rows := 0, 0
	for decoder := xml.NewDecoder(r); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return columns * rows, nil
		}
		if err != nil {
			return 0, err
		}
		if element, ok := token.(xml.StartElement); ok && element.Name.Local == "mergeCell" {
			for _, attribute := range element.Attr {
				for corner := range strings.SplitSeq(attribute.Value, ":") {
					column, row, _ := excelize.CellNameToCoordinates(corner) // excelize refuses a bad one later
					columns, rows = max(columns, column), max(rows, row)
				}
			}
		}
	}
}

// fillMerged repeats a merged cell on each line that it spans. It is not repeated across
// columns, where it is a title or one wide cell.
func fillMerged(book *excelize.File, name string, lines []Record) error {
	ranges, err := book.GetMergeCells(name, true)
	for _, merged := range ranges {
		column, top, _ := excelize.CellNameToCoordinates(merged.GetStartAxis())
		_, bottom, _ := excelize.CellNameToCoordinates(merged.GetEndAxis())
		first, found := slices.BinarySearchFunc(lines, top, func(line Record, n int) int { return line.Place.Line - n })
		if !found || column < 1 || column > len(lines[first].Cells) {
			continue
		}
		for i := first + 1; i < len(lines) && lines[i].Place.Line <= bottom; i++ {
			lines[i].Cells = padded(lines[i].Cells, column)
			lines[i].Cells[column-1] = lines[first].Cells[column-1]
		}
	}
	return err
}

func padded(cells []string, width int) []string {
	return append(cells, make([]string, max(0, width-len(cells)))...)
}

func (f *File) openSheet(book *excelize.File, opts Options, hasMerged bool) error {
	name, err := f.chooseSheet(book, opts)
	if err != nil {
		return err
	}
	s, err := f.readSheet(book, name, maxSheetCells)
	if err != nil {
		return err
	}
	if len(s.lines) == 0 {
		return problem.New(problem.Failed, "%s: sheet %q is empty", f.Name, name)
	}
	if hasMerged {
		if err := fillMerged(book, name, s.lines); err != nil {
			return f.notWorkbook(err)
		}
	}
	s.findHeader(opts.Expected)
	// A sheet does not store blank cells, so the header may be shorter than the lines below.
	top := s.lines[s.header]
	for _, line := range s.lines[s.header:] {
		top.Cells = padded(top.Cells, len(line.Cells))
	}
	h, err := newHeader(top)
	if err != nil {
		return err
	}
	f.Format, f.Header = "xlsx", h.names
	f.Records = func(yield func(Record, error) bool) {
		for _, line := range s.lines {
			if record, ok, err := h.name(line); (ok || err != nil) && !yield(record, err) {
				return
			}
		}
	}
	return nil
}

func (f *File) notWorkbook(cause error) error {
	return problem.New(problem.Failed, "%s is not a readable .xlsx workbook: %w", f.Name, cause).Try("save it again as .xlsx or CSV")
}

// chooseSheet returns the sheet asked for, or else the only visible one that could
// hold the rows.
func (f *File) chooseSheet(book *excelize.File, opts Options) (string, error) {
	names := book.GetSheetList()
	if opts.Sheet != "" {
		if i := slices.IndexFunc(names, func(name string) bool { return Key(name) == Key(opts.Sheet) }); i >= 0 {
			return names[i], nil
		}
		return "", problem.New(problem.Usage, "%s has no sheet %q", f.Name, opts.Sheet).Try("--sheet takes one of %q", names)
	}
	if len(names) == 1 {
		return names[0], nil
	}
	var tables, likely []string
	for _, name := range names {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		s, err := f.readSheet(book, name, headerSearch)
		if err != nil {
			return "", err
		}
		s.findHeader(opts.Expected)
		if len(s.lines) > s.header+1 {
			tables = append(tables, name)
			if s.known > 0 && filled(s.lines[s.header].Cells) > 1 {
				likely = append(likely, name)
			}
		}
	}
	if len(likely) == 0 {
		likely = tables
	}
	switch len(likely) {
	case 0:
		return "", problem.New(problem.Failed, "%s has no visible sheet with rows", f.Name).Try("save it again as .xlsx or CSV")
	case 1:
		return likely[0], nil
	}
	return "", problem.New(problem.Usage, "%s has several sheets that could hold the labels: %q", f.Name, likely).Try("choose one: --sheet %q", likely[0])
}

// readSheet reads up to limit filled lines.
func (f *File) readSheet(book *excelize.File, name string, limit int) (s sheet, err error) {
	defer func() {
		// excelize indexes by what the file says, and can panic on a damaged one.
		if cause := recover(); cause != nil {
			err = f.notWorkbook(fmt.Errorf("%v", cause))
		}
	}()
	rows, err := book.Rows(name)
	if err != nil {
		return s, f.notWorkbook(err)
	}
	defer rows.Close()
	shownRows, err := book.Rows(name)
	if err != nil {
		return s, f.notWorkbook(err)
	}
	defer shownRows.Close()
	at, total := Place{File: fmt.Sprintf("%s (sheet %s)", f.Name, name)}, 0
	for len(s.lines) < limit && rows.Next() && shownRows.Next() {
		at.Line++
		cells, rawErr := rows.Columns(excelize.Options{RawCellValue: true})
		shown, err := shownRows.Columns()
		if err := cmp.Or(rawErr, err); err != nil {
			return s, f.notWorkbook(err)
		}
		total += len(cells)
		if total > maxSheetCells || at.Line > excelize.TotalRows {
			return s, at.Damaged("the sheet is over the limit of %d cells or %d rows", maxSheetCells, excelize.TotalRows).Try("save it as CSV")
		}
		shown = padded(shown, len(cells))
		for i, stored := range cells {
			cells[i] = cellText(stored, shown[i])
		}
		if filled(cells) > 0 {
			s.lines = append(s.lines, Record{Place: at, Cells: cells})
		}
	}
	if err := rows.Error(); err != nil {
		return s, f.notWorkbook(err)
	}
	return s, nil
}

func (s *sheet) findHeader(expected map[string]bool) {
	if len(s.lines) > 0 {
		s.header, s.known = findHeader(s.lines[:min(len(s.lines), headerSearch)], expected)
	}
}

// bareNumber matches a number shown with no unit, and not a date such as 04.03.2026.
var bareNumber = regexp.MustCompile(`^[-+(]?[\d,]*\.?\d*(E[-+]\d+)?%?\)?$`)

// cellText is a cell as people see it: a date, a time, TRUE, a price. A bare number is
// taken as stored, so that a display format cannot round a score or shorten an id.
func cellText(stored, shown string) string {
	if shown == stored {
		return shortNumber(stored)
	}
	n, err := strconv.ParseFloat(stored, 64)
	shown = strings.TrimSpace(shown)
	if err != nil || !bareNumber.MatchString(shown) {
		return cmp.Or(shown, stored)
	}
	if digits, isPercent := strings.CutSuffix(shown, "%"); isPercent {
		if points, err := strconv.ParseFloat(digits, 64); err == nil && points/100 == n {
			return shown
		}
	}
	if zeroPadded := strings.TrimLeft(shown, "0") == stored; zeroPadded {
		return shown
	}
	return shortNumber(stored)
}

// shortNumber rewrites Excel's stored forms, 0.56999999999999995 and 1.2345E+17, as
// the digits that were typed. Other digits are someone's text, and stay.
func shortNumber(cell string) string {
	if len(cell) > 24 || !strings.Contains(cell, ".") {
		return cell
	}
	n, err := strconv.ParseFloat(cell, 64)
	if err == nil && (cell == strconv.FormatFloat(n, 'G', 17, 64) || cell == strconv.FormatFloat(n, 'E', -1, 64)) {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return cell
}
