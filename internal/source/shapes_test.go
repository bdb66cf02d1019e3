package source

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/judgefit/judgefit/internal/problem"
)

// Each file has the fields of a public set of labels, or of a tool's export, and made-up rows.
func TestShapesOfPublicFiles(t *testing.T) {
	const n = 24
	text := func(kind string, i int) string { return fmt.Sprintf("This is the %s of row %d in full", kind, i) }
	list := func(line func(int) string) string {
		return "[" + strings.ReplaceAll(strings.TrimSpace(rowsOf(n, line)), "\n", ",") + "]"
	}
	chat := func(i int, reply string) string {
		return fmt.Sprintf(`[{"content":%q,"role":"user"},{"content":%q,"role":"assistant"}]`, text("request", i/2), text(reply, i))
	}
	for name, c := range map[string]struct{ file, flags, label string }{
		"HaluEval": {
			rowsOf(n, func(i int) string {
				return fmt.Sprintf(`{"ID":"%d","user_query":%q,"chatgpt_response":%q,"hallucination":%q}`, i, text("request", i), text("reply", i), pick(i%3 == 0, "yes", "no"))
			}),
			"--input-column user_query --output-column chatgpt_response", "hallucination (boolean) 24 labelled: 16 false, 8 true",
		},
		"EvalsBench": {
			"question,grading_notes,response,target\n" + rowsOf(n, func(i int) string {
				return strings.Join([]string{text("request", i), text("outline", i), text("reply", i), pick(i%3 == 0, "fail", "pass")}, ",")
			}),
			"--context-column grading_notes", "target (boolean) 24 labelled: 16 true, 8 false",
		},
		"MT-Bench": {
			rowsOf(n, func(i int) string {
				return fmt.Sprintf(`{"question_id":%d,"model_a":"m%d","model_b":"m9","winner":%q,"judge":"expert_%d","conversation_a":%s,"conversation_b":%s,"turn":%d}`,
					i/2, i%4, pick(i%3 == 0, "model_a", "model_b"), i%5, chat(i, "first reply"), chat(i, "second reply"), 1+i%2)
			}),
			"--context-column conversation_a --context-column conversation_b", "winner (categorical) 24 labelled: 16 model_b, 8 model_a",
		},
		"SummEval": {
			rowsOf(n, func(i int) string {
				return fmt.Sprintf(`{"id":"dm-%d","decoded":%q,"expert_annotations":[{"coherence":%d,"fluency":5},{"coherence":%d,"fluency":5}],"model_id":"M%d","text":%q}`,
					i/2, text("summary", i), 1+i%4, 1+i%4+i/20, i%2, text("article", i/2))
			}),
			"--output-column decoded --input-column text", "expert_annotations.coherence (numeric) 20 labelled: from 1 to 4, mean 2.50; 4 contested",
		},
		"JUDGE-BENCH": {
			`{"dataset":"Made up","annotations":[{"metric":"sound","prompt":"Is it sound?"}],"instances":` + list(func(i int) string {
				return fmt.Sprintf(`{"id":%d,"instance":%q,"annotations":{"sound":{"individual_human_scores":[%q,%[3]q,%q]}}}`, i, text("argument", i), pick(i%3 == 0, "no", "yes"), pick(i%3 == 0 && i > 0, "no", "yes"))
			}) + "}",
			"--input-column instance", "annotations.sound.individual_human_scores (boolean) 23 labelled: 16 true, 7 false; 1 contested",
		},
		"Prodigy": {
			rowsOf(2*n, func(i int) string {
				return fmt.Sprintf(`{"text":%q,"label":"RUDE","_input_hash":%d,"_view_id":"classification","answer":%q,"_timestamp":%d,"_annotator_id":"set-r%d","_session_id":"set-r%[5]d"}`,
					text("post", i/2), -7000000+i/2*991, pick(i/2%3 == 0, "accept", "reject"), 1700000000+i, i%2)
			}),
			"--input-column text", "answer (categorical) 24 labelled: 16 reject, 8 accept",
		},
		"promptfoo": {
			`{"evalId":"e","results":{"version":3,"prompts":[{"raw":"{{q}}","id":"p"}],"results":` + list(func(i int) string {
				human := pick(i < 18, fmt.Sprintf(`,{"pass":%t,"assertion":{"type":"human"}}`, i%3 != 0), "")
				return fmt.Sprintf(`{"id":"r%d","prompt":{"raw":%q,"label":"{{q}}"},"vars":{"q":%[2]q},"response":{"output":%q,"tokenUsage":{"total":9}},"success":%t,"score":%d,`+
					`"gradingResult":{"pass":true,"componentResults":[{"pass":true,"assertion":{"type":"contains"}}%s]},"testCase":{"assert":[]}}`,
					i, text("request", i), text("reply", i), i%2 == 0, i%2, human)
			}) + `},"config":{"tests":[{"vars":{}}]}}`,
			"", "human_rating (boolean) 18 labelled: 12 true, 6 false; 6 pending",
		},
	} {
		t.Run(name, func(t *testing.T) {
			data, flags := accepting(t, Options{}, write(t, "labels.txt", c.file))
			equal(t, flags, c.flags)
			equal(t, len(data.Rows), n)
			name, _, _ := strings.Cut(c.label, " ")
			equal(t, survey(data).Name, name)
			again, _ := accepting(t, Options{Labels: []string{name}}, write(t, "labels.txt", c.file))
			equal(t, summed(again), c.label)
			lacks(t, contents(again), "tokenUsage")
		})
	}
}

func TestWorkbooksGiveWhatPeopleSee(t *testing.T) {
	book := excelize.NewFile()
	defer book.Close()
	for i, row := range [][]any{{"Review"}, {"input", "output", "score"}, {"When?", 46085, 4.5}, {nil, true, 0.853}, {nil, 0.85, 2}, {"How much?", 4.5, 1234}} {
		must(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	for cell, style := range map[string]*excelize.Style{"B3": {NumFmt: 14}, "C3": {NumFmt: 1}, "C4": {NumFmt: 9}, "B5": {NumFmt: 9}, "B6": {CustomNumFmt: new(`"$"0.00`)}, "C6": {NumFmt: 3}} {
		id, err := book.NewStyle(style)
		must(t, err)
		must(t, book.SetCellStyle("Sheet1", cell, cell, id))
	}
	must(t, book.MergeCell("Sheet1", "A1", "C1"))
	must(t, book.MergeCell("Sheet1", "A3", "A5"))
	saved, err := book.WriteToBuffer()
	must(t, err)
	data := readText(t, Options{}, saved.String())
	equal(t, contents(data), "When? > 2026-03-04; When? > TRUE; When? > 85%; How much? > $4.50")
	equal(t, ratings(data, "score"), "4.5; 0.853; 2; 1234")

	vast := withSheetData(t, bareWorkbook(t), []byte(`</sheetData><mergeCells><mergeCell ref="A1:XFD1048576"/></mergeCells><sheetData>`))
	_, err = Read([]string{write(t, "book.xlsx", string(vast))}, Options{})
	refused(t, err, problem.Failed, "merged cells beyond the limit")
}

func TestLangfuseScoresWithoutFieldsNameTheParameter(t *testing.T) {
	path := write(t, "scores.json", `{"data":[{"id":"s1","name":"ok","dataType":"BOOLEAN","value":true,"source":"ANNOTATION"}],"meta":{"limit":50}}`)
	_, err := Read([]string{path}, Options{})
	refused(t, err, problem.Usage, "fields=details,subject,annotation")
}
