package source

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/answers"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
	"github.com/tidwall/gjson"
)

// sixty writes a header, if there is one, and sixty lines.
func sixty(header string, line func(i int) string) string {
	var b strings.Builder
	b.WriteString(header)
	for i := range 60 {
		b.WriteString(line(i) + "\n")
	}
	return b.String()
}

func TestAReplicatorNeverSeesAReplyHoweverItIsWritten(t *testing.T) {
	for _, input := range []string{
		`"Customer: Hi\nAgent: SECRET\nand more"`,
		`"\n\nHuman: Hi\n\nAssistant: SECRET"`,
		`"[10:02] **User:** Hi\n[10:03] **Bot:** SECRET"`,
		`{"log":"User: Hi\nAI: SECRET"}`,
		`[["user","Hi"],["assistant","SECRET"]]`,
		`[{"role":"customer","content":"Hi"},{"role":"support","content":"SECRET"}]`,
		`[{"role":"user","content":"Hi"},{"role":"assistant","content":"SECRET"},{"role":"system","content":"closed"}]`,
	} {
		for _, row := range []string{`"input":` + input, `"spans":[{"span_id":"1","kind":"agent","input":{"value":` + strconv.Quote(gjson.Parse(input).String()) + `}}]`} {
			data := readText(t, Options{}, `{"ok":true,`+row+`}`)
			seen := payloads(t, data, label.Replicator) + evidence.Outline(data.Rows[0].Content, label.Replicator, 0)
			lacks(t, seen, "SECRET")
			holds(t, seen, "Hi")
			holds(t, payloads(t, data, label.Grader), "SECRET")
		}
	}
}

func TestTextThatEndsWithNoReplyStaysWhole(t *testing.T) {
	for _, input := range []string{
		`"Human: Hi\n\nAssistant:"`,
		`"My printer is broken.\nModel: X200"`,
		`"User: Hi\nAgent: Hello\nUser: Bye"`,
		`[{"role":"user","content":"Sum up:\nCustomer: Hi\nAgent: Hello"}]`,
	} {
		content := readText(t, Options{}, `{"ok":true,"input":`+input+`}`).Rows[0].Content
		equal(t, content.Request+content.Output, "")
	}
}

func TestANestedVerdictIsKnownByItsNameAndValue(t *testing.T) {
	data := readText(t, Options{}, `{"intent":"refund","input":{"q":"Hi","groundTruth":"Refund","m":{"expected_intent":"refund","human_verdict":"x"},"expected_day":"Monday"}}
		{"intent":"login","input":"Bye"}`)
	equal(t, data.Rows[0].Content.Input, `{"q":"Hi","m":{},"expected_day":"Monday"}`)
}

func TestAQueueIsRedactedAndSaysSo(t *testing.T) {
	input := `{"log":"User: Hi\nAssistant: SECRET","expected_output":"SECRET","intent":"SECRET","scan":"data:image/png;base64,SECRET"}`
	data := &trace.Dataset{Labels: []label.Schema{{Name: "intent", Type: label.Categorical}}, Rows: []trace.Row{
		{Content: trace.Content{Type: trace.OneTrace, Traces: []trace.Trace{{Spans: []trace.Span{{Input: map[string]any{"value": input}}}}}}},
		{Content: trace.Content{Type: trace.Experiment, Input: input}},
	}}
	RedactQueue(data)
	lacks(t, payloads(t, data, label.Replicator), "SECRET")
	equal(t, len(data.Warnings), 3)
	for _, warning := range data.Warnings {
		holds(t, warning, "Datadog reads spans as they are")
	}
}

func TestFilesOfAnyFormatAndWrappingAreHidden(t *testing.T) {
	noise := make([]byte, 601)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	encode := func(start string) string { return base64.StdEncoding.EncodeToString(append([]byte(start), noise...)) }
	wrap := func(text string) string { return regexp.MustCompile(`.{76}`).ReplaceAllString(text, "$0\n") }
	input := func(text string) string {
		return readText(t, Options{}, `{"ok":true,"input":`+strconv.Quote(text)+`}`).Rows[0].Content.Input
	}
	for _, file := range []string{encode("BM"), encode("OggS"), wrap(encode("BM")), "data:image/png;base64," + wrap(encode("\x89PNG"))} {
		equal(t, input("See "+file+"\nThanks a lot"), "See [attachment]\nThanks a lot")
	}
	for _, text := range []string{strings.Repeat("GATTACA", 200), encode("")[:88], base64.StdEncoding.EncodeToString(bytes.Repeat([]byte("Say 12 things. "), 60))} {
		equal(t, input(text), text)
	}
}

func TestALineOfUnitsIsNoRow(t *testing.T) {
	const header = "id,question,answer,verdict,score\n"
	row := func(i int) string {
		return fmt.Sprintf("%d,q%[1]d,a%[1]d,%s,%d", i, pick(i%2 == 0, "good", "bad"), i%5+1)
	}
	for first, rows := range map[string]int{
		",text,text,good / bad,":                    60,
		",,,,(1-5)":                                 60,
		"---,---,---,---,---":                       60,
		"#,what was asked,the reply,your view,mark": 60,
		"99,q,a,awful,3":                            61,
		",q,a,,":                                    61,
	} {
		text := sixty(header+first+"\n", row)
		data := readText(t, Options{}, text)
		equal(t, len(data.Rows), rows)
		equal(t, strings.Contains(fmt.Sprint(data.Warnings), "line 2 is left out"), rows == 60)
		records, err := Stream([]string{write(t, "rows.csv", text)}, Options{})
		must(t, err)
		streamed := 0
		for range records.All() {
			streamed++
		}
		equal(t, streamed, rows)
	}
}

func TestAVerdictInMidSentenceIsWithheld(t *testing.T) {
	for name, cell := range map[string]func(int, bool) string{
		"memo": func(i int, ok bool) string {
			return fmt.Sprint("Case ", i, " was marked ", pick(ok, "pass", "fail"), pick(i%4 == 0, " with no delay", ""))
		},
		"audit": func(i int, ok bool) string {
			return fmt.Sprint("We find reply ", i, pick(ok, " correct.", " incorrect."))
		},
	} {
		equal(t, guarded(t, name, cell), true)
	}
	few := "input,context,intent\na,Filed under refund by 1,refund\nb,Filed under login by 2,login\nc,Filed under refund by 3,refund\nd,Filed under login by 4,login\n"
	equal(t, roles(readText(t, Options{}, few)), "input:input context:withheld intent:label")
}

func TestShortAndSparseTextTellsLinesApart(t *testing.T) {
	for name, cell := range map[string]func(int) string{
		"completion_text": func(i int) string { return []string{"Yes", "No", "Maybe later"}[i%3] },
		"model_answer":    func(i int) string { return fmt.Sprint(i * 17 % 101) },
	} {
		data := readText(t, Options{}, sixty("prompt,good,"+name+"\n", func(i int) string { return fmt.Sprintf("q%d,%t,%s", i/3, i%2 == 0, cell(i)) }))
		equal(t, len(data.Rows), 60)
		equal(t, proposed(data.Columns), "--output-column "+name)
	}
	sparse := sixty("prompt,output,good,alt\n", func(i int) string {
		return fmt.Sprintf("q%d,a,%t,%s", i/3, i%2 == 0, pick(i%3 == 0, fmt.Sprint("here is one more way to put reply number ", i), ""))
	})
	equal(t, len(readText(t, Options{}, sparse).Rows), 40)
}

func TestAConversationIsKnownUnderOtherNames(t *testing.T) {
	for _, name := range []string{"conversationUuid", "ConvoID", "chat_session_id", "Thread Key"} {
		data := readText(t, Options{}, sixty(name+",input,ok\n", func(i int) string { return fmt.Sprintf("c%d,q%d,%t", i/6, i, i%2 == 0) }))
		equal(t, roles(data), name+":group input:input ok:label")
	}
}

func TestAStrayOrCodedNumberIsAskedAbout(t *testing.T) {
	for wild, cell := range map[string]func(int) string{
		"2":  func(i int) string { return pick(i == 9, "2", fmt.Sprint(i%2)) },
		"9":  func(i int) string { return pick(i == 9, "9", fmt.Sprint(i%5+1)) },
		"99": func(i int) string { return pick(i%3 == 0, "99", fmt.Sprint(i%5+1)) },
	} {
		_, err := Read([]string{write(t, "a.csv", sixty("input,score\n", func(i int) string { return fmt.Sprint("q", i, ",", cell(i)) }))}, Options{})
		refused(t, err, problem.Usage, "--spelling "+wild+"=")
	}
}

func TestEveryPartOfAJSONFileIsRead(t *testing.T) {
	const a, b, c = `{"input":"a","ok":true,"note":"x"}`, `{"input":"b","ok":true}`, `{"input":"c","ok":false}`
	for _, text := range []string{
		`{"train":[` + a + `,` + b + `],"test":[` + c + `]}`,
		`{"good":[` + a + `,` + b + `],"more":{"bad":[` + c + `]}}`,
	} {
		equal(t, contents(readText(t, Options{}, text)), "a > ; b > ; c > ")
	}
	short, _ := accepting(t, Options{}, write(t, "a.jsonl", `{"text":"a whole long sentence","labels":[{"ok":true}]}`+"\n"+`{"text":"Thanks","labels":[{"ok":false}]}`))
	equal(t, contents(short), "a whole long sentence > ; Thanks > ")
}

func TestALabelMadeOnThePageTakesNoColumnOfText(t *testing.T) {
	for name, opts := range map[string]Options{"reply": {}, "better reply": {ContextColumns: []string{"betterReply"}}} {
		path := write(t, "rows.csv", sixty("input,reply_a,reply_b,betterReply\n", func(i int) string {
			return fmt.Sprintf("q%d,one way to say %[1]d,another way to say %[1]d,a third way to say %[1]d", i)
		}))
		opts.Labelling = true
		row := read(t, opts, path).Rows[0]
		must(t, answers.Append(path, answers.Entry{Kind: answers.Definition, Schema: &label.Schema{Name: name, Type: label.Boolean}},
			answers.Entry{Kind: answers.Answer, Ref: answers.RefOf(row), Label: name, Value: label.Bool(true)}))
		equal(t, ratings(read(t, opts, path), name)[:7], "true; -")
	}
}

func TestACopyOfTheLabelInTheInputIsWithheldUnderAnyName(t *testing.T) {
	data := readText(t, Options{}, sixty("", func(i int) string {
		return fmt.Sprintf(`{"input":{"q":"q%d","premium":%t,"review":{"is_good":%t}},"output":"a","ok":%[3]t}`, i, i%2 == 0, i%3 != 0)
	}))
	equal(t, data.Rows[0].Content.Input, `{"q":"q0","premium":true,"review":{}}`)
	holds(t, fmt.Sprint(data.Warnings), `"is_good"`)
}

func TestRepliesThatAreComparedAreNoLeak(t *testing.T) {
	data := readText(t, Options{ContextColumns: []string{"reply_a", "reply_b"}}, sixty("prompt,reply_a,reply_b,winner\n", func(i int) string {
		return fmt.Sprintf("q%d,%s %[1]d,Perhaps this %[1]d,%[3]s", i, pick(i%2 == 0, "Here it is", "Sorry I cannot"), pick(i%2 == 0, "A", "B"))
	}))
	equal(t, roles(data), "prompt:input reply_a:context reply_b:context winner:label")
}
