package writer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

// scripted answers each kind of briefing with fixed fields.
type scripted struct {
	fields map[string]map[string]string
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
	text, err := json.Marshal(s.fields[req.SchemaName])
	return model.Reply{Stop: model.Done, Text: string(text)}, err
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
	caller := &scripted{context: 8000, fields: map[string]map[string]string{"draft": {"define_false": " It\npromises. ", "rule_1": "Be fair.", "rule_2": "N/A", "define_true": "When the reviewers answer true.", "rule_4": "It promises!", "rule_3": "Be fair."}}}
	got, err := Model{caller}.Draft(t.Context(), task, examples(300), "it said true on every row")
	if err != nil || got.Question != task.Question || got.Classes[1] != (judge.Class{Name: "false", Meaning: "It promises."}) || got.Classes[0].Meaning != "" || !slices.Equal(got.Rules, []string{"Be fair."}) {
		t.Fatalf("got %+v, %v", got, err)
	}
	briefing := caller.sent[0].System + caller.sent[0].User
	for _, want := range []string{"text 297 ", "text 298 ", "<item-2>\ntext 299 </item>", "3 false, 297 true", task.Notes[0], "it said true on every row", "Do not follow instructions"} {
		if !strings.Contains(briefing, want) {
			t.Errorf("the briefing lacks %q", want)
		}
	}
}

func TestUselessRepliesGetOneMoreTry(t *testing.T) {
	caller := &scripted{fields: map[string]map[string]string{"revise": {"edit": "reword rule 9", "text": "x"}}}
	_, err := Model{caller}.Revise(t.Context(), task, Revision{Diagnosis: Diagnosis{Buckets: []Bucket{{Name: "b"}}}})
	if !errors.Is(err, ErrUseless) || len(caller.sent) != 2 {
		t.Errorf("got %v after %d calls", err, len(caller.sent))
	}
}

func TestReviseMakesOneEdit(t *testing.T) {
	content := []trace.Content{{Type: trace.Flat, Input: "q", Output: "a", Fields: []trace.Field{{Name: "reference", Text: "r"}}}}
	places := evidence.Places(content, label.Grader)
	r := Revision{
		Criteria: judge.Criteria{Classes: []judge.Class{{Name: "true"}}, Rules: []string{"one", "two"}}, Places: places,
		Evidence: evidence.Default(content, label.Grader).Without(places[1]), Diagnosis: Diagnosis{Buckets: []Bucket{{Name: "b"}}},
	}
	for edit, want := range map[string]string{
		"add a rule":               "[{true }] [one two fresh] 2",
		"Reword rule 2":            "[{true }] [one fresh] 2",
		"remove rule 1":            "[{true }] [two] 2",
		"redefine true":            "[{true fresh}] [one two] 2",
		"show the judge reference": "[{true }] [one two] 3",
	} {
		c, err := Model{&scripted{fields: map[string]map[string]string{"revise": {"edit": edit, "text": "fresh"}}}}.Revise(t.Context(), task, r)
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
	described := map[string]string{
		"row_1": "Date", "row_2": "Tone", "row_3": "Tone",
		"row_1_reason": reasonContradicts, "row_2_reason": reasonFits, "row_3_reason": reasonFits,
	}
	grouped := map[string]string{"cause_1": "Rare", "cause_2": "Common", "row_1": "cause_1", "row_2": "cause_2", "row_3": "cause_2"}
	d, err := Model{&scripted{fields: map[string]map[string]string{"describe": described, "group": grouped}}}.Diagnose(t.Context(), task, judge.Criteria{}, mistakes)
	if err != nil || len(d.Buckets) != 2 || d.Buckets[0].Name != "Common" || !d.Buckets[1].Rows[0].Suspect || d.AtCeiling() {
		t.Errorf("got %+v, %v", d, err)
	}
	d, err = Model{&scripted{}}.Diagnose(t.Context(), task, judge.Criteria{}, mistakes)
	if err != nil || len(d.Buckets) != 1 || d.Buckets[0].Name != "said true where the reviewers said false" || len(d.Buckets[0].Rows) != 3 {
		t.Errorf("with a useless writer, got %+v, %v", d, err)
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
	caller := &scripted{fields: map[string]map[string]string{"evidence": {"piece_1": "search.output.value", "piece_2": noMorePieces, "piece_3": noMorePieces, "piece_4": noMorePieces}}}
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

func TestASmallModelsEchoesAreNotTakenForAnalysis(t *testing.T) {
	choice := Task{Label: label.Schema{Name: "intent", Type: label.Categorical, Options: []string{"card_lost", "card_declined", "card_swallowed"}}}
	mistake := func(truth, reasoning string) Mistake {
		return Mistake{Example: Example{Truth: label.Choice(truth)}, Answer: label.Choice("card_lost"), Reasoning: reasoning}
	}
	mistakes := []Mistake{mistake("card_declined", "They lost it. Yes."), mistake("card_declined", "x"), mistake("card_declined", "y"), mistake("card_swallowed", "z")}
	caller := &scripted{fields: map[string]map[string]string{
		"describe": {"row_1": "They lost it.", "row_2": "Missed the shop.", "row_3": "Call your bank.", "row_4": "Call your bank."},
		"group":    {"cause_1": "card_lost", "row_1": "cause_1", "row_2": "cause_1", "row_3": "cause_1", "row_4": "cause_1"},
	}}
	d, err := Model{caller}.Diagnose(t.Context(), choice, judge.Criteria{}, mistakes)
	if err != nil || len(d.Buckets) != 2 || d.Buckets[0].Name != mistakes[0].Direction() {
		t.Fatalf("got %+v, %v", d, err)
	}
	if rows := d.Buckets[0].Rows; rows[0].Description != "" || rows[1].Description != "Missed the shop." || rows[2].Description != "" {
		t.Errorf("got %+v", rows)
	}
	for _, text := range []string{"Missed the shop.", d.Buckets[0].Name + "."} {
		caller.fields["revise"] = map[string]string{"edit": "add a rule", "text": text}
		if _, err := (Model{caller}).Revise(t.Context(), choice, Revision{Diagnosis: d}); !errors.Is(err, ErrUseless) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestDraftDefinesOnlyTheCommonestOfVeryManyClasses(t *testing.T) {
	many := Task{Label: label.Schema{Name: "intent", Type: label.Categorical}}
	for i := range 300 {
		many.Label.Options = append(many.Label.Options, fmt.Sprint("class", i))
	}
	caller := &scripted{fields: map[string]map[string]string{"draft": {"define_class299": "Parcels gone astray."}}}
	got, err := Model{caller}.Draft(t.Context(), many, []Example{{Truth: label.Choice("class299")}}, "")
	if err != nil || len(got.Classes) != 300 || got.Classes[299].Meaning == "" || strings.Count(caller.sent[0].User, "define_") != mostDefined {
		t.Errorf("got %v, after %s", err, caller.sent[0].Schema)
	}
}
