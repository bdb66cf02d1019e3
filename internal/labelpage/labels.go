package labelpage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/answers"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// overview is what the page needs to ask who labels what.
type overview struct {
	Source string  `json:"source"`
	Rows   int     `json:"rows"`
	Labels []offer `json:"labels"`
	// Label and Reviewer are set where they need not be asked.
	Label          string       `json:"label"`
	Reviewer       string       `json:"reviewer"`
	LikelyReviewer string       `json:"likelyReviewer"`
	Proposal       label.Schema `json:"proposal"`
	QueueURL       string       `json:"queueURL"`
	// Example is a row to look at while defining a label.
	Example *reading `json:"example"`
	// Unshown names the columns that the page leaves out, though they could be shown.
	Unshown []string `json:"unshown"`
}

// offer is a label that the source has.
type offer struct {
	Schema   label.Schema `json:"schema"`
	Labelled int          `json:"labelled"`
	// Ready is set when it is known which answers the label takes.
	Ready bool `json:"ready"`
	// Defined is set when it has been worked on before.
	Defined bool `json:"defined"`
	// Reviewed is set when its ratings name a reviewer or give a reason, as no mere column of facts does.
	Reviewed bool `json:"reviewed"`
}

func (s *sitting) overview(struct{}) (overview, error) {
	o := overview{Source: s.opts.Dataset.Name, Rows: len(s.rows), Labels: []offer{},
		Reviewer: s.opts.Reviewer, LikelyReviewer: s.opts.LikelyReviewer, Proposal: s.opts.Proposal}
	if s.opts.Queue != nil {
		o.QueueURL = s.opts.Queue.URL
	} else {
		o.Example = new(readingOf(s.rows[s.order[0]].Content))
	}
	for _, c := range s.opts.Dataset.Columns {
		if c.Role == trace.RoleUnused && c.Why == "" && !c.Blank {
			o.Unshown = append(o.Unshown, c.Name)
		}
	}
	for _, schema := range s.opts.Dataset.Labels {
		if schema.Type == label.Text {
			continue
		}
		defined, isDefined := s.defined[label.Fold(schema.Name)]
		l := offer{Schema: inOrderOf(defined, schema), Defined: isDefined}
		for _, row := range s.rows {
			if ratings := row.Ratings[schema.Name]; len(ratings) > 0 {
				l.Labelled++
				l.Reviewed = l.Reviewed || ratings[0].Rater != "" || ratings[0].Reason != ""
			}
		}
		l.Ready = s.opts.Queue != nil || schema.Check() == nil && (isDefined || l.Labelled > 0)
		if l.Ready && table.Key(schema.Name) == table.Key(s.opts.Label) {
			o.Label = schema.Name
		}
		if l.Ready || l.Labelled > 0 {
			o.Labels = append(o.Labels, l)
		}
	}
	return o, nil
}

// inOrderOf puts a label's options in the order in which they were defined, so that each keeps its key.
func inOrderOf(defined, schema label.Schema) label.Schema {
	place := map[string]int{}
	for i, option := range defined.Options {
		place[label.Fold(option)] = i - len(defined.Options)
	}
	schema.Options = slices.Clone(schema.Options)
	slices.SortStableFunc(schema.Options, func(a, b string) int { return cmp.Compare(place[label.Fold(a)], place[label.Fold(b)]) })
	return schema
}

// define adds a label, or changes the question and the answers of one.
func (s *sitting) define(schema label.Schema) (overview, error) {
	schema.Name = strings.TrimSpace(schema.Name)
	if err := schema.Check(); err != nil {
		return overview{}, err
	}
	ds := s.opts.Dataset
	i := slices.IndexFunc(ds.Labels, func(known label.Schema) bool { return table.Key(known.Name) == table.Key(schema.Name) })
	if i >= 0 {
		schema.Name, schema.HasAssessment = ds.Labels[i].Name, ds.Labels[i].HasAssessment
	} else if slices.ContainsFunc(ds.Columns, func(c trace.Column) bool { return !c.Blank && table.Key(c.Name) == table.Key(schema.Name) }) {
		return overview{}, fmt.Errorf("the source has a column named %q, so the label needs another name", schema.Name)
	}
	if err := s.checkTakesRatings(schema); err != nil {
		return overview{}, err
	}
	if err := s.write(answers.Entry{Kind: answers.Definition, Schema: &schema}); err != nil {
		return overview{}, err
	}
	s.defined[label.Fold(schema.Name)], s.opts.Label = schema, schema.Name
	if i >= 0 {
		ds.Labels[i] = schema
	} else {
		ds.Labels = append(ds.Labels, schema)
	}
	if sh := s.sheets[schema.Name]; sh != nil {
		sh.schema = schema
	}
	return s.overview(struct{}{})
}

// checkTakesRatings refuses a definition under which an earlier rating would mean nothing.
func (s *sitting) checkTakesRatings(schema label.Schema) error {
	for _, row := range s.rows {
		for _, r := range row.Ratings[schema.Name] {
			if r.Value.IsZero() {
				continue
			}
			if value, err := valueOf(schema, r.Value); err != nil || value != r.Value {
				return fmt.Errorf("some rows have the answer %.60q, so %s must keep it", r.Value, schema.Name)
			}
		}
	}
	return nil
}

// valueOf checks an answer against a label.
func valueOf(schema label.Schema, answer label.Value) (label.Value, error) {
	items := []any{}
	for _, option := range answer.Options() {
		items = append(items, option)
	}
	if answer.IsZero() {
		return answer, fmt.Errorf("%s needs an answer", schema.Name)
	}
	return schema.Parse(items)
}
