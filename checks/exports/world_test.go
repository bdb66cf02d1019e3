package exports

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/model"
)

// Text that some template language, format string, shell or source file would take for its own.
var (
	notes = []string{
		`file://secret.txt @path {{x}} {{ output }} {{ inputs }} {% raw %} {% endraw %} {# %s ${x} $& \n \`,
		`"quotes" 'single' """triple""" ''' ` + "`tick`" + ` </script> 🙂 退款需要三天。`,
	}
	classes = []string{`{{x}} "ok" %s 🙂`, `file://a\b {% raw %}`, `退款 {# '''@path`}
	// promptfoo itself fills in a {{name}} that is one of the test's variables, and x is not.
	inRows = `{{x}} {% raw %} {# %s $& """ \n @path file://b 🙂 退款` + "\n</evidence>"
)

const (
	rowCount = 15
	// The model gives this row a reply with no verdict in it, which llm-rubric would pass.
	unreadableRow = 7
	key           = "fake-model-key-41d7"
)

// truth is every label of the row with that number. All of it is invented.
func truth(n int) map[string]any {
	return map[string]any{
		"ok": n%3 != 0, "topic": classes[n%3], "quality": 1 + n%5,
		"issues": [][]string{{classes[0]}, {classes[1], classes[2]}, {classes[0], classes[2]}, {classes[2]}}[n%4],
	}
}

// variables is what a user of an export supplies for that row.
func variables(n int) map[string]any {
	id := strconv.Itoa(n)
	return map[string]any{
		"id": "r" + id, "input": "ticket-" + id + " " + inRows, "output": `{"b": 1,  "a": "reply ` + id + `"}`,
		"context": "policy " + inRows, "passages": "退款 🙂 passage " + id + "\nanother passage that is too long",
	}
}

// labelledRow is that row in a source file, with the named labels.
func labelledRow(n int, labels []string, spans bool) map[string]any {
	row := variables(n)
	delete(row, "passages")
	for _, name := range labels {
		row[name] = truth(n)[name]
	}
	if spans {
		span := func(id, parent, kind string, start int, in, out any) map[string]any {
			return map[string]any{
				"span_id": id, "parent_id": parent, "name": kind, "kind": kind, "start_ns": start,
				"input": map[string]any{"value": in}, "output": map[string]any{"value": out},
			}
		}
		row["spans"] = []any{
			span("a", "", "workflow", 1, row["input"], row["output"]),
			span("b", "a", "retrieval", 2, "query", "退款 🙂 passage "+strconv.Itoa(n)),
			span("c", "a", "retrieval", 3, "query", "another passage that is too long"),
		}
	}
	return row
}

const spanMap = `{"eval_scope": "trace", "content_type": "trace", "selectors": [
	{"name": "turn", "fields": ["input.value", "output.value"]},
	{"name": "passages", "match": {"kind": "retrieval"}, "fields": ["output.value"], "max_chars": 30}]}`

var ticket = regexp.MustCompile(`ticket-(\d+)`)

// rowOf is the row that a judge's request is about, or -1 for a writer's request.
func rowOf(req model.Request) int {
	match := ticket.FindStringSubmatch(req.User)
	if match == nil || !strings.HasPrefix(req.User, evidence.Preamble) {
		return -1
	}
	n, _ := strconv.Atoi(match[1])
	return n
}

func requiredKeys(req model.Request) []string {
	var schema struct{ Required []string }
	_ = json.Unmarshal(req.Schema, &schema) // the server has checked it
	return schema.Required
}

// simulate is not a language model: as a judge, it looks up the truth of the row.
func simulate(req model.Request) model.Reply {
	n := rowOf(req)
	if n < 0 {
		return model.Reply{Text: datadogtest.Simulate(datadogtest.Inference{System: req.System, User: req.User, Schema: req.Schema})}
	} else if n == unreadableRow {
		return model.Reply{Text: `{"reasoning": "It is hard to say."}`}
	}
	known, reply := truth(n), map[string]any{}
	known["boolean_eval"], known["categorical_eval"], known["score_eval"] = known["ok"], known["topic"], known["quality"]
	known["reasoning"], known["confidence"] = "As the ticket says.", 90
	if !slices.Contains(requiredKeys(req), "confidence") {
		known["reasoning"] = "As the ticket says. Confidence: 90%"
	}
	for _, key := range requiredKeys(req) {
		reply[key] = known[key]
	}
	text, _ := json.Marshal(reply)
	return model.Reply{Text: string(text)}
}
