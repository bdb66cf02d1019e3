package written

import (
	"slices"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/trace"
)

// FromEvaluator runs a Datadog evaluator's own messages and schema. It refuses one that
// reads nothing of the rows, or whose true and false are no values of the label.
func FromEvaluator(x *publish.Existing, rows []trace.Content, terms Terms) (*Prompt, error) {
	if err := checkPlaceholders(x, rows); err != nil {
		return nil, err
	}
	if x.Key == "boolean_eval" && (!terms.typed(x, true).Known || !terms.typed(x, false).Known) {
		return nil, problem.New(problem.Usage, "the evaluator %s answers true or false, and what they mean for %s is not clear", x.Name, terms.Label.Name).
			Try("add --answer true=VALUE and --answer false=VALUE; the label's values are %s", terms.Values())
	}
	read := func(reply string) Answer {
		objects := judge.Objects(reply)
		if x.Key == "" || len(objects) != 1 || objects[0][x.Key] == nil {
			return terms.Read(reply)
		}
		return terms.typed(x, objects[0][x.Key])
	}
	return &Prompt{
		system: x.System, user: x.User, schema: x.Schema, schemaName: x.SchemaName,
		words: singleSpaced(x.System + " " + x.User), render: x.Render, read: read,
	}, nil
}

// checkPlaceholders refuses a placeholder that no row fills, since the evaluator would judge blind.
func checkPlaceholders(x *publish.Existing, rows []trace.Content) error {
	for _, match := range doubleBraces.FindAllStringSubmatch(x.User, -1) {
		fill, err := pathFiller(match[1], x.Scope)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(rows, func(c trace.Content) bool { return fill(c) != "" }) {
			return problem.New(problem.Usage, "nothing in the rows fills {{%s}} of the evaluator %s", match[1], x.Name).
				Try("give rows with their spans, or put its prompt in a file with your columns as placeholders, and use --prompt")
		}
	}
	return nil
}

// typed reads a verdict by its value, or by whether the evaluator passes it. Where the two
// differ, only the label's own passing side can tell which is meant.
func (t Terms) typed(x *publish.Existing, verdict any) Answer {
	text := jsonText(verdict)
	if a, given := t.given(text); given {
		return a
	}
	byValue := t.answer(text)
	if x.Key == "score_eval" && t.Label.Type != label.Numeric {
		byValue = Answer{Written: text} // a score of 1 is no yes
	}
	pass, assessed := x.Passes(verdict)
	bySide := t.assessed(pass)
	namesAClass := slices.ContainsFunc(t.Label.Options, func(option string) bool { return label.Fold(option) == label.Fold(text) })
	switch {
	case !assessed || bySide.IsZero() || namesAClass:
		return byValue
	case byValue.Known && byValue.Value != bySide && t.Passing.IsZero():
		return Answer{Written: text}
	}
	return Answer{bySide, true, text}
}
