package datadogtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence/template"
)

// EnablePath, followed by an evaluator's name, is where a POST calls Server.Enable. Datadog has no such path.
const EnablePath = "/fake/enable/"

// Enable switches an evaluator on, as its owner would in the UI. The fake's model then scores
// every row that the evaluator applies to, as if all had been sampled. It returns how many.
func (s *Server) Enable(name string) (scored int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var c configuration
	if err := json.Unmarshal(s.evaluators[name], &c); err != nil {
		return 0, fmt.Errorf("there is no evaluator %q", name)
	}
	user, err := template.Parse(c.message("user"))
	if err != nil {
		return 0, err
	}
	e := fieldsOf(s.evaluators[name])
	target := fieldsOf(e["target"])
	target["enabled"] = marshal(true)
	e["target"] = marshal(target)
	s.evaluators[name] = marshal(e)

	schema, _ := c.bareSchema()
	for row := range s.rows {
		roots := row.Roots(c.Target.Scope, c.Target.Filter)
		if len(roots) == 0 || row.Spans[0].MLApp != c.Target.App {
			continue
		}
		said := s.answer(Inference{Model: c.Provider.Model, System: c.message("system"), User: user.Render(roots[0]), Schema: marshal(schema)})
		var reply object
		_ = json.Unmarshal([]byte(said), &reply) // an unreadable reply gives no value
		verdict := Verdict{Value: reply[typedKey(schema)]}
		verdict.Reasoning, _ = reply["reasoning"].(string)
		row.setVerdict(name, verdict)
		scored++
	}
	return scored, nil
}

// Evaluate plays a live evaluator: it puts a verdict on the first span of each row of
// the queue, unless verdict returns nil for it.
func (s *Server) Evaluate(q *Queue, evaluator string, verdict func(*Row) *Verdict) {
	s.Edit(func() {
		for _, row := range q.Rows {
			if v := verdict(row); v != nil && len(row.Spans) > 0 {
				row.setVerdict(evaluator, *v)
			}
		}
	})
}

func (row *Row) setVerdict(evaluator string, v Verdict) {
	if row.Spans[0].Evaluation == nil {
		row.Spans[0].Evaluation = map[string]Verdict{}
	}
	row.Spans[0].Evaluation[evaluator] = v
}

// Roots returns the objects against which Datadog would render an evaluator's template for
// the row, one for each call. It shares no code with judgefit's own conversion of spans.
func (row *Row) Roots(scope, filter string) (roots []any) {
	var spans, traces []any
	byTrace := map[string][]any{}
	var order []string
	for _, s := range row.Spans {
		span := decoded(object{"name": s.Name, "span_id": s.ID, "meta": object{
			"span": object{"kind": s.Kind}, "input": s.Input, "output": s.Output, "metadata": s.Metadata,
		}})
		if byTrace[s.TraceID] == nil {
			order = append(order, s.TraceID)
		}
		spans = append(spans, span)
		byTrace[s.TraceID] = append(byTrace[s.TraceID], span)
		terms := append([]string{"@name:" + s.Name, "@meta.span.kind:" + s.Kind, "@parent_id:" + s.ParentID}, s.Tags...)
		if !slices.ContainsFunc(strings.Fields(filter), func(term string) bool { return !slices.Contains(terms, term) }) {
			roots = append(roots, span)
		}
	}
	for _, id := range order {
		traces = append(traces, object{"trace_id": id, "spans": byTrace[id]})
	}
	switch {
	case len(roots) == 0:
		return nil
	case scope == "trace":
		return []any{object{"spans": spans}}
	case scope == "session":
		return []any{object{"session_id": row.ContentID, "traces": traces}}
	}
	return roots
}

// decoded is v as the template language takes it.
func decoded(v any) (out any) {
	decoder := json.NewDecoder(bytes.NewReader(marshal(v)))
	decoder.UseNumber()
	_ = decoder.Decode(&out) // it was encoded just now
	return out
}
