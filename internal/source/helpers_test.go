package source

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

func write(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t testing.TB, opts Options, paths ...string) *trace.Dataset {
	t.Helper()
	data, err := Read(paths, opts)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readText(t testing.TB, opts Options, text string) *trace.Dataset {
	t.Helper()
	return read(t, opts, write(t, "labels.txt", text))
}

type sheet struct {
	name string
	rows [][]any
}

func workbook(t testing.TB, sheets ...sheet) string {
	t.Helper()
	book := excelize.NewFile()
	defer book.Close()
	must(t, book.SetSheetName("Sheet1", sheets[0].name))
	for _, s := range sheets {
		_, err := book.NewSheet(s.name)
		must(t, err)
		for i, row := range s.rows {
			must(t, book.SetSheetRow(s.name, fmt.Sprint("A", i+1), &row))
		}
	}
	data, err := book.WriteToBuffer()
	must(t, err)
	return data.String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}

// ratings writes one label as "row; row", each row as its ratings: value@rater/assessment(reason).
func ratings(data *trace.Dataset, name string) string {
	var rows []string
	for _, row := range data.Rows {
		var parts []string
		for _, r := range row.Ratings[name] {
			text := r.Value.String()
			if r.Rater != "" {
				text += "@" + r.Rater
			}
			if r.Assessment != "" {
				text += "/" + string(r.Assessment)
			}
			if r.Reason != "" {
				text += "(" + r.Reason + ")"
			}
			parts = append(parts, text)
		}
		if parts == nil {
			parts = []string{"-"}
		}
		rows = append(rows, strings.Join(parts, " "))
	}
	return strings.Join(rows, "; ")
}

func labels(data *trace.Dataset) string {
	var parts []string
	for _, l := range data.Labels {
		parts = append(parts, l.Name+":"+string(l.Type))
	}
	return strings.Join(parts, " ")
}

func roles(data *trace.Dataset) string {
	var parts []string
	for _, c := range data.Columns {
		parts = append(parts, c.Name+":"+string(c.Role))
	}
	return strings.Join(parts, " ")
}

func contents(data *trace.Dataset) string {
	var parts []string
	for _, row := range data.Rows {
		parts = append(parts, row.Content.Input+" > "+row.Content.Output)
	}
	return strings.Join(parts, "; ")
}

// refused checks an error's kind, and that its message or hint holds each of the parts.
func refused(t testing.TB, err error, kind problem.Kind, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatal("no error")
	}
	got, hint := problem.Of(err)
	if got != kind {
		t.Errorf("kind %d, want %d: %v", got, kind, err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error()+"\n"+hint, part) {
			t.Errorf("%q is not in:\n%v\n%s", part, err, hint)
		}
	}
}

// bareWorkbook has only the parts that a reader needs, uncompressed, and so opens many times
// as fast as a whole one. Its sheet is for withSheetData to fill.
func bareWorkbook(t testing.TB) string {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	const relationships = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	for _, part := range [][2]string{
		{"_rels/.rels", `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="a" Type="` + relationships + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
		{"xl/workbook.xml", `<workbook xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="` + relationships + `"><sheets><sheet name="Labels" sheetId="1" r:id="a"/></sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="a" Target="worksheets/sheet1.xml"/></Relationships>`},
		{"xl/sharedStrings.xml", `<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><si><t>ok</t></si></sst>`},
		{"xl/worksheets/sheet1.xml", ""},
	} {
		xml, err := w.CreateHeader(&zip.FileHeader{Name: part[0]})
		must(t, err)
		_, err = xml.Write([]byte(part[1]))
		must(t, err)
	}
	must(t, w.Close())
	return out.String()
}

// withSheetData returns the workbook with other XML for the rows of its first sheet.
func withSheetData(t testing.TB, book string, rows []byte) []byte {
	t.Helper()
	archive, err := zip.NewReader(strings.NewReader(book), int64(len(book)))
	must(t, err)
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, part := range archive.File {
		if part.Name != "xl/worksheets/sheet1.xml" {
			must(t, w.Copy(part))
			continue
		}
		xml, err := w.CreateHeader(&zip.FileHeader{Name: part.Name})
		must(t, err)
		_, err = fmt.Fprintf(xml, "<worksheet><sheetData>%s</sheetData></worksheet>", rows)
		must(t, err)
	}
	must(t, w.Close())
	return out.Bytes()
}
