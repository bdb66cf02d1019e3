package source

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source/table"
)

// allocated returns the bytes that f allocates, which bounds both its memory and its work.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestLimitsRefuseWithinBoundedMemory(t *testing.T) {
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("a build for the race detector allocates more than a user's does")
	}
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: 1 << 40})
	must(t, err)
	must(t, archive.Close())
	var keys strings.Builder
	for i := range table.MaxColumns + 1 {
		fmt.Fprintf(&keys, `"k%d":1,`, i)
	}
	long := strings.Repeat("x", table.MaxCell+1)
	for name, c := range map[string]struct{ text, want string }{
		"long line":    {"input,ok\n" + long, "line 2: the line is over the limit of 16 MB"},
		"long field":   {`{"input":"` + long + `"}`, `field "input" is over the limit of 16 MB`},
		"wide table":   {"input" + strings.Repeat(",x", 1_000_000) + "\na\n", "limit of 2000 columns"},
		"wide object":  {"{" + keys.String() + `"input":"a"}`, "limit of 2000 columns"},
		"deep":         {`{"input":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}", "limit of 200 levels"},
		"endless deep": {`{"input":` + strings.Repeat("[", 1_000_000), "limit of 200 levels"},
		"zip bomb":     {bomb.String(), "unpacks to over the limit of 256 MB"},
		"huge file":    {"input,ok\n" + strings.Repeat("a,yes\n", 20_000), "over the limit of 512 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, "big.txt", c.text)
			if name == "huge file" {
				must(t, os.Truncate(path, table.MaxBytes+1))
			}
			if size := allocated(func() { _, err = Read([]string{path}, Options{}) }); size > 20*table.MaxCell {
				t.Errorf("allocated %d MB", size>>20)
			}
			refused(t, err, problem.Failed, "big.txt", c.want)
		})
	}
}

// endless is a pipe that never closes.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAPipeIsHeldOnce(t *testing.T) {
	var err error
	if size := allocated(func() { _, err = Read([]string{"-"}, Options{Stdin: endless{}}) }); size > table.MaxBytes*11/10 {
		t.Errorf("allocated %d MB", size>>20)
	}
	refused(t, err, problem.Failed, "standard input is over the limit of 512 MB")

	path := generated(t, "csv", 4000)
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	equal(t, contents(read(t, Options{Stdin: file}, "-")), contents(read(t, Options{}, path)))
}

func TestLimitsOnLinesAndCells(t *testing.T) {
	for width, last := range map[int]int{1: maxLines + 1, table.MaxColumns: maxCells/table.MaxColumns + 1} {
		// The lines share their cells, which spares the test the memory that the limit is about.
		g, cells := &grid{columns: slices.Repeat([]*column{{}}, width)}, make([]string, width)
		g.lines = func(yield func(line, error) bool) {
			for n := 1; n <= 2*last && yield(line{place: table.Place{File: "big.csv", Line: n}, cells: cells}, nil); n++ {
			}
		}
		refused(t, g.survey(true, false), problem.Failed, fmt.Sprintf("big.csv line %d: over the limit of 2000000 lines or 40000000 cells", last))
	}
}

func TestLimitOnASheetsCells(t *testing.T) {
	rows := strings.Repeat(`<row><c r="XFD1" t="str"><v> </v></c></row>`, 1300)
	_, err := Read([]string{"-"}, Options{Stdin: bytes.NewReader(withSheetData(t, bareWorkbook(t), []byte(rows)))})
	refused(t, err, problem.Failed, "line 1221: the sheet is over the limit of 20000000 cells")
}

// generated makes a source of n rows in each kind of format.
func generated(t testing.TB, format string, n int) string {
	var b strings.Builder
	rows := [][]any{{"id", "input", "output", "reference", "correct", "reason"}}
	if format == "csv" {
		b.WriteString("id,input,output,reference,correct,reason\n")
	}
	for i := range n {
		input := fmt.Sprintf("Question %d: which county has its highest point at the top of this hill?", i)
		output := fmt.Sprintf("Answer %d, at the length of a usual one, names a county and says a little about where the hill is.", i)
		switch format {
		case "csv":
			fmt.Fprintf(&b, "r%d,%s,%q,County %[1]d,%[4]t,Checked\n", i, input, output, i%4 != 0)
		case "jsonl":
			fmt.Fprintf(&b, `{"id":"r%d","input":%q,"output":%q,"reference":"County %[1]d","correct":%[4]t,"reason":"Checked"}`+"\n", i, input, output, i%4 != 0)
		case "langfuse":
			fmt.Fprintf(&b, `{"id":"t%d","input":%q,"output":%q,"observations":[],"scores":[{"name":"correct","source":"ANNOTATION","traceId":"t%[1]d","value":%[4]t}]}`+"\n", i, input, output, i%4 != 0)
		default:
			rows = append(rows, []any{fmt.Sprint("r", i), input, output, fmt.Sprint("County ", i), i%4 != 0, "Checked"})
		}
	}
	if format == "xlsx" {
		b.WriteString(workbook(t, sheet{"Labels", rows}))
	}
	return write(t, "rows.txt", b.String())
}

var formats = []string{"csv", "jsonl", "xlsx", "langfuse"}

func TestMemoryGrowsNoFasterThanTheInput(t *testing.T) {
	for _, format := range formats {
		small, large := generated(t, format, 200), generated(t, format, 2000)
		if a, b := allocated(func() { read(t, Options{}, small) }), allocated(func() { read(t, Options{}, large) }); b > 13*a {
			t.Errorf("%s: %d bytes, and %d for ten times the rows", format, a, b)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for _, format := range formats {
		for _, n := range []int{1000, 10_000, 100_000} {
			b.Run(fmt.Sprint(format, "/", n), func(b *testing.B) {
				path := generated(b, format, n)
				b.ReportAllocs()
				for b.Loop() {
					read(b, Options{}, path)
				}
			})
		}
	}
}
