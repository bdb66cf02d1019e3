package corpus

import (
	"math"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
)

// target reads one label's ratings as the thing that the judge is to predict.
type target struct {
	schema label.Schema
	opts   Options
	// assessed is set when the truth is the pass or fail assessment, not the value.
	assessed bool
	// notes names the source's text labels, which stand in for a missing reason.
	notes []string
}

// outcome is what became of one row for one label: a truth, or the cause of having none.
type outcome struct {
	truth Truth
	cause string
	// answers holds each reviewer's answer, whether or not they agree.
	answers []label.Value
}

func newTarget(ds *trace.Dataset, schema label.Schema, opts Options) target {
	t := target{schema: schema, opts: opts, assessed: opts.Framing == label.Grader && hasAssessments(ds, schema)}
	for _, other := range ds.Labels {
		if other.Type == label.Text {
			t.notes = append(t.notes, other.Name)
		}
	}
	return t
}

// hasAssessments looks at the ratings, since a schema can offer assessments that nobody gave.
func hasAssessments(ds *trace.Dataset, schema label.Schema) bool {
	return schema.Type != label.Text && slices.ContainsFunc(ds.Rows, func(row trace.Row) bool {
		return slices.ContainsFunc(row.Ratings[schema.Name], func(r label.Rating) bool { return r.Assessment != "" })
	})
}

// predicted is the label as the judge answers it.
func (t target) predicted() label.Schema {
	if !t.assessed {
		return t.schema
	}
	return label.Schema{Name: t.schema.Name, Description: t.schema.Description, Type: label.Boolean, TrueIsPass: true}
}

// answer is one reviewer's answer, or zero for an empty rating.
func (t target) answer(r label.Rating) label.Value {
	switch {
	case t.assessed && r.Assessment != "":
		return label.Bool(r.Assessment == label.Pass)
	case t.assessed && !t.schema.TrueIsPass:
		return label.Value{}
	case !isEmpty(r.Value):
		return r.Value
	case t.opts.EmptyIsNone && t.schema.Type == label.MultiSelect:
		return label.Set()
	}
	return label.Value{}
}

func isEmpty(v label.Value) bool {
	return v.IsZero() || v == label.Set() || v == label.Choice("") || v == label.Words("")
}

func (t target) settleAll(ds *trace.Dataset) []outcome {
	outcomes := make([]outcome, len(ds.Rows))
	for i := range ds.Rows {
		outcomes[i] = t.settle(&ds.Rows[i])
		outcomes[i].truth.copies = ds.Rows[i].Copies
	}
	return outcomes
}

func (t target) settle(row *trace.Row) outcome {
	ratings := row.Ratings[t.schema.Name]
	var o outcome
	var raters, reasons []string
	for _, r := range ratings {
		if answer := t.answer(r); !answer.IsZero() {
			o.answers = append(o.answers, answer)
			raters, reasons = addNew(raters, r.Rater), addNew(reasons, r.Reason)
		}
	}
	switch {
	case len(ratings) == 0:
		o.cause = Pending
	case len(o.answers) == 0:
		o.cause = Empty
	case !t.agree(slices.MinFunc(o.answers, label.Compare), slices.MaxFunc(o.answers, label.Compare)):
		o.cause = Contested
	case row.Missing != "":
		o.cause = Unresolvable
	default:
		if len(reasons) == 0 {
			for _, name := range t.notes {
				for _, note := range row.Ratings[name] {
					reasons = addNew(reasons, note.Value.String())
				}
			}
		}
		value, _ := stats.Vote(o.answers) // they agree, so this only picks the median of numbers
		o.truth = Truth{Value: value, Reason: strings.Join(reasons, "\n"), Raters: raters}
	}
	return o
}

func (t target) agree(a, b label.Value) bool {
	if a.Type() == label.Numeric && t.opts.Tolerance != nil {
		const rounding = 1e-9 // 0.4 - 0.3 is a little over 0.1
		return math.Abs(a.Float()-b.Float()) <= *t.opts.Tolerance*(1+rounding)
	}
	return a == b
}

// maxCompared bounds the search for a repeat, which keeps the time for a row linear in its reviewers.
const maxCompared = 100

func addNew(list []string, text string) []string {
	text = strings.TrimSpace(text)
	if text == "" || slices.Contains(list[max(0, len(list)-maxCompared):], text) {
		return list
	}
	return append(list, text)
}
