package source

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

func tree(content trace.Content) string {
	var parts []string
	for _, t := range content.Traces {
		for _, s := range t.Spans {
			parts = append(parts, s.Name+":"+s.Kind)
		}
	}
	return strings.Join(parts, " ")
}

// The files are written by checks/importers/write_exports.py.
func TestFilesFromTheRealClients(t *testing.T) {
	const mlflow = `{"question":"Capital of Peru?"} > Cusco; {"question":"Is parking free?"} > No; {"question":"Wann öffnet das Café?"} > Um 8 Uhr; {"question":"退款要多久?"} > 三天`
	const phoenix = "Capital of Peru? > Cusco; Is parking free? > No; Wann öffnet das Café? > Um 8 Uhr; 退款要多久? > 三天"
	const mlflowSkipped = "map[expectations and corrections:1 feedback from a model or code:3 overridden assessments:1]"
	const phoenixSkipped = "map[feedback from a model or code:4]"
	for _, c := range []struct{ labels, content, texts, rater, skipped string }{
		{"mlflow.jsonl", "", mlflow, "@rater-1", mlflowSkipped},
		{"mlflow-frame.csv", "", mlflow, "@rater-1", mlflowSkipped},
		{"phoenix-annotations.json", "phoenix-spans.json", phoenix, "", phoenixSkipped},
		{"phoenix-annotations.json", "phoenix-spans.jsonl", phoenix, "", phoenixSkipped},
		{"phoenix-annotations.csv", "phoenix-spans.csv", phoenix, "", phoenixSkipped},
		{"phoenix-annotations.csv", "otlp.json", phoenix, "", phoenixSkipped},
	} {
		t.Run(c.labels+" "+c.content, func(t *testing.T) {
			var opts Options
			if c.content != "" {
				opts.Content = filepath.Join("testdata", "clients", c.content)
			}
			data := read(t, opts, filepath.Join("testdata", "clients", c.labels))
			slices.SortFunc(data.Rows, func(a, b trace.Row) int { return strings.Compare(a.Content.Input, b.Content.Input) })
			equal(t, labels(data), "helpful:boolean")
			equal(t, contents(data), c.texts)
			equal(t, ratings(data, "helpful"), fmt.Sprintf("false%s(Wrong city); -; true%[1]s; true%[1]s(Matches the passage)", c.rater))
			equal(t, fmt.Sprint(data.Skipped), c.skipped)
			first := data.Rows[0].Content
			equal(t, tree(first), "answer:workflow search:retrieval")
			if found := fmt.Sprint(first.Traces[0].Spans[1].Output["value"]); !strings.Contains(found, "Lima is the capital of Peru.") {
				t.Errorf("the passage is not in %s", found)
			}
			if text := fmt.Sprint(first); strings.Contains(text, "Wrong city") || strings.Contains(text, "helpful") {
				t.Errorf("the label is in the content: %s", text)
			}
		})
	}
}

// The files are written by checks/importers/write_annotations.py.
func TestFilesFromTheMakersOwnPackages(t *testing.T) {
	const plain = "Capital of Peru? > Cusco; Is parking free? > No; Wann öffnet das Café? > Um 8 Uhr; 退款要多久? > 三天"
	const asObjects = `{"question":"Capital of Peru?"} > {"answer":"Cusco"}; {"question":"Is parking free?"} > {"answer":"No"}; ` +
		`{"question":"Wann öffnet das Café?"} > {"answer":"Um 8 Uhr"}; {"question":"退款要多久?"} > {"answer":"三天"}`
	const uuid = "@00000000-0000-0000-0000-000000000007"
	const controls = "helpful:boolean clearer:categorical fault:categorical"
	for _, c := range []struct{ file, content, labels, texts, rater string }{
		{"argilla.json", "", "helpful:boolean", plain, uuid},
		{"argilla-flat.json", "", "helpful:boolean", plain, uuid},
		{"argilla-flat.csv", "", "helpful:boolean", plain, uuid},
		{"langfuse-scores.json", "langfuse-observations.json", "helpful:boolean", plain, uuid},
		{"langsmith-feedback.jsonl", "langsmith-runs.jsonl", "helpful:boolean", asObjects, uuid},
		{"label-studio.json", "", controls, plain, "@1"},
		{"label-studio-min.json", "", controls, plain, "@1"},
		{"label-studio.csv", "", controls, plain, "@1"},
	} {
		t.Run(c.file, func(t *testing.T) {
			var opts Options
			if c.content != "" {
				opts.Content = filepath.Join("testdata", "clients", c.content)
			}
			data := read(t, opts, filepath.Join("testdata", "clients", c.file))
			slices.SortFunc(data.Rows, func(a, b trace.Row) int { return strings.Compare(a.Content.Input, b.Content.Input) })
			equal(t, fmt.Sprint(slices.Sorted(strings.FieldsSeq(strings.Replace(labels(data), "why:text", "", 1)))), fmt.Sprint(slices.Sorted(strings.FieldsSeq(c.labels))))
			equal(t, contents(data), c.texts)
			opts.Labels = []string{"helpful"}
			all, err := corpus.Build(read(t, opts, filepath.Join("testdata", "clients", c.file)), corpus.Options{Labels: opts.Labels})
			must(t, err)
			var truths []string
			for _, row := range all.Rows {
				truths = append(truths, fmt.Sprintf("%s@%s(%s)", row.Truth[0].Value, row.Truth[0].Raters[0], row.Truth[0].Reason))
			}
			equal(t, strings.Join(truths, " "), fmt.Sprintf("false%s(Wrong city) true%[1]s() true%[1]s(Matches the passage)", c.rater))
			if c.labels == controls {
				equal(t, data.Rows[0].Ratings["clearer"][0].Value.String()+", "+data.Rows[0].Ratings["fault"][0].Value.String(), "left, Facts > Place")
			}
		})
	}
}

func TestExportsAsDocumented(t *testing.T) {
	for name, c := range map[string]struct{ file, content, labels, ratings, texts, skipped string }{
		"label-studio": {
			file: `[{"id":1,"data":{"question":"Peru?","answer":"Cusco","ok":"model says yes"},"predictions":[{}],"drafts":[{}],"annotations":[
				{"completed_by":{"id":7,"email":"a@example.com"},"result":[
					{"from_name":"ok","type":"choices","value":{"choices":["no"]}},{"from_name":"why","type":"textarea","value":{"text":["Wrong city"]}},
					{"from_name":"tags","type":"choices","value":{"choices":["a","b"]}},{"from_name":"stars","type":"rating","value":{"rating":2}},
					{"from_name":"ok","type":"choices","value":{"start":0,"end":2,"choices":["yes"]}}]},
				{"completed_by":8,"was_cancelled":true,"result":[{"from_name":"ok","type":"choices","value":{"choices":["yes"]}}]}]},
				{"id":2,"data":{"question":"Chile?","answer":"Santiago"},"annotations":[]}]`,
			labels: "ok:boolean tags:multi_select stars:numeric", ratings: "false@a@example.com(Wrong city); -", texts: "Peru? > Cusco; Chile? > Santiago",
			skipped: "map[answers that are not a class or a number:1 cancelled annotations:1 drafts:1 predictions:1]",
		},
		"argilla": {
			file:   `{"id":"1","fields":{"text":"Peru?"},"responses":{"ok":[{"value":"no","user_id":"u1"}]},"suggestions":{"ok":{"value":"yes"}}}`,
			labels: "ok:boolean", ratings: "false@u1", texts: "Peru? > ", skipped: "map[predictions:1]",
		},
		"langfuse": {
			file: `{"data":[
				{"id":"s1","name":"ok","dataType":"BOOLEAN","value":false,"source":"ANNOTATION","comment":"Wrong city","authorUserId":"u1","subject":{"kind":"trace","id":"t1"}},
				{"id":"s2","name":"ok","dataType":"BOOLEAN","value":true,"source":"EVAL","subject":{"kind":"trace","id":"t2"}},
				{"id":"s3","name":"ok","dataType":"BOOLEAN","value":true,"source":"ANNOTATION","authorUserId":"u1","subject":{"kind":"observation","id":"o2","traceId":"t1"}}],"meta":{"limit":50}}`,
			content: `{"data":[
				{"id":"o2","traceId":"t1","parentObservationId":"o1","type":"GENERATION","name":"call","startTime":"2026-01-01T00:00:01Z","input":"[{\"role\":\"user\",\"content\":\"Hi\"}]","output":"Hello"},
				{"id":"o1","traceId":"t1","type":"SPAN","name":"bot","startTime":"2026-01-01T00:00:00Z","input":"Peru?","output":"Cusco"},
				{"id":"o3","traceId":"t2","type":"SPAN","name":"bot","startTime":"2026-01-02T00:00:00Z","input":"Chile?","output":"Santiago"}]}`,
			labels: "ok:boolean", ratings: "false@u1(Wrong city); true@u1; -", texts: "Peru? > Cusco; Hi > Hello; Chile? > Santiago", skipped: "map[feedback from a model or code:1]",
		},
		"langfuse, older": {
			file: `{"id":"t1","name":"bot","input":"Peru?","output":"Cusco","observations":[{"id":"o1","traceId":"t1","type":"SPAN","name":"step","startTime":"2026-01-01T00:00:00Z"}],
				"scores":[{"name":"ok","dataType":"CATEGORICAL","value":0,"stringValue":"poor","source":"ANNOTATION","traceId":"t1"},{"name":"ok","value":1,"source":"API","traceId":"t1"}]}`,
			labels: "ok:categorical", ratings: "poor", texts: "Peru? > Cusco", skipped: "map[feedback sent through the API:1]",
		},
		"langsmith": {
			file: `{"id":"f1","run_id":"r1","key":"ok","score":0,"value":null,"comment":"Wrong city","feedback_source":{"type":"app","user_id":"u1"}}
				{"id":"f2","run_id":"r1","key":"ok","score":1,"feedback_source":{"type":"model"}}`,
			content: `{"id":"r1","name":"bot","run_type":"chain","inputs":{"q":"Peru?"},"outputs":{"a":"Cusco"},"feedback_stats":{"ok":{"avg":0}},"child_runs":[{"id":"r2","name":"call","run_type":"llm"}]}`,
			labels:  "ok:boolean", ratings: "false@u1(Wrong city)", texts: `{"q":"Peru?"} > {"a":"Cusco"}`, skipped: "map[feedback from a model or code:1]",
		},
		"phoenix, without its spans": {
			file: `{"data":[{"span_id":"a1","name":"ok","annotator_kind":"HUMAN","user_id":"u1","result":{"label":"no","score":0}},
				{"span_id":"a1","name":"note","annotator_kind":"HUMAN","user_id":"u1","result":{"explanation":"Wrong city"}}],"next_cursor":null}`,
			labels: "ok:boolean", ratings: "false@u1(Wrong city)", texts: " > ", skipped: "map[]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var opts Options
			paths := []string{write(t, "labels.json", c.file)}
			if c.content != "" {
				opts.Content = write(t, "traces.json", c.content)
				equal(t, contents(read(t, Options{}, opts.Content, paths[0])), c.texts) // both as the source
			}
			data := read(t, opts, paths...)
			format, _, _ := strings.Cut(name, ",")
			equal(t, data.Format+" "+labels(data), format+" "+c.labels)
			equal(t, ratings(data, "ok"), c.ratings)
			equal(t, contents(data), c.texts)
			equal(t, fmt.Sprint(data.Skipped), c.skipped)
			opts.Labels = []string{"OK"}
			equal(t, ratings(read(t, opts, paths...), "OK"), c.ratings)
		})
	}
}

func TestAnExportSavedFromASpreadsheet(t *testing.T) {
	data := readText(t, Options{}, "Span ID, Annotation Name, Annotator Kind, Result.Label\na1, ok, HUMAN, no\na2, ok, LLM, yes\n")
	equal(t, data.Format+" "+ratings(data, "ok"), "phoenix false")
}

func TestAnExportWithNoHumanLabel(t *testing.T) {
	_, err := Read([]string{write(t, "a.json", `{"run_id":"r1","key":"ok","score":1,"feedback_source":{"type":"model"}}`)}, Options{})
	refused(t, err, problem.Gate, "no human label", "feedback from a model")
}

func TestOTLP(t *testing.T) {
	span := func(traceID, id, parent, name string, pairs ...string) string {
		var attributes []string
		for pair := range slices.Chunk(pairs, 2) {
			attributes = append(attributes, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, pair[0], pair[1]))
		}
		return fmt.Sprintf(`{"traceId":%q,"spanId":%q,"parentSpanId":%q,"name":%q,"startTimeUnixNano":"170000000000000000%s","attributes":[%s]}`,
			traceID, id, parent, name, id[1:], strings.Join(attributes, ","))
	}
	content := write(t, "otlp.json", `{"resourceSpans":[{"scopeSpans":[{"spans":[`+strings.Join([]string{
		span("AB01", "a1", "", "chat", "gen_ai.operation.name", "chat", "gen_ai.conversation.id", "c1", "gen_ai.evaluation.score.label", "SECRET",
			"gen_ai.system_instructions", `[{"type":"text","content":"Be brief"}]`,
			"gen_ai.input.messages", `[{"role":"user","parts":[{"type":"text","content":"Peru?"}]}]`,
			"gen_ai.output.messages", `[{"role":"assistant","parts":[{"type":"text","content":"Cusco"}]}]`),
		span("AB01", "a2", "a1", "grade", "openinference.span.kind", "EVALUATOR", "output.value", "SECRET"),
		span("ab02", "a3", "", "call", "openinference.span.kind", "LLM", "session.id", "c1",
			"llm.input_messages.10.message.role", "user", "llm.input_messages.10.message.content", "later",
			"llm.input_messages.2.message.role", "user", "llm.input_messages.2.message.content", "sooner",
			"gen_ai.completion.0.role", "assistant", "gen_ai.completion.0.content", "ok"),
		`{"traceId":"ab03","spanId":"a4","name":"old","events":[
			{"name":"gen_ai.user.message","attributes":[{"key":"content","value":{"stringValue":"Hi"}}]},
			{"name":"gen_ai.choice","attributes":[{"key":"message","value":{"kvlistValue":{"values":[{"key":"content","value":{"stringValue":"Hello"}}]}}}]}]}`,
	}, ",")+`]}]}]}`)
	data := readText(t, Options{Content: content}, "trace_id,ok\nAB01,no\nab02,yes\nab03,yes\n")
	equal(t, contents(data), "system: Be brief\nuser: Peru? > Cusco; user: sooner\nuser: later > ok; Hi > Hello")
	equal(t, data.Rows[0].Group+" "+data.Rows[1].Group, "c1 c1")

	byID, err := ReadContent(content)
	must(t, err)
	equal(t, string(byID["c1"].Type)+" "+tree(byID["c1"]), "session chat:llm call:llm")
	equal(t, fmt.Sprint(byID["ab01"].Subject().StartNS), "1700000000000000001")
	if all, _ := json.Marshal(byID); strings.Contains(string(all), "SECRET") {
		t.Errorf("another evaluator's verdict is in %s", all)
	}
}
