// Package corpus decides which rows of a source are usable, what their truth is, and
// which side of the split each is on. It never edits or guesses a label: a row is used
// as the reviewers left it, or left out and counted. Start at Survey, for a look at one
// label, then Build and Corpus.Split.
package corpus

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

// The causes for which a row is left out.
const (
	Pending      = "pending"      // nobody has rated it
	Empty        = "empty"        // it was rated without an answer
	Contested    = "contested"    // its reviewers disagree
	Unresolvable = "unresolvable" // its content is gone
	Unrenderable = "unrenderable" // the evidence map finds nothing in it
)

// DisputeRule is a way to treat a row on which reviewers disagree.
type DisputeRule string

// The rules.
const (
	LeaveOut DisputeRule = "leave-out"
	// Majority takes the answer of over half of the reviewers, or the mean of numbers.
	Majority DisputeRule = "majority"
)

// Options are the user's answers about the labels.
type Options struct {
	// Labels names the labels to fit. With none, all but the text ones are fitted.
	Labels  []string      `json:"labels"`
	Framing label.Framing `json:"framing"`
	// Tolerance is how far apart numeric ratings may be and still agree, on their median.
	Tolerance *float64 `json:"tolerance,omitempty"`
	// EmptyIsNone makes an empty multi-select rating mean "none of these".
	EmptyIsNone bool `json:"empty_is_none,omitempty"`
	// Disputed says what becomes of a row on which reviewers disagree. Empty is LeaveOut.
	Disputed DisputeRule `json:"disputed,omitempty"`
	// OutputPaths says, by label, where a corrector finds the app's own label in its JSON output.
	OutputPaths map[string]string `json:"output_paths,omitempty"`
	// Unlinked spares the work of finding related rows, for a corpus that will not be split or scored.
	Unlinked bool `json:"-"`
}

// Truth is what the reviewers said about one row for one label.
type Truth struct {
	// Value is zero when the row is left out for this label.
	Value  label.Value `json:"value"`
	Reason string      `json:"reason,omitempty"`
	Raters []string    `json:"raters,omitempty"`
	// App is the app's own label, for a corrector. It is zero where the output is no label.
	App label.Value `json:"app,omitzero"`
	// Opinions holds each reviewer's own answer, where there are several.
	Opinions []label.Value `json:"opinions,omitempty"`
	// copies is the row's trace.Row.Copies.
	copies int
}

// Row is a row that is usable for at least one label.
type Row struct {
	ID        string `json:"id"`
	ContentID string `json:"content_id,omitempty"`
	// Group is shared by all rows related through a conversation, a trace or their content.
	Group   string        `json:"group,omitempty"`
	Content trace.Content `json:"content"`
	// Truth is parallel to Corpus.Labels.
	Truth     []Truth `json:"truth"`
	Suggested bool    `json:"suggested,omitempty"`
	// Keys are the hashes that tie the row to others of its source, and Conversation those
	// that an Assignment remembers. Both are taken before Group replaces the source's own group.
	Keys         []string `json:"keys,omitempty"`
	Conversation []string `json:"conversation"`
}

// RowOf is a source's row, with no truth yet.
func RowOf(r trace.Row) Row {
	return Row{ID: r.ID, ContentID: r.ContentID, Group: r.Group, Content: r.Content, Suggested: r.Suggested}
}

// Contents lists what a judge may be shown of each row.
func Contents(rows []Row) []trace.Content {
	contents := make([]trace.Content, len(rows))
	for n, row := range rows {
		contents[n] = row.Content
	}
	return contents
}

// Corpus is the usable rows of a source, in its order.
type Corpus struct {
	// Labels are the labels as the judge predicts them: for a grader, a label with
	// assessments is a boolean whose true is pass.
	Labels  []label.Schema `json:"labels"`
	Framing label.Framing  `json:"framing,omitempty"`
	// Balances is parallel to Labels.
	Balances []Balance `json:"balances"`
	Rows     []Row     `json:"rows"`
	// Disputed are the rows that were left out as contested. They have Opinions, and no Value.
	Disputed []Row `json:"disputed,omitempty"`
	// Excluded counts the rows that are usable for no label, by cause.
	Excluded map[string]int `json:"excluded"`
}

// Build settles each row's truth and leaves out the rows that have none. It does not
// apply the gate.
func Build(ds *trace.Dataset, opts Options) (*Corpus, error) {
	schemas, err := choose(ds, opts.Labels)
	if err != nil {
		return nil, err
	}
	if opts.Tolerance != nil && !(*opts.Tolerance >= 0) {
		return nil, problem.New(problem.Usage, "the tolerance %v is not 0 or more", *opts.Tolerance).
			Try("--tolerance 1 lets ratings of 3 and 4 agree")
	}
	c := &Corpus{Framing: opts.Framing, Excluded: noExclusions(), Rows: make([]Row, 0, len(ds.Rows))}
	outcomes := make([][]outcome, len(schemas))
	for i, schema := range schemas {
		if opts.Framing == label.Pairwise {
			if schema.Pair, err = findPair(ds, schema); err != nil {
				return nil, err
			}
		}
		t := newTarget(ds, schema, opts)
		outcomes[i] = t.settleAll(ds)
		if opts.Framing == label.Corrector {
			if err := readAppLabels(ds, schema, opts.OutputPaths[schema.Name], outcomes[i]); err != nil {
				return nil, err
			}
		}
		c.Labels = append(c.Labels, withFractions(t.predicted(), outcomes[i]))
		c.Balances = append(c.Balances, t.balance(ds, outcomes[i]))
	}
	// A row that no label can use is counted under the furthest step that it reached.
	steps := []string{Pending, Empty, Contested, Unresolvable, ""}
	for r, source := range ds.Rows {
		row := RowOf(source)
		furthest := 0
		for i := range schemas {
			row.Truth = append(row.Truth, outcomes[i][r].truth)
			furthest = max(furthest, slices.Index(steps, outcomes[i][r].cause))
		}
		if cause := steps[furthest]; cause != "" {
			c.Excluded[cause]++
			if cause == Contested && !opts.Unlinked {
				row.Keys = row.linkKeys(c.Framing)
				c.Disputed = append(c.Disputed, row)
			}
			continue
		}
		c.Rows = append(c.Rows, row)
	}
	if !opts.Unlinked {
		c.link()
	}
	return c, nil
}

// withFractions lets the judge answer between the points of a whole-number scale where the
// truth does, as the mean of several reviewers' ratings may.
func withFractions(schema label.Schema, outcomes []outcome) label.Schema {
	fractional := func(o outcome) bool { return o.truth.Value.Float() != math.Trunc(o.truth.Value.Float()) }
	if schema.Scale != nil && slices.ContainsFunc(outcomes, fractional) {
		schema.Scale = &label.Scale{Min: schema.Scale.Min, Max: schema.Scale.Max}
	}
	return schema
}

func noExclusions() map[string]int { return map[string]int{Pending: 0, Empty: 0, Contested: 0} }

// choose finds the named labels or, with no names, all but the text ones. What to tell a
// user about a wrong name is the caller's business.
func choose(ds *trace.Dataset, names []string) (schemas []label.Schema, err error) {
	targets := slices.DeleteFunc(slices.Clone(ds.Labels), func(s label.Schema) bool { return s.Type == label.Text })
	if len(names) == 0 {
		return targets, nil
	}
	for _, name := range names {
		i := slices.IndexFunc(targets, func(s label.Schema) bool { return s.Name == name })
		if i < 0 {
			return nil, problem.New(problem.Usage, "%s has no label %.60q that can be fitted", ds.Name, name).Try("choose with --label: %s", strings.Join(label.Names(targets), ", "))
		}
		schemas = append(schemas, targets[i])
	}
	return schemas, nil
}

// Drop leaves out the rows that drop picks, counts them under cause, and brings the
// balances up to date. Apply the gate again afterwards.
func (c *Corpus) Drop(cause string, drop func(Row) bool) {
	var kept []Row // a new slice, since callers may hold the old one
	for _, row := range c.Rows {
		if !drop(row) {
			kept = append(kept, row)
			continue
		}
		c.Excluded[cause]++
		for i, truth := range row.Truth {
			if !truth.Value.IsZero() {
				c.Balances[i].Excluded[cause]++
			}
		}
	}
	c.Rows = kept
	for i := range c.Balances {
		c.Balances[i].count(c.usable(i))
	}
}

// Gate returns a problem when some label has too little left to fit a judge to.
func (c *Corpus) Gate() error {
	for _, b := range c.Balances {
		if b.Gate != "" {
			return problem.New(problem.Gate, "%s cannot be fitted: %s (%s)", b.Name, b.Gate, b).Try("%s", b.nextStep())
		}
	}
	return nil
}

// Truths returns the values of one label on the rows that are usable for it.
func (c *Corpus) Truths(labelIndex int) []label.Value {
	values := make([]label.Value, 0, c.Balances[labelIndex].Usable)
	for _, truth := range c.usable(labelIndex) {
		for range 1 + truth.copies {
			values = append(values, truth.Value)
		}
	}
	return values
}

func (c *Corpus) usable(labelIndex int) []Truth {
	var truths []Truth
	for _, row := range c.Rows {
		if truth := row.Truth[labelIndex]; !truth.Value.IsZero() {
			truths = append(truths, truth)
		}
	}
	return truths
}

// GroupOrID names the related rows that move with this one, which may be itself alone.
func (r Row) GroupOrID() string { return cmp.Or(r.Group, r.ID) }
