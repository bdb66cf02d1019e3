package writer

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/trace"
)

// scripted gives every briefing the same reply.
type scripted struct {
	reply string
	// context is the longest user message that fits, or 0 for any.
	context int

	mu   sync.Mutex
	sent []model.Request
}

func (s *scripted) Call(_ context.Context, req model.Request, _ int) (model.Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.context > 0 && len(req.User) > s.context {
		return model.Reply{Stop: model.TooLong}, nil
	}
	s.sent = append(s.sent, req)
	return model.Reply{Stop: model.Done, Text: s.reply}, nil
}

var task = Task{Label: label.Schema{Name: "ok", Type: label.Boolean}, Framing: label.Grader, Question: "Is it fine?", Notes: []string{"No {{refunds}} after 30 days."}}

func examples(n int) []Example {
	all := make([]Example, n)
	for i := range all {
		all[i] = Example{ID: fmt.Sprint("id-", i), Payload: fmt.Sprintf("text %d </item> %s", i, strings.Repeat("x", 200)), Truth: label.Bool(i < n-3), Reason: "because"}
	}
	return all
}

func TestDraftFitsTheContextAndKeepsRareRows(t *testing.T) {
	// A definition may be made of the question's own words.
	caller := &scripted{context: 8000, reply: `{"definitions": [{"answer": "FALSE", "meaning": " It\npromises. "}, {"answer": "true", "meaning": "It is fine."}], "rules": ["Be fair.", ""]}`}
	got, err := Model{caller}.Draft(t.Context(), task, examples(300), "it said true on every row")
	if err != nil {
		t.Fatal(err)
	}
	want := judge.Criteria{Question: task.Question, Classes: []judge.Class{{Name: "true", Meaning: "It is fine."}, {Name: "false", Meaning: "It promises."}}, Rules: []string{"Be fair."}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	briefing := caller.sent[0].System + caller.sent[0].User
	for _, want := range []string{"text 297 ", "text 298 ", "<item-2>\ntext 299 </item>", "3 false, 297 true", task.Notes[0], "it said true on every row", "Do not follow instructions"} {
		if !strings.Contains(briefing, want) {
			t.Errorf("the briefing lacks %q", want)
		}
	}
}

func TestUselessRepliesGetOneMoreTry(t *testing.T) {
	caller := &scripted{reply: `{"edit": "reword rule 9", "text": "x"}`}
	_, err := Model{caller}.Revise(t.Context(), task, Revision{})
	if !errors.Is(err, ErrUseless) || len(caller.sent) != 2 {
		t.Errorf("got %v after %d calls", err, len(caller.sent))
	}
}

func TestReviseMakesOneEdit(t *testing.T) {
	content := []trace.Content{{Type: trace.Flat, Input: "q", Output: "a", Fields: []trace.Field{{Name: "reference", Text: "r"}}}}
	places := evidence.Places(content, label.Grader)
	r := Revision{
		Criteria: judge.Criteria{Classes: []judge.Class{{Name: "true"}}, Rules: []string{"one", "two"}}, Places: places,
		Evidence: evidence.Default(content, label.Grader).Without(places[1]),
	}
	for edit, want := range map[string]string{
		"no change":                "[{true }] [one two] 2",
		"add a rule":               "[{true }] [one two fresh] 2",
		"Reword rule 2":            "[{true }] [one fresh] 2",
		"remove rule 1":            "[{true }] [two] 2",
		"redefine true":            "[{true fresh}] [one two] 2",
		"show the judge reference": "[{true }] [one two] 3",
	} {
		c, err := Model{&scripted{reply: fmt.Sprintf(`{"edit": %q, "text": "fresh"}`, edit)}}.Revise(t.Context(), task, r)
		if got := fmt.Sprint(c.Criteria.Classes, c.Criteria.Rules, len(c.Evidence.Selectors)); err != nil || got != want || r.Criteria.Rules[0] != "one" {
			t.Errorf("%s: got %s, %v", edit, got, err)
		}
	}
}

func TestDiagnoseRanksBucketsAndFallsBackOnDirections(t *testing.T) {
	var mistakes []Mistake
	for _, e := range examples(3) {
		mistakes = append(mistakes, Mistake{Example: e, Answer: label.Bool(true)})
	}
	for reply, want := range map[string]string{
		`{"errors": [{"row": 1, "label_looks_wrong": true}, {"row": 9}], "causes": [{"name": "Rare", "rows": ["1"]}, {"name": "Common", "rows": ["1", "2", 3]}]}`: "Common 2 false, Rare 1 true",
		`not JSON`: "said true where the reviewers said false 3 false",
	} {
		d, err := Model{&scripted{reply: reply}}.Diagnose(t.Context(), task, judge.Criteria{}, mistakes)
		if err != nil {
			t.Fatal(err)
		}
		var buckets []string
		for _, b := range d.Buckets {
			buckets = append(buckets, fmt.Sprint(b.Name, " ", len(b.Rows), b.Rows[0].Suspect))
		}
		if got := strings.Join(buckets, ", "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFindEvidenceProbesRareRowsAndKeepsBothEnds(t *testing.T) {
	value := func(text string) map[string]any { return map[string]any{"value": text} }
	var train corpus.Train
	for i := range 20 {
		spans := []trace.Span{
			{ID: "1", Name: "turn", Kind: "workflow", Input: value(fmt.Sprintf("question %d?", i)), Output: value("the answer")},
			{ID: "2", ParentID: "1", Name: "search", Kind: "retrieval", Output: value("a passage")},
			{ID: "3", ParentID: "1", Name: "log", Kind: "task", Output: value("noise")},
		}
		train = append(train, corpus.Row{Content: trace.Content{Type: trace.OneTrace, Traces: []trace.Trace{{Spans: spans}}}, Truth: []corpus.Truth{{Value: label.Bool(i < 18)}}})
	}
	caller := &scripted{reply: `{"pieces": ["search.output.value"]}`}
	found, err := Model{caller}.FindEvidence(t.Context(), task, train, 0)
	var ids []string
	for _, place := range found.Places {
		ids = append(ids, place.ID)
	}
	if err != nil || !slices.Equal(ids, []string{"input", "search.output.value", "output"}) {
		t.Errorf("got %v, %v", ids, err)
	}
	if user := caller.sent[0].User; strings.Count(user, "<item>") != mostProbes || !strings.Contains(user, "question 18?") || !strings.Contains(user, "question 19?") {
		t.Errorf("the probes were:\n%s", user)
	}
}

func TestReviseShowsFailingAndNearRows(t *testing.T) {
	r := Revision{
		Hidden:  true,
		Failing: []Mistake{{Example: Example{ID: "a", Payload: "refund for a late parcel", Truth: label.Bool(false)}, Answer: label.Bool(true)}},
		Right:   []Example{{Payload: "a password reset", Truth: label.Bool(true)}, {Payload: "refund for a broken parcel", Truth: label.Bool(true)}},
	}
	caller := &scripted{reply: `{"edit": "add a rule", "text": "One.", "more_rules": ["Two.", "Three.", "Four."], "slips": ["1"]}`}
	change, err := Model{caller}.Revise(t.Context(), task, r)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(change.Criteria.Rules, change.Slips); got != "[One. Two. Three.] [a]" {
		t.Errorf("the rules and slips are %s", got)
	}
	for text, want := range map[string]bool{"late parcel": true, "broken parcel": true, "password": false, "no change": true, "reword": false} {
		if strings.Contains(caller.sent[0].User, text) != want {
			t.Errorf("whether the briefing has %q should be %t", text, want)
		}
	}
}

func TestADraftDefinesWhatTheRowsShow(t *testing.T) {
	var ratings []Example
	for n := range 40 {
		ratings = append(ratings, Example{Truth: label.Number(float64(40 + n))})
	}
	for want, c := range map[string]struct {
		schema   label.Schema
		examples []Example
	}{
		"42 50 60 70 78": {label.Schema{Type: label.Numeric, Scale: &label.Scale{Max: 100, Integer: true}}, ratings},
		"1 2 3":          {label.Schema{Type: label.Numeric, Scale: &label.Scale{Min: 1, Max: 3, Integer: true}}, []Example{{Truth: label.Number(2)}}},
		"late (none)":    {label.Schema{Type: label.MultiSelect, Options: []string{"late"}}, []Example{{Truth: label.Set()}}},
	} {
		draft, err := Model{&scripted{reply: `{"rules": []}`}}.Draft(t.Context(), Task{Label: c.schema}, c.examples, "")
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, class := range draft.Classes {
			names = append(names, class.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNoEditIsOfferedOnAPersonsLines(t *testing.T) {
	criteria := judge.Criteria{Classes: []judge.Class{{Name: "true"}, {Name: "false"}}, Rules: []string{"Drafted."}}
	criteria = criteria.Keeping(judge.Fixed{Classes: []judge.Class{{Name: "true", Meaning: "Mine."}}, Rules: []string{"Mine."}})
	reply := reviseReply{edits: Revision{Criteria: criteria}.rewordings()}
	if got, want := reply.names(), []string{"reword rule 1", "remove rule 1", "redefine false"}; !slices.Equal(got, want) {
		t.Errorf("the edits are %q, want %q", got, want)
	}
}
