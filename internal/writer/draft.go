package writer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
)

const (
	// draftRoom holds a few hundred short rows. One call over many rows finds most of
	// what the loop would, for the price of a few judge calls.
	draftRoom   = 120_000
	draftRules  = 5
	draftTokens = 1200
	mostDefined = 60
	// rowOverhead is about what a row's fences and label add.
	rowOverhead = 60
)

type draftReply struct {
	Question    line
	Definitions []struct{ Answer, Meaning line }
	Rules       []line
}

func (r *draftReply) check() error {
	if r.Definitions == nil && r.Rules == nil {
		return errors.New("no definitions and no rules")
	}
	return nil
}

// Draft implements Writer.
func (m Model) Draft(ctx context.Context, task Task, examples []Example, flaw string) (judge.Criteria, error) {
	criteria := task.Blank()
	criteria.Classes = classesToDefine(task.Label, criteria.Classes, examples)
	names := make([]string, len(criteria.Classes))
	for i, class := range criteria.Classes {
		names[i] = class.Name
	}
	fields := []judge.Field{textField("what_separates", "two or three sentences on what separates the reviewers' answers in these rows")}
	if task.Question == "" {
		fields = append(fields, textField("question", "the question that the reviewers were answering, in one sentence"))
	}
	fields = append(fields,
		listField("definitions", fmt.Sprintf("one for each answer that needs one, and at most %d", mostDefined),
			choiceField("answer", "the answer", names), textField("meaning", "one short sentence on when the reviewers give it")),
		listField("rules", fmt.Sprintf("up to %d rules for hard cases", draftRules)))
	mixed := mixClasses(examples, func(e Example) label.Value { return e.Truth })
	var r draftReply
	err := m.ask(ctx, question{prompt: "draft", task: task, fields: fields, tokens: draftTokens + 120*min(len(names), mostDefined), room: draftRoom, material: func(room int) any {
		return map[string]any{"Rows": fill(mixed, room), "Balance": balance(examples), "Flaw": flaw, "Answers": names}
	}}, &r)
	if err != nil {
		return criteria, err
	}
	if task.Question == "" && r.Question != "" {
		criteria.Question = string(r.Question)
	}
	for _, definition := range r.Definitions {
		if i := definition.Answer.indexIn(names); i >= 0 {
			criteria.Classes[i].Meaning = string(definition.Meaning)
		}
	}
	for _, rule := range r.Rules[:min(len(r.Rules), draftRules)] {
		if rule != "" {
			criteria.Rules = append(criteria.Rules, string(rule))
		}
	}
	return criteria, nil
}

// TypicalDraft is a request of about the size of a draft's, from that many rows like the payload.
func TypicalDraft(payload string, rows int) model.Request {
	const instructions = 3000
	shown := fill(slices.Repeat([]Example{{Payload: payload}}, min(rows, draftRoom/rowOverhead)), draftRoom)
	each := shown[0].Payload + strings.Repeat(" ", rowOverhead)
	return model.Request{System: strings.Repeat(" ", instructions), User: strings.Repeat(each, len(shown)), MaxTokens: draftTokens}
}

// classesToDefine moves a long scale's anchors to where the ratings lie, and gives a
// multi-select a place to say when no option applies.
func classesToDefine(schema label.Schema, classes []judge.Class, examples []Example) []judge.Class {
	ratings := sortedTruths(examples)
	scale := schema.Scale
	switch {
	case schema.Type == label.MultiSelect && slices.Contains(ratings, label.Set()):
		return append(classes, judge.Class{Name: label.Set().String()})
	case schema.Type != label.Numeric || len(ratings) == 0 || scale != nil && scale.Integer && scale.Max-scale.Min <= 6:
		return classes
	}
	var anchors []judge.Class
	for _, percentile := range []int{5, 25, 50, 75, 95} {
		rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", ratings[len(ratings)*percentile/100].Float()), 64)
		anchors = append(anchors, judge.Class{Name: label.Number(rounded).String()})
	}
	return slices.Compact(anchors)
}

func sortedTruths(examples []Example) []label.Value {
	truths := make([]label.Value, len(examples))
	for n, e := range examples {
		truths[n] = e.Truth
	}
	slices.SortFunc(truths, label.Compare)
	return truths
}

func optionCounts(examples []Example) map[string]int {
	counts := map[string]int{}
	for _, e := range examples {
		for _, option := range e.Truth.Options() {
			counts[option]++
		}
	}
	return counts
}

// Blank returns the label's criteria before anything is learnt.
func (t Task) Blank() judge.Criteria {
	if t.Question == "" {
		return judge.Blank(t.Label, t.Label.Description)
	}
	return judge.Blank(t.Label, t.Question)
}

// balance says how often each answer is given, since the rows shown favour rare ones.
func balance(examples []Example) string {
	if len(examples) > 0 && examples[0].Truth.Type() == label.Numeric {
		sorted := sortedTruths(examples)
		n := len(sorted)
		return fmt.Sprintf("a quarter are at most %s, half at most %s, and three quarters at most %s", sorted[n/4].Short(), sorted[n/2].Short(), sorted[n*3/4].Short())
	}
	counts := optionCounts(examples)
	var parts []string
	for _, option := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[option], option))
	}
	return strings.Join(parts, ", ")
}
