package source

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

// labelColumn makes a file whose column "x" has the cells, which ";" separates.
func labelColumn(cells string) string {
	text := "input,x\n"
	for i, cell := range strings.Split(cells, ";") {
		text += fmt.Sprintf("q%d,\"%s\"\n", i, strings.ReplaceAll(cell, `"`, `""`))
	}
	return text
}

func TestTypes(t *testing.T) {
	for _, c := range []struct{ cells, typ, want string }{
		{"true;true", "boolean", "true; true"},
		{"PASS;fail;", "boolean", "true; false; -"},
		{"1,0;0,0", "boolean", "true; false"},
		{"0;1;1;1;2", "numeric", "0; 1; 1; 1; 2"},
		{"−1;2,5;４", "numeric", "-1; 2.5; 4"},
		{"85%;57 %;0.4", "numeric", "0.85; 0.57; 0.4"},
		{"Good; good;Good;bad", "categorical", "Good; Good; Good; bad"},
		{"café;café;cafe\u0301;tea", "categorical", "café; café; café; tea"},
		{"yes;no;unsure;unsure;unsure;yes", "categorical", "yes; no; unsure; unsure; unsure; yes"},
		{"Yes, fully;Yes, partly;No;No", "categorical", "Yes, fully; Yes, partly; No; No"},
		{"tier 1;tier 1;tier 1;tier 2", "categorical", "tier 1; tier 1; tier 1; tier 2"},
		{`["a"];[];;["b","A"];a`, "multi_select", "a; (none); -; a + b; a"},
		{"1,2,3;1,2;3", "multi_select", "1 + 2 + 3; 1 + 2; 3"},
		{`{"choices":["a","b"]};a`, "multi_select", "a + b; a"},
		{`[{"rating":4}];[{"rating":2}]`, "numeric", "4; 2"},
	} {
		t.Run(c.cells, func(t *testing.T) {
			data := readText(t, Options{}, labelColumn(c.cells))
			equal(t, labels(data), "x:"+c.typ)
			equal(t, ratings(data, "x"), c.want)
		})
	}
}

func TestSchemas(t *testing.T) {
	schema := func(typ label.Type, cells string) label.Schema {
		return readText(t, Options{Labels: []string{"x"}, Types: map[string]label.Type{"": typ}}, labelColumn(cells)).Labels[0]
	}
	if !schema("", "pass;fail").TrueIsPass || schema("", "yes;no").TrueIsPass {
		t.Error("only pass and fail say which side passes")
	}
	equal(t, fmt.Sprint(*schema("", "5;1;3").Scale, *schema(label.Numeric, "0;1").Scale, *schema("", "0.5;2").Scale), "{1 5 true} {0 1 true} {0 2 false}")
	equal(t, fmt.Sprint(schema(label.Categorical, "3;1;3").Options, schema(label.MultiSelect, "b, c;a").Options), "[1 3] [a b c]")
	equal(t, string(schema("", "The answer names the wrong city and then stops;It is fine but far too long for a chat window").Type), "text")
}

func TestRareSpellingsAreAskedAbout(t *testing.T) {
	for _, c := range []struct{ cells, rare, meant string }{
		{"true;false;ture;true", "ture", "true"},
		{"yes;no;maybe;yes", "maybe", ""},
		{"4;2;n/a;5", "n/a", ""},
		{"refund;refund;refnud;refund;other", "refnud", "refund"},
		{"geo;geo;geo.;art", "geo.", "geo"},
		{"billing|login;billing;biling|login;billing", "biling", "billing"},
	} {
		t.Run(c.rare, func(t *testing.T) {
			path := write(t, "a.csv", labelColumn(c.cells))
			_, err := Read([]string{path}, Options{})
			refused(t, err, problem.Usage, "--spelling "+c.rare+"="+c.meant)
			got, ok := errors.AsType[*SpellingError](err)
			if want := []Doubt{{"x", path, 4, 1, c.rare, c.meant}}; !ok || !slices.Equal(got.Doubts, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
			if fixed := ratings(read(t, Options{Aliases: map[string]string{c.rare: c.meant}}, path), "x"); strings.Contains(fixed, c.rare) {
				t.Errorf("the slip is still in %s", fixed)
			}
			own := Options{Labels: []string{"x"}, Aliases: map[string]string{c.rare: c.rare}}
			if kept := ratings(read(t, own, path), "x"); !strings.Contains(kept, c.rare) {
				t.Errorf("the class is not in %s", kept)
			}
		})
	}
}

func TestRoles(t *testing.T) {
	data := readText(t, Options{ContextColumns: []string{"tone"}}, `,ID,Question,Answer,Reference,Tone,Title,Expected Output,ok,Comment,Reviewer,session_id,latency_ms,judge_label,judge_reasoning
0,a,q1,o1,r1,warm,Week 3,e1,true,Fine,ana,s1,120,false,Bad
1,b,q2,o2,r2,cold,Week 3,e2,true,,ana,s1,95,true,Good
`)
	equal(t, roles(data), "unnamed column 1:unused ID:id Question:input Answer:output Reference:context Tone:context Title:unused "+
		"Expected Output:withheld ok:label Comment:reason Reviewer:rater session_id:group latency_ms:unused judge_label:unused judge_reasoning:unused")
	row := data.Rows[0]
	equal(t, fmt.Sprintf("%v %s %s", row.Content.Fields, row.ExpectedOutput, row.Group), "[{Reference r1} {Tone warm}] e1 s1")
	equal(t, ratings(data, "ok"), "true@ana(Fine); true@ana")
	equal(t, labels(readText(t, Options{}, "input,output\na,b\n")), "")
	data = readText(t, Options{}, "input,on_time,version,n,ana_correct,bo_correct\na,yes,1,1,1,1\nb,no,1,2,0,1\nc,no,1,3,0,0\nd,no,1,4,0,0\n")
	equal(t, labels(data), "on_time:boolean ana_correct:boolean bo_correct:boolean")
	equal(t, fmt.Sprint(data.Warnings), `[["ana_correct" "bo_correct"] were read as separate labels; if each is one reviewer's, add --label correct]`)
	equal(t, labels(readText(t, Options{}, `{"input":"a","labels":[{"name":"x"}]}`)), "")
	data = readText(t, Options{InputColumn: "input.text"}, `{"input":{"text":"a","gold":"x"},"user":{"id":7},"review":{"answer":"b"}}`)
	equal(t, roles(data), "input.text:input input.gold:unused user.id:unused review.answer:unused")
}

func TestWrongFlags(t *testing.T) {
	path := write(t, "a.csv", "input,ok,n,reason,rater,expected_output,judge_label\na,yes,\"1,234\",r,ana,e,yes\n")
	ok := []string{"ok"}
	for want, opts := range map[string]Options{
		`no column "okay"`:           {Labels: []string{"okay"}},
		"--group-column takes one":   {GroupColumn: "chat"},
		"--exclude-column takes one": {ExcludeColumns: []string{"chat"}},
		"it is the reason column":    {ContextColumns: []string{"reason"}},
		"it is the rater column":     {ContextColumns: []string{"Rater"}},
		"it is the label column":     {Labels: ok, ContextColumns: ok},
		"neither truth nor evidence": {ContextColumns: []string{"expected_output"}},
		"a judge's prediction":       {Labels: []string{"judge_label"}},
		"name the text with":         {ExcludeColumns: []string{"input"}, Labels: ok},
		"not a type of label":        {Labels: ok, Types: map[string]label.Type{"": "colour"}},
		"decimals or thousands":      {Labels: []string{"n"}},
		"file does not exist":        {Content: path + ".gone"},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := Read([]string{path}, opts)
			refused(t, err, problem.Usage, want)
		})
	}
}

func TestReviewers(t *testing.T) {
	for _, c := range []struct {
		text, name, want string
		opts             Options
	}{
		{text: "id,input,ok,rater\n1,a,yes,ana\n2,b,no,ana\n1,a,no,bo\n1,a,no,bo\n", name: "ok", want: "true@ana false@bo; false@ana"},
		{text: "input,ok\na,yes\na,yes\n", name: "ok", want: "true true"},
		{text: "input,Rater 1,Rater 2\na,yes,no\nb,,no\n", name: "label", want: "true@rater_1 false@rater_2; false@rater_2"},
		{text: "input,ok_rater1,ok_rater2\na,yes,no\n", name: "ok", want: "true@rater1 false@rater2"},
		{
			text: "input,ok (Ana),Bo_ok,Bo_ok_reason,ok_gpt4\na,yes,no,Rude,no\n", name: "ok", want: "true@Ana false@Bo(Rude)",
			opts: Options{Labels: []string{"ok"}},
		},
		{text: "input,ana,bo\na,yes,no\n", name: "ok", want: "true@ana false@bo", opts: Options{Labels: []string{"ok"}, RaterColumn: "ana,bo"}},
		{text: "input,answer_ok,citation_ok\na,yes,no\n", name: "answer_ok", want: "true"},
	} {
		equal(t, ratings(readText(t, c.opts, c.text), c.name), c.want)
	}
}

func TestDatadogQueueExport(t *testing.T) {
	const fixed = "Content ID,Type,Input,Output,"
	path := write(t, "annotations.csv", fixed+`Expected Output,Ana_Ruiz_grounded,Ana_Ruiz_grounded_assessment,Ana_Ruiz_grounded_reasoning,Ana_Ruiz_failure_type,Bo_grounded,Bo_grounded_assessment,Bo_grounded_reasoning,Bo_failure_type
t1,trace,Refund?,"Yes, today.",No,false,fail,Invented,"[""billing""]",,,,
t2,trace,Hours?,9 to 5,,true,pass,,[],true,pass,,[]
s3,session,,,,,,,,,,,
`)
	data := read(t, Options{}, path)
	equal(t, data.Format+" "+labels(data), "datadog grounded:boolean failure_type:multi_select")
	equal(t, ratings(data, "grounded"), "false@Ana Ruiz/fail(Invented); true@Ana Ruiz/pass true@Bo/pass; -")
	equal(t, ratings(data, "failure_type"), "billing@Ana Ruiz; (none)@Ana Ruiz (none)@Bo; -")
	equal(t, data.Labels[0].HasAssessment, true)
	equal(t, data.Rows[2].Missing, "the file holds no content for it")
	equal(t, data.Rows[0].ContentID, "t1")
	spans := write(t, "spans.json", `{"data":[{"id":"e1","attributes":{"span_id":"1","trace_id":"t1","parent_id":"undefined","start_ns":5,
		"name":"bot","span_kind":"agent","input":{"value":"Can I have a refund?"},"output":{"value":"Yes"},"evaluation":{"x":1}}}]}`)
	data = read(t, Options{Labels: []string{"grounded"}, Content: spans}, path)
	equal(t, contents(data), "Can I have a refund? > Yes; Hours? > 9 to 5;  > ")

	for headers, want := range map[string]string{
		"Ana_Ruiz_grounded":                       "grounded",
		"Ana_is_good,Ana_is_safe":                 "is_good is_safe",
		"Ana_failure_type,Ana_error_type":         "failure_type error_type",
		"Ana_Ruiz_is_ok,Bo_de_Ruiz_is_ok":         "is_ok",
		"ana@x.io_ok,bo@x.io_ok":                  "ok",
		"Ana_Helpful,Ana_Safe,Bo_Helpful,Bo_Safe": "Helpful Safe",
	} {
		data := readText(t, Options{}, fixed+headers+"\nt1,trace,a,b"+strings.Repeat(",true", strings.Count(headers, ",")+1))
		equal(t, strings.ReplaceAll(labels(data), ":boolean", ""), want)
	}
	data = readText(t, Options{Labels: []string{"ok"}}, fixed+"Ana_ok,Ana_why\nt1,trace,a,b,false,It names a city that the passage never mentions\n")
	equal(t, ratings(data, "ok"), "false@Ana(It names a city that the passage never mentions)")
}

func TestIDs(t *testing.T) {
	rows := readText(t, Options{}, "id,input\nc1,a\nc1,b\nc2,a\n").Rows
	if rows[0].ID == rows[1].ID {
		t.Errorf("two rows have the id %s", rows[0].ID)
	}
	equal(t, rows[0].Group+" "+rows[1].Group, "c1 c1")
	equal(t, rows[2].ID, "c2")
	one := readText(t, Options{}, "input,output,tone\na,b,warm\n").Rows[0]
	other := readText(t, Options{ContextColumns: []string{"tone"}}, `{"tone":"warm","answer":"b ","prompt":"a"}`).Rows[0]
	equal(t, other.ID, one.ID)
}

func TestSuggestedRowsComeBackLabelled(t *testing.T) {
	all := write(t, "all.csv", "input,ok\n=1+1,\nb,yes\n'c,\n")
	next := write(t, "next.csv", "input,OK,suggested_because\n'=1+1,no,low confidence\n")
	data := read(t, Options{}, all, next, all)
	equal(t, contents(data), "=1+1 > ; b > ; 'c > ")
	equal(t, labels(data)+" "+ratings(data, "ok"), "ok:boolean false; true; -")
	equal(t, data.Rows[0].Suggested, true)
	equal(t, data.Rows[1].Suggested, false)
	equal(t, contents(readText(t, Options{}, "input,ok\n'=1,yes\n")), "'=1 > ")
}

func TestSpansColumn(t *testing.T) {
	content := readText(t, Options{}, `{"ok":true,"spans":[
		{"span_id":"2","parent_id":"1","name":"search","kind":"retrieval","output":{"value":"text"}},
		{"span_id":"3","parent_id":"1","name":"grade","kind":"evaluator"},{"span_id":"4","parent_id":"3","name":"verdict","kind":"llm"},
		{"span_id":"1","parent_id":null,"name":"turn","kind":"workflow","output":"Hello"}]}`).Rows[0].Content
	if content.Type != trace.OneTrace {
		t.Errorf("type %s", content.Type)
	}
	equal(t, tree(content)+" "+content.AppOutput(), "turn:workflow search:retrieval Hello")
}

func TestContentTable(t *testing.T) {
	content := write(t, "texts.csv", "id,text,output\n1,a,b\n2,c,d\n")
	data := readText(t, Options{Content: content, InputColumn: "text"}, "id,ok\n2,yes\n3,no\n")
	equal(t, contents(data), "c > d;  > ")
	equal(t, data.Rows[0].Missing, "")
	equal(t, data.Rows[1].Missing, "the file holds no content for it")
	equal(t, len(data.Warnings), 1)
	byID, err := ReadContent(content)
	must(t, err)
	equal(t, byID["1"].Output, "b")
}

func TestStream(t *testing.T) {
	paths := []string{
		write(t, "a.jsonl", `{"input":"a"}`+"\n"+`{"input":"b","context":"late","n":1.50}`),
		write(t, "b.csv", "input,ok\na,yes\n"),
	}
	opts := Options{Labels: []string{"ok"}}
	records, err := Stream(paths, opts)
	must(t, err)
	streamed := &trace.Dataset{Columns: records.Columns}
	var fields []string
	for record, err := range records.All() {
		must(t, err)
		streamed.Rows, fields = append(streamed.Rows, record.Row), append(fields, fmt.Sprintf("%q", record.Cells[:3]))
	}
	equal(t, roles(streamed), "input:input context:context n:unused ok:label")
	equal(t, ratings(streamed, "ok"), "true; -; true")
	equal(t, fields[1], `["b" "late" "1.50"]`)
	equal(t, fmt.Sprint(streamed.Rows[:2]), fmt.Sprint(read(t, opts, paths...).Rows))

	// Rows that nobody has labelled have none of the labelled file's own columns.
	_, err = Stream(paths[:1], Options{Labels: []string{"ok"}, ReasonColumn: "why", RaterColumn: "who", ExcludeColumns: []string{"x"}})
	must(t, err)
	_, err = Stream(paths[:1], Options{ContextColumns: []string{"tone"}})
	refused(t, err, problem.Usage, `no column "tone"`)
}

func TestAScaleHasRoundEnds(t *testing.T) {
	for ratings, want := range map[string]string{
		"0.2 0.85": "0 1", "2 4": "1 4", "0 3": "0 3", "1.5 4.5": "1 5", "3 9": "1 10", "30.5 83.8": "0 100",
		"12 48": "10 50", "-0.8 0.6": "-1 1", "-2.5 -0.5": "-3 0", "130 870": "100 900",
	} {
		low, high, _ := strings.Cut(ratings, " ")
		scale := readText(t, Options{Labels: []string{"score"}}, "input,score\na,"+low+"\nb,"+high+"\n").Labels[0].Scale
		equal(t, fmt.Sprint(scale.Min, scale.Max), want)
	}
}
