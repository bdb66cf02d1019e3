package outfile

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/label"
	_ "github.com/judgefit/judgefit/internal/seeded"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func inFolder(t *testing.T) *store.Store {
	t.Chdir(t.TempDir())
	folder := must(store.Open("run"))
	t.Cleanup(func() { _ = folder.Close() })
	return folder
}

func write(folder *store.Store, path string, header []string, rows ...[]any) error {
	target, err := Claim(path, nil, folder)
	if err != nil {
		return err
	}
	return target.Write(header, nil, func(put func([]any) error) error {
		for _, row := range rows {
			if err := put(row); err != nil {
				return err
			}
		}
		return nil
	})
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

var awkward = []string{
	"=1+1", "'=1+1", "''@x", "'-3", "'", "+SUM(A1)", "-2+3", "@cmd", "\tx", "-1.5", "+7", "007", "12345678901234567890", "1/2", "a,\"b\"\nc", "é 中文 🙂", "<b>&amp;", "_x0041_",
}

func TestTheReaderGetsBackWhatWasWritten(t *testing.T) {
	folder := inFolder(t)
	var rows [][]any
	for _, cell := range awkward {
		rows = append(rows, []any{"text", cell, label.Bool(true)})
	}
	for ending := range formats {
		if err := write(folder, "out"+ending, []string{"input", "=note", "judge_label"}, rows...); err != nil {
			t.Fatal(err)
		}
		var got []string
		records := must(source.Stream([]string{"out" + ending}, source.Options{Labels: []string{"ok"}}))
		for record, err := range records.All() {
			if err != nil {
				t.Fatalf("%s: %v", ending, err)
			}
			if record.Row.Ratings != nil {
				t.Errorf("%s: a prediction was read as a rating", ending)
			}
			got = append(got, record.Cells[1].(string))
		}
		if name := records.Columns[1].Name; name != "=note" {
			t.Errorf("%s names the column %q", ending, name)
		}
		if !slices.Equal(got, awkward) {
			t.Errorf("%s gives %q", ending, got)
		}
		if mode := must(os.Stat("out" + ending)).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", ending, mode)
		}
	}
	book := must(excelize.OpenFile("out.xlsx"))
	defer book.Close()
	if formula, kind := must(book.GetCellFormula("Sheet1", "B2")), must(book.GetCellType("Sheet1", "B2")); formula != "" || kind != excelize.CellTypeInlineString {
		t.Errorf("=1+1 has the formula %q and the type %v", formula, kind)
	}
}

func TestTheGuardIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringOfN(rapid.SampledFrom([]rune("'''=+-@\t\r\n1.ea ")), 0, 5, -1).Draw(t, "cell")
		written := table.Guard(cell)
		if got := table.Unguard(written); got != cell {
			t.Fatalf("written as %q, and read as %q", written, got)
		}
		if _, err := strconv.ParseFloat(written, 64); errors.Is(err, strconv.ErrSyntax) && strings.IndexAny(written, "=+-@\t\r\n") == 0 {
			t.Fatalf("a spreadsheet would run %q", written)
		}
	})
}

func TestJSONKeepsItsTypesAndNesting(t *testing.T) {
	folder := inFolder(t)
	const rows = `{"id":12345678901234567890,"input":"[1]","ok":false,"tags":[1,"a"],"meta":{"n":1.50,"a.b":{"c":"7"}},"x.y":""}
{"id":"2","input":{"q":"<b>"},"ok":null,"tags":"true","meta":"none","x.y":0}
`
	if err := os.WriteFile("in.jsonl", []byte(rows), 0o600); err != nil {
		t.Fatal(err)
	}
	records := must(source.Stream([]string{"in.jsonl"}, source.Options{Labels: []string{"ok"}}))
	var header []string
	for _, column := range records.Columns {
		header = append(header, column.Name)
	}
	err := must(Claim("out.jsonl", nil, folder)).Write(header, records.Paths, func(put func([]any) error) error {
		for record, err := range records.All() {
			if err := errors.Join(err, put(record.Cells)); err != nil {
				return err
			}
		}
		return nil
	})
	if got, _ := os.ReadFile("out.jsonl"); err != nil || string(got) != rows {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestCells(t *testing.T) {
	folder := inFolder(t)
	row := []any{"=A1", "-3", label.Set("b", "a, c"), label.Number(-2), json.RawMessage(`{"k": [1]}`), nil, 90}
	for path, want := range map[string]string{
		"out.csv":   "a,b,c,d,e,f,g\n" + `'=A1,-3,"[""a, c"",""b""]",-2,"{""k"": [1]}",,90` + "\n",
		"out.jsonl": `{"a":"=A1","b":"-3","c":["a, c","b"],"d":-2,"e":{"k":[1]},"f":null,"g":90}` + "\n",
	} {
		err := write(folder, path, strings.Split("abcdefg", ""), row)
		if got, _ := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%s is %s, %v", path, got, err)
		}
	}
}

func TestOnlyOurUntouchedFileIsReplaced(t *testing.T) {
	folder, header := inFolder(t), []string{"id"}
	if err := errors.Join(write(folder, "ours.csv", header, []any{"1"}), write(folder, "ours.csv", header, []any{"2"}), os.WriteFile("theirs.csv", []byte("id\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	wantError(t, write(folder, "theirs.csv", header), "was not written from this run folder")
	wantError(t, write(folder, "out.txt", header), "does not end in")
	wantError(t, write(folder, "none/out.csv", header), "cannot write")
	for _, link := range []func(string, string) error{os.Link, os.Symlink} {
		if link("ours.csv", "link.csv") == nil {
			_, err := Claim("link.csv", []string{"ours.csv"}, folder)
			wantError(t, errors.Join(err, os.Remove("link.csv")), "is the source itself")
		}
	}

	target, failed := must(Claim("ours.csv", nil, folder)), errors.New("outage")
	if err := target.Write(header, nil, func(func([]any) error) error { return failed }); !errors.Is(err, failed) || string(must(os.ReadFile("ours.csv"))) != "id\n2\n" {
		t.Errorf("a failure changed the file, or was lost: %v", err)
	}
	const edited = "id,ok\n2,true\n"
	wantError(t, target.Write(header, nil, func(func([]any) error) error { return os.WriteFile("ours.csv", []byte(edited), 0o600) }), "has been edited")
	if left := must(filepath.Glob(".judgefit-*")); left != nil || string(must(os.ReadFile("ours.csv"))) != edited {
		t.Errorf("the edit was lost, or %v is left", left)
	}
}

func TestWorkbookLimits(t *testing.T) {
	target, header := must(Claim("out.xlsx", nil, inFolder(t))), []string{"output"}
	if err := target.Fits(1_048_575, header, []any{strings.Repeat("é", 32_767)}); err != nil {
		t.Error(err)
	}
	wantError(t, target.Fits(1, header, []any{"red \x1b[31m"}), "U+001B")
	wantError(t, target.Fits(1_048_576, header, []any{""}), "1,048,576 rows")
	wantError(t, target.Fits(1, header, []any{strings.Repeat("🙂", 16_384)}), `32,767 characters, and "output" has 32768`)
}
