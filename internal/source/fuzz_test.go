package source

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/problem"
	_ "github.com/judgefit/judgefit/internal/seeded"
)

// checkAnyInput holds for every input: an error is one for people to read, and a result
// has unique ids, valid text, and ratings of the label's own type.
func checkAnyInput(t rapid.TB, file []byte) {
	data, err := Read([]string{"-"}, Options{Stdin: bytes.NewReader(file)})
	if err != nil {
		if _, ok := errors.AsType[*problem.Error](err); !ok {
			t.Fatalf("a bare error: %v", err)
		}
		return
	}
	seen := map[string]bool{}
	for _, row := range data.Rows {
		if row.ID == "" || seen[row.ID] {
			t.Fatalf("the id %q is empty or repeated", row.ID)
		}
		if text := row.Content.Input + row.Content.Output; !utf8.ValidString(text) {
			t.Fatalf("%q is not UTF-8", text)
		}
		seen[row.ID] = true
		for _, l := range data.Labels {
			for _, r := range row.Ratings[l.Name] {
				if !r.Value.IsZero() && r.Value.Type() != l.Type {
					t.Fatalf("%s is %s, but has the %s value %v", l.Name, l.Type, r.Value.Type(), r.Value)
				}
			}
		}
	}
}

func FuzzTables(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte("Title\r\ninput\tRater 1\tRater 2\r\n\"a\t1,5\t['x']\r\n"))
	f.Add([]byte("Content ID,Type,Input,Output,A_b_c,A_b_c_assessment,B_b_c\n1,trace,a,b,true,pass,\n"))
	f.Fuzz(func(t *testing.T, file []byte) { checkAnyInput(t, file) })
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(cleanJSONL))
	f.Add([]byte(`{"data":[{"id":1,"data":{"text":"a"},"annotations":[{"result":[{"from_name":"x","value":{"choices":["a"]}}]}]}]}`))
	f.Add([]byte(`{"messages":[{"role":"user","content":"a"}],"spans":[{"span_id":"1","kind":"llm"}],"a":{"b":1}}`))
	for _, name := range []string{"mlflow.jsonl", "phoenix-spans.jsonl", "phoenix-annotations.json", "otlp.json"} {
		file, err := os.ReadFile(filepath.Join("testdata", "clients", name))
		must(f, err)
		first, _, _ := bytes.Cut(file, []byte("\n"))
		f.Add(first)
	}
	f.Fuzz(func(t *testing.T, file []byte) { checkAnyInput(t, file) })
}

// Run it with -fuzzminimizetime 20x: by default the fuzzer spends up to a minute on shrinking each new input.
func FuzzWorkbook(f *testing.F) {
	const seed = `<row r="1"><c r="A1" t="inlineStr"><is><t>input</t></is></c><c r="B1" t="s"><v>0</v></c></row><row r="3"><c r="A3"><v>1.5E+3</v></c><c r="B3" t="b"><v>1</v></c></row>`
	template := bareWorkbook(f)
	equal(f, ratings(readText(f, Options{}, string(withSheetData(f, template, []byte(seed)))), "ok"), "true")
	f.Add([]byte(seed))
	f.Add([]byte(`<row><c t="str"><v>input</v></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c></row><row><c t="s"><v>9</v></c><c r="C2" s="1" t="d"><v>2026-01-02</v></c></row>`))
	f.Fuzz(func(t *testing.T, rows []byte) { checkAnyInput(t, withSheetData(t, template, rows)) })
}

func TestEditedFilesAreReadOrRefused(t *testing.T) {
	seeds := []string{
		clean, cleanJSONL,
		"Content ID,Type,Input,Output,A_b,A_b_assessment,B_b\n1,trace,a,b,true,pass,\n",
		"input\tRater 1\tRater 2\treason_a\n\"a\t1,5\t['x']\tb\n",
		`{"name":"x","source":"ANNOTATION","traceId":"t","value":1,"comment":"c"}`,
		`{"id":1,"data":{"text":"a"},"annotations":[{"result":[{"from_name":"x","value":{"choices":["a"]}}]}]}`,
	}
	pieces := []string{"", ",", "\t", ";", "\n", `"`, "'", "_", ".", "#", " ", "[", "]", "{", "}", "[]", "null", "1", "\\", "é", "\xe9", "reason", "id"}
	rapid.Check(t, func(t *rapid.T) {
		file := rapid.SampledFrom(seeds).Draw(t, "seed")
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			from := rapid.IntRange(0, len(file)).Draw(t, "from")
			to := min(len(file), from+rapid.IntRange(0, 4).Draw(t, "length"))
			file = file[:from] + rapid.SampledFrom(pieces).Draw(t, "piece") + file[to:]
			checkAnyInput(t, []byte(file))
		}
	})
}

func TestWhatEncodingCSVWritesIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringOfN(rapid.SampledFrom([]rune("ab é語,;|\"'\n\t")), 0, 8, -1)
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;|")).Draw(t, "separator"), rapid.Bool().Draw(t, "crlf")
		records := [][]string{{"id", "input", "output"}}
		var want []string
		for i := range rapid.IntRange(1, 6).Draw(t, "rows") {
			input, output := "x"+cell.Draw(t, "input"), cell.Draw(t, "output")
			records = append(records, []string{fmt.Sprint(i), input, output})
			want = append(want, strings.TrimSpace(input)+" > "+strings.TrimSpace(output))
		}
		if err := w.WriteAll(records); err != nil {
			t.Fatal(err)
		}
		data, err := Read([]string{"-"}, Options{Stdin: &file})
		if err != nil {
			t.Fatal(err)
		}
		if got := contents(data); got != strings.Join(want, "; ") {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
