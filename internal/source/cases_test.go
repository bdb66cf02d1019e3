package source

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

// The files of testdata/cases hold made-up rows, in the shapes of real files.
func casePath(name string) string { return filepath.Join("testdata", "cases", name) }

// survey gives the balance of the label that ranks first.
func survey(data *trace.Dataset) corpus.Balance {
	return corpus.Survey(data, slices.MaxFunc(data.Labels, func(a, b label.Schema) int { return LabelRank(a) - LabelRank(b) }), corpus.Options{})
}

func summed(data *trace.Dataset) string {
	b := survey(data)
	return fmt.Sprintf("%s (%s) %s", b.Name, b.Type, b)
}

func proposed(columns []trace.Column) string { return strings.Join(ProposedFlags(columns), " ") }

// accepting reads a source with every proposed role accepted, and returns those flags too.
func accepting(t *testing.T, opts Options, path string) (*trace.Dataset, string) {
	t.Helper()
	var columns []trace.Column
	data, err := Read([]string{path}, opts)
	if unknown, ok := errors.AsType[*ColumnsError](err); ok {
		columns = unknown.Columns
	} else {
		must(t, err)
		columns = data.Columns
	}
	for _, c := range columns {
		if c.Proposed != "" {
			opts = opts.WithRole(c.Name, c.Proposed)
		}
	}
	return read(t, opts, path), proposed(columns)
}

// payloads is all that a judge of the framing would be sent.
func payloads(t *testing.T, data *trace.Dataset, framing label.Framing) string {
	t.Helper()
	var all []trace.Content
	for _, row := range data.Rows {
		all = append(all, row.Content)
	}
	renderer, err := evidence.Compile(evidence.Default(all, framing), framing)
	must(t, err)
	var texts []string
	for _, c := range all {
		texts = append(texts, strings.Join(renderer.Texts(c), " | "))
	}
	return strings.Join(texts, "\n")
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.600s", part, text)
		}
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.600s", part, text)
		}
	}
}

func TestCases(t *testing.T) {
	const pair = "--context-column data.answer1 --context-column data.answer2"
	for name, c := range map[string]struct {
		flags, label string
		reasons      int
	}{
		"replies-in-unusual-columns.json": {"--context-column reply1 --context-column reply2", "label (categorical) 48 labelled: 24 A, 24 B", 0},
		"request-in-query.json":           {"", "label (boolean) 48 labelled: 32 true, 16 false", 0},
		"one-id-for-all.json":             {"", "grounded (boolean) 48 labelled: 32 true, 16 false", 48},
		"argilla-pending-records.json":    {"", "quality (categorical) 36 labelled: 24 good, 12 bad; 12 pending", 36},
		"label-studio-pairwise.json":      {pair, "pick (categorical) 48 labelled: 32 left, 16 right", 0},
		"label-studio-taxonomy.json":      {pair, "pick (categorical) 48 labelled: 32 Facts, 16 Tone", 0},
		"unusual-names.csv": {
			"--input-column customer_message --output-column bot_reply --context-column kb_answer --reason-column qa_notes",
			"qa_verdict (boolean) 48 labelled: 32 true, 16 false", 16,
		},
	} {
		t.Run(name, func(t *testing.T) {
			data, flags := accepting(t, Options{}, casePath(name))
			equal(t, flags, c.flags)
			equal(t, summed(data), c.label)
			equal(t, survey(data).Reasons, c.reasons)
			if data.Rows[0].Content.Input == "" {
				t.Error("the rows have no input")
			}
			if all, err := corpus.Build(data, corpus.Options{Labels: []string{survey(data).Name}}); err != nil {
				t.Error(err)
			} else if split := all.Split(nil, nil); len(all.Rows) > 40 && len(split.Holdout) == 0 {
				t.Error(split.Why)
			}
		})
	}
	equal(t, survey(read(t, Options{Labels: []string{"quality"}, ReasonColumn: "why"}, casePath("argilla-pending-records.json"))).Reasons, 36)
	equal(t, fmt.Sprint(read(t, Options{}, casePath("argilla-pending-records.json")).Skipped), "map[records that are not completed, whose responses may be drafts:12]")
}

func TestLinesThatDifferInTextAreNeverMerged(t *testing.T) {
	for _, opts := range []Options{{}, {ExcludeColumns: []string{"reply1", "reply2"}}} {
		data := read(t, opts, casePath("replies-in-unusual-columns.json"))
		equal(t, survey(data).String(), "48 labelled: 24 A, 24 B")
		ids := map[string]bool{}
		for _, row := range data.Rows {
			ids[row.ID] = true
		}
		equal(t, len(ids), 48)
		equal(t, data.Columns[1].Needed, opts.ExcludeColumns == nil)
	}
	// What reviewers and their tools write on each line does not part a row.
	text := "id,input,rater,ok,notes,saved,annotation_uuid,tags\n"
	for i := range 40 {
		text += fmt.Sprintf("%d,question %[1]d,r%d,yes,remark number %d of mine,2026-03-04 10:00:%02[3]d,9f8e%[3]d-77aa,%s\n", i/2, i%2, i, pick(i%3 == 0, "a|b", "b"))
	}
	equal(t, len(readText(t, Options{Labels: []string{"ok"}}, text).Rows), 20)
}

func TestTheAnswerInsideTheInputIsWithheld(t *testing.T) {
	data := read(t, Options{}, casePath("answer-inside-input.json"))
	lacks(t, payloads(t, data, label.Replicator), "spam", "ham", "label")
	holds(t, fmt.Sprint(data.Warnings), `["expected_output" "label"]`)

	for input, want := range map[string]string{
		`{"a":{"b":[{"q":"x","expectedOutput":{"v":1}}]}}`:         `{"a":{"b":[{"q":"x"}]}}`,
		`{"q":"x","meta":"{\"Verdict\":\"fail\",\"n\":1}"}`:        `{"q":"x","meta":"{\"n\":1}"}`,
		`"{'q': 'x', 'verdict_reason': 'rude', 'label': 'fail'}"`:  `{"q":"x"}`,
		`{"q":"x","label":"Submit"}`:                               `{"q":"x","label":"Submit"}`,
		`{"q":"x","examples":[{"verdict":"a"},{"verdict":"b"}]}`:   `{"q":"x","examples":[{"verdict":"a"},{"verdict":"b"}]}`,
		`{"messages":[{"role":"user","content":"x"}],"verdict":0}`: "user: x",
	} {
		path := write(t, "a.json", `{"input":`+input+`,"output":{"verdict":"pass","expected_output":1},"verdict":"fail"}`)
		equal(t, contents(read(t, Options{}, path)), want+` > {"verdict":"pass"}`)
	}

	spans := readText(t, Options{}, `{"ok":true,"spans":[{"span_id":"1","kind":"workflow","input":{"q":"x","ok":true},"metadata":{"expected_output":"SECRET"}}]}`)
	lacks(t, fmt.Sprint(spans.Rows[0].Content), "SECRET", "ok")

	records, err := Stream([]string{write(t, "new.json", `{"input":{"q":"x","verdict":"fail"}}`)}, Options{Labels: []string{"verdict"}})
	must(t, err)
	for record, err := range records.All() {
		must(t, err)
		equal(t, record.Row.Content.Input, `{"q":"x"}`)
	}
}

func TestAReplicatorNeverSeesTheLastTurn(t *testing.T) {
	data := read(t, Options{}, casePath("answer-in-messages.json"))
	lacks(t, payloads(t, data, label.Replicator), "spam", "ham")
	holds(t, payloads(t, data, label.Grader), "Assistant: spam")

	for _, input := range []string{
		`[{"role":"USER","content":"Hi"},{"role":"ASSISTANT","content":"SECRET"}]`,
		`[{"role":"user","content":"Hi"},{"role":"assistant","tool_calls":[{"name":"SECRET"}]},{"role":"tool","content":"SECRET"}]`,
		`{"model":"m","messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":"SECRET"}]}`,
		`[{"speaker":"Customer","text":"Hi"},{"speaker":"Bot","text":"SECRET"}]`,
	} {
		for _, output := range []string{"", `,"output":"x"`} {
			data := readText(t, Options{}, `{"ok":true,"input":`+input+output+`}`)
			seen := payloads(t, data, label.Replicator) + evidence.Outline(data.Rows[0].Content, label.Replicator, 0)
			lacks(t, seen, "SECRET")
			holds(t, seen, "Hi")
			holds(t, payloads(t, data, label.Grader), "SECRET")
		}
	}
}

func TestPicturesAreNamedAndNeverSent(t *testing.T) {
	data := read(t, Options{}, casePath("pictures-in-messages.json"))
	lacks(t, payloads(t, data, label.Grader), "AAAABBBB")
	holds(t, fmt.Sprint(data.Warnings), "12 of 12 rows hold a picture")

	png := "iVBORw0KGgo" + strings.Repeat("AAAABBBB", 20)
	for _, input := range []string{
		`"See ![plot](data:image/png;base64,AAAABBBB)"`,
		`{"q":"See","photo":"` + png + `"}`,
		`{"q":"See","parts":[{"inlineData":{"mimeType":"image/heic","data":"AAAABBBB"}}]}`,
		`[{"role":"user","content":"See","images":["AAAABBBB"]}]`,
		`[{"role":"user","content":[{"text":"See"},{"image":{"format":"png","source":{"bytes":"AAAABBBB"}}}]}]`,
		`[{"role":"user","content":[{"type":"input_text","text":"See"},{"type":"input_file","file_data":"AAAABBBB"}]}]`,
		`[{"role":"user","content":[{"type":"tool_result","content":[{"type":"text","text":"See"},{"type":"image","source":{"type":"base64","data":"AAAABBBB"}}]}]}]`,
	} {
		for _, row := range []string{`"input":` + input, `"spans":[{"span_id":"1","kind":"llm","input":` + input + `}]`} {
			data := readText(t, Options{}, `{"ok":true,`+row+`}`)
			lacks(t, fmt.Sprint(data.Rows[0].Content), "AAAABBBB")
			holds(t, fmt.Sprint(data.Rows[0].Content, data.Warnings), "See", "1 of 1 row")
		}
	}
}

// doubted reads one label, and returns the values that are asked about with what is proposed for each.
func doubted(t *testing.T, path, name string) (string, *trace.Dataset) {
	t.Helper()
	opts := Options{Labels: []string{name}, Aliases: map[string]string{}}
	var asked []string
	_, err := Read([]string{path}, opts)
	if spelling, ok := errors.AsType[*SpellingError](err); ok {
		refused(t, err, problem.Usage, "--spelling ")
		for _, d := range spelling.Doubts {
			asked, opts.Aliases[d.Spelling] = append(asked, d.Spelling+"="+d.Meant), d.Meant
		}
	}
	return strings.Join(asked, " "), read(t, opts, path)
}

func TestSpellings(t *testing.T) {
	for name, c := range map[string]struct{ asked, want string }{
		"letters":        {"", "(boolean) 60 labelled: 40 true, 20 false"},
		"ticks":          {"", "(boolean) 60 labelled: 35 true, 25 false"},
		"mixed":          {"skip=", "(boolean) 55 labelled: 30 true, 25 false; 5 pending"},
		"not_applicable": {"NA=", "(boolean) 52 labelled: 30 true, 22 false; 8 pending"},
		"stars":          {"skip=", "(numeric) 54 labelled: from 1 to 5, mean 3.33; 6 pending"},
		"bits":           {"11=", "(boolean) 59 labelled: 30 true, 29 false; 1 pending"},
		"slip":           {"44=", "(numeric) 59 labelled: from 1 to 5, mean 3.24; 1 pending"},
		"percent":        {"", "(numeric) 60 labelled: from 60 to 90, mean 80.00"},
		"topic":          {"N/A= nan=", "(categorical) 46 labelled: 23 billing, 23 refund; 14 pending"},
	} {
		asked, data := doubted(t, casePath("spellings.csv"), name)
		equal(t, asked, c.asked)
		equal(t, summed(data), name+" "+c.want)
	}
	browsed := read(t, Options{Browsing: true}, casePath("spellings.csv"))
	equal(t, len(browsed.Labels), 9)
	holds(t, fmt.Sprint(browsed.Warnings), `"mixed" has values that a fit will ask about`, `["44"]`)

	kept := read(t, Options{Labels: []string{"mixed"}, Aliases: map[string]string{"skip": "skip"}}, casePath("spellings.csv"))
	equal(t, summed(kept), "mixed (categorical) 60 labelled: 30 Yes, 25 no, 5 skip")
}

func TestOtherDoubtfulValues(t *testing.T) {
	times := strings.Repeat
	for cells, want := range map[string]string{
		times("1;2;3;4;5;", 4) + "99;99;-1":           "-1= 99=",
		times("1;2;3;4;5;", 4) + times("unsure;", 6):  "unsure=",
		times("0.2;0.5;0.9;", 6) + "85":               "85=0.85",
		times("60;75;90;", 6) + "0.8":                 "0.8=80",
		times("👍;👎🏽;", 3) + times("None;", 9):         "None=",
		times("a|b;b;a;", 4) + "n/a;n/a;n/a":          "n/a=",
		times("4;5;", 10) + "1":                       "",
		times("1;2;", 10) + "5":                       "",
		times("-1;0;1;", 5):                           "",
		times("70;80;95;", 5) + "0;10":                "",
		times("none;tone;facts;unknown;pending;", 10): "",
	} {
		asked, _ := doubted(t, write(t, "a.csv", labelColumn(cells)), "x")
		if asked != want {
			t.Errorf("%.40s… asks %q, want %q", cells, asked, want)
		}
	}
}

// rowsOf writes n lines.
func rowsOf(n int, line func(i int) string) string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = line(i)
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestConversationsStayTogether(t *testing.T) {
	for _, name := range []string{"conversationId", "SessionID", "Thread Id", "chat_id", "conversation"} {
		data := readText(t, Options{}, "input,ok,"+name+",userId,agent\n"+rowsOf(48, func(i int) string { return fmt.Sprintf("q%d,%t,c%d,u%d,A-%d", i, i%3 == 0, i/4, i%3, i%12) }))
		equal(t, labels(data), "ok:boolean")
		equal(t, data.Rows[5].Group, "c1")
	}
	equal(t, readText(t, Options{}, `{"input":"a","metadata":{"sessionId":"s1"}}`).Rows[0].Group, "s1")

	const rated = "id,ok\n1,yes\n2,no\n"
	equal(t, readText(t, Options{Content: write(t, "texts.csv", "id,input,conversationId\n1,a,c1\n2,b,c1\n")}, rated).Rows[1].Group, "c1")
	equal(t, readText(t, Options{Content: write(t, "texts.csv", "id,input,ticket\n1,a,t1\n2,b,t1\n"), GroupColumn: "ticket"}, rated).Rows[1].Group, "t1")
}

func TestRolesAreProposedBeyondThePlainCase(t *testing.T) {
	content := write(t, "texts.csv", "id,customer_message,output\n1,Where is it,On its way\n2,How much is it,Four euros\n")
	data, flags := accepting(t, Options{Content: content}, write(t, "labels.csv", "id,ok\n1,yes\n2,no\n"))
	equal(t, flags, "--input-column customer_message")
	equal(t, contents(data), "Where is it > On its way; How much is it > Four euros")

	_, flags = accepting(t, Options{}, write(t, "a.jsonl", `{"text":"Ana is here","spans":[{"start":0,"end":3,"label":"NAME"}],"ok":true}`))
	equal(t, flags, "--input-column text")
	_, flags = accepting(t, Options{}, write(t, "a.csv", "comment,toxic\nYou are kind,no\nYou are a fool,yes\n"))
	equal(t, flags, "--input-column comment")
}

func TestAnAnswerColumnCanBeTheLabel(t *testing.T) {
	text := "question,topic,answer\n" + rowsOf(20, func(i int) string { return fmt.Sprintf("q%d,%s,%t", i, pick(i%2 == 0, "art", "geo"), i%3 == 0) })
	equal(t, roles(readText(t, Options{}, text)), "question:input topic:label answer:label")
	equal(t, survey(readText(t, Options{}, text)).Name, "answer")
	text = "question,correct,answer\n" + rowsOf(20, func(i int) string { return fmt.Sprintf("q%d,%t,%t", i, i%2 == 0, i%3 == 0) })
	equal(t, roles(readText(t, Options{}, text)), "question:input correct:label answer:output")
}

func TestRowsAreFoundAtAnyDepth(t *testing.T) {
	const a, b, c = `{"input":"a","ok":true}`, `{"input":"b","ok":false}`, `{"input":"c","ok":true}`
	for _, text := range []string{
		`{"id":"run 1","report":{"prompts":[{"id":"p"}],"body":{"cases":[` + a + "," + b + "," + c + `]}}}`,
		`{"prompt":"Grade it","train":[` + a + "," + b + `],"test":[` + c + `]}`,
		`{"version":1,"rows":{"k1":` + a + `,"k2":` + b + `,"k3":` + c + `}}`,
		`{"input":["a","b","c"],"ok":[true,false,true]}`,
		`{"data":[` + a + `],"meta":{}}{"data":[` + b + "," + c + `],"meta":{}}`,
	} {
		data := readText(t, Options{}, text)
		equal(t, contents(data)+ratings(data, "ok"), "a > ; b > ; c > true; false; true")
	}
}
