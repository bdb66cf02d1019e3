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
	// disputed is set when those answers disagree, whatever became of the row.
	disputed bool
	// lookedAgain is set by a recheck or a settlement. A settlement sets settled, and
	// changed too if it overturned a label that nobody had disputed.
	lookedAgain, settled, changed bool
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
	case t.schema.Type == label.MultiSelect && (t.opts.EmptyIsNone || r.Stage != ""): // the page offers "none of these"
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

// Settler returns the function that gives a row's label, or the cause of its having none.
func Settler(ds *trace.Dataset, schema label.Schema, opts Options) func(*trace.Row) (value label.Value, cause string) {
	t := newTarget(ds, schema, opts)
	return func(row *trace.Row) (label.Value, string) {
		o := t.settle(row)
		return o.truth.Value, o.cause
	}
}

func (t target) settle(row *trace.Row) outcome {
	ratings := row.Ratings[t.schema.Name]
	var o outcome
	var opinions, settlement []label.Rating
	for _, r := range ratings {
		switch answer := t.answer(r); {
		case answer.IsZero():
		case r.IsOpinion():
			o.answers, opinions = append(o.answers, answer), append(opinions, r)
		case r.Stage == label.Settlement:
			settlement = []label.Rating{r}
		}
		o.lookedAgain = o.lookedAgain || !r.IsOpinion()
	}
	if len(o.answers) > 0 {
		o.disputed = !t.agree(slices.MinFunc(o.answers, label.Compare), slices.MaxFunc(o.answers, label.Compare))
	}
	agreed, _ := stats.Vote(o.answers) // where they agree, this only picks the median of numbers

	value, behind := agreed, opinions
	switch {
	case len(ratings) == 0:
		return outcome{cause: Pending}
	case settlement != nil:
		value, behind = t.answer(settlement[0]), settlement
		o.settled, o.changed = true, !o.disputed && !agreed.IsZero() && value != agreed
		for _, r := range opinions {
			if t.answer(r) == value {
				behind = append(behind, r)
			}
		}
	case len(o.answers) == 0:
		return outcome{cause: Empty}
	case o.disputed && t.opts.Disputed == Majority:
		value, behind = t.majority(opinions)
	case o.disputed:
		value = label.Value{}
	}
	switch {
	case value.IsZero():
		o.cause = Contested
	case row.Missing != "":
		o.cause = Unresolvable
	default:
		o.truth = t.truth(row, value, behind)
	}
	if len(o.answers) > 1 {
		o.truth.Opinions = o.answers
	}
	return o
}

// majority returns the answer of over half of the reviewers with their ratings, or the mean
// of numbers with all of them. With no such answer it is zero.
func (t target) majority(opinions []label.Rating) (label.Value, []label.Rating) {
	if t.predicted().Type == label.Numeric {
		sum := 0.0
		for _, r := range opinions {
			sum += r.Value.Float()
		}
		return label.Number(sum / float64(len(opinions))), opinions
	}
	sides := map[label.Value][]label.Rating{}
	for _, r := range opinions {
		sides[t.answer(r)] = append(sides[t.answer(r)], r)
	}
	for value, side := range sides {
		if 2*len(side) > len(opinions) {
			return value, side
		}
	}
	return label.Value{}, nil
}

// truth takes its reasons from the ratings behind the value, and from no others.
func (t target) truth(row *trace.Row, value label.Value, behind []label.Rating) Truth {
	var raters, reasons []string
	for _, r := range behind {
		raters, reasons = addNew(raters, r.Rater), addNew(reasons, r.Reason)
	}
	if len(reasons) == 0 {
		outvoted := func(note label.Rating) bool {
			return !slices.Contains(raters, note.Rater) && slices.ContainsFunc(row.Ratings[t.schema.Name], func(r label.Rating) bool {
				return note.Rater != "" && r.Rater == note.Rater && !t.answer(r).IsZero()
			})
		}
		for _, name := range t.notes {
			for _, note := range row.Ratings[name] {
				if !outvoted(note) {
					reasons = addNew(reasons, note.Value.String())
				}
			}
		}
	}
	return Truth{Value: value, Reason: strings.Join(reasons, "\n"), Raters: raters}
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
