package writer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
)

const (
	// draftRoom holds a few hundred short rows. One call over many rows finds most of
	// what the loop would, for the price of a few judge calls.
	draftRoom   = 120_000
	draftRules  = 5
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
	names := make([]string, len(criteria.Classes))
	for i, class := range criteria.Classes {
		names[i] = class.Name
	}
	fields := []judge.Field{textField("what_separates", "two or three sentences on what separates the reviewers' answers in these rows")}
	if task.Question == "" {
		fields = append(fields, textField("question", "the question that the reviewers were answering, in one sentence"))
	}
	fields = append(fields,
		listField("definitions", fmt.Sprintf("one for each answer or, with over %d, for the commonest", mostDefined),
			choiceField("answer", "the answer", names), textField("meaning", "one or two sentences on when the reviewers give it")),
		listField("rules", fmt.Sprintf("up to %d rules for hard cases", draftRules)))
	mixed := mixClasses(examples, func(e Example) label.Value { return e.Truth })
	var r draftReply
	err := m.ask(ctx, question{prompt: "draft", task: task, fields: fields, tokens: 1200 + 120*min(len(names), mostDefined), room: draftRoom, material: func(room int) any {
		return map[string]any{"Rows": fill(mixed, room), "Balance": balance(examples), "Flaw": flaw}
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
	for _, rule := range r.Rules {
		if rule != "" {
			criteria.Rules = append(criteria.Rules, string(rule))
		}
	}
	return criteria, nil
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

// mixClasses deals items out class by class, rarest first, so that any first few
// cover the classes. Numbers fall into five classes by rank.
func mixClasses[T any](items []T, truth func(T) label.Value) []T {
	var classes [][]T
	if len(items) > 0 && truth(items[0]).Type() == label.Numeric {
		sorted := slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return label.Compare(truth(a), truth(b)) })
		classes = slices.Collect(slices.Chunk(sorted, (len(sorted)+4)/5))
		slices.Reverse(classes[len(classes)-1]) // the top of the scale, as the first chunk starts at its bottom
	} else {
		classes = groupBy(items, truth)
		slices.Reverse(classes)
	}
	return deal(classes)
}

// groupBy splits items by key, largest group first, and otherwise in their order.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	place := map[K]int{}
	for _, item := range items {
		i, seen := place[key(item)]
		if !seen {
			i, groups = len(groups), append(groups, nil)
			place[key(item)] = i
		}
		groups[i] = append(groups[i], item)
	}
	slices.SortStableFunc(groups, func(a, b []T) int { return len(b) - len(a) })
	return groups
}

// deal takes one item from each group in turn.
func deal[T any](groups [][]T) []T {
	var dealt []T
	for round := 0; len(groups) > 0; round++ {
		groups = slices.DeleteFunc(groups, func(group []T) bool { return len(group) <= round })
		for _, group := range groups {
			dealt = append(dealt, group[round])
		}
	}
	return dealt
}

// fill takes the first examples that fit in room, each clipped so that a dozen do.
func fill(examples []Example, room int) []Example {
	var taken []Example
	each := max(room/12, 400)
	for _, e := range examples {
		e = e.clipped(each)
		room -= len(e.Payload) + len(e.Reason) + rowOverhead
		if room < 0 && len(taken) >= 2 {
			break
		}
		taken = append(taken, e)
	}
	return taken
}

// clipped returns e as a briefing shows it. The briefing has its own warning about
// instructions, so the one on every payload's first line is not repeated for each row.
func (e Example) clipped(limit int) Example {
	e.Payload = clip(strings.TrimSpace(strings.TrimPrefix(e.Payload, evidence.Preamble)), limit)
	e.Reason = clip(e.Reason, max(limit/2, 400))
	return e
}

// balance says how often each answer is given, since the rows shown favour rare ones.
func balance(examples []Example) string {
	if len(examples) > 0 && examples[0].Truth.Type() == label.Numeric {
		sorted := slices.SortedFunc(slices.Values(examples), func(a, b Example) int { return label.Compare(a.Truth, b.Truth) })
		n := len(sorted)
		return fmt.Sprintf("a quarter are at most %s, half at most %s, and three quarters at most %s", sorted[n/4].Truth, sorted[n/2].Truth, sorted[n*3/4].Truth)
	}
	counts := optionCounts(examples)
	var parts []string
	for _, option := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[option], option))
	}
	return strings.Join(parts, ", ")
}
