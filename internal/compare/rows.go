package compare

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
	"github.com/judgefit/judgefit/internal/written"
)

// readRows reads the labelled rows, and settles how they are scored.
func (c *contest) readRows(ctx context.Context) error {
	reading, fitted := c.readingSettings()
	if reading.Labels == nil {
		browsing := reading
		browsing.Browsing = true
		src, err := c.readSource(ctx, browsing)
		if err != nil {
			return err
		}
		// A column that a prompt reads is not its label.
		names := slices.DeleteFunc(label.Names(src.Targets()), func(name string) bool {
			return len(src.Targets()) > 1 && slices.ContainsFunc(c.files, func(f *written.File) bool { return f.Reads(name) })
		})
		reading.Labels, err = c.chooseLabel(ctx, names)
		if err != nil {
			return err
		}
	}
	src, err := c.readSource(ctx, reading)
	if err != nil {
		return err
	}
	reading.Aliases = src.Options.Aliases
	var judged []label.Schema
	if fitted != nil {
		judged = []label.Schema{fitted.Schema}
	}
	c.unseen, err = judging.ReadUnseen(ctx, c.host.Events, c.folder, src, reading, judged)
	if err != nil {
		return err
	}
	c.result.Warnings = append(c.result.Warnings, c.unseen.Warnings...)
	return cmp.Or(c.unseen.CheckAny(), c.settleScorer(fitted), c.settleTerms(reading, fitted))
}

// readingSettings lays the flags over the first fitted contender's settings, and gives its label. That is nil with none.
func (c *contest) readingSettings() (settings.Settings, *run.Label) {
	flags := c.req.Common.Flags
	judges := c.judges()
	if len(judges) == 0 {
		flags.Framing = cmp.Or(flags.Framing, label.Grader)
		return flags, nil
	}
	config := judges[0].Config
	fitted := &config.Labels[labelIndex(config.Schemas(), flags.Labels[0])]
	s := judging.ReadingSettings(config, flags)
	s.Labels = flags.Labels
	maps.DeleteFunc(s.Types, func(name string, _ label.Type) bool { return label.Fold(name) != label.Fold(s.Labels[0]) })
	s.Tolerance = cmp.Or(flags.Tolerance, s.Tolerance)
	s.Disputed = cmp.Or(flags.Disputed, s.Disputed)
	s.EmptyIsNone = s.EmptyIsNone || flags.EmptyIsNone
	if flags.PassWhen != nil {
		s.PassWhen = flags.PassWhen
	}
	for _, other := range judges[1:] {
		s.Trusted = append(s.Trusted, judging.ContextColumns(other.Config)...)
	}
	return s, fitted
}

// readSource reads a file again where a contender needs columns that no judge is shown unasked.
func (c *contest) readSource(ctx context.Context, reading settings.Settings) (*origin.Source, error) {
	h := c.host
	h.Backend, h.ProjectID = cmp.Or(h.Backend, reading.Backend), reading.ProjectID
	src, err := origin.Read(ctx, h, reading)
	var unread []string
	if unknown, ok := errors.AsType[*source.ColumnsError](err); ok {
		unread = c.unreadColumns(unknown.Columns)
	} else if err == nil {
		unread, reading.Options = c.unreadColumns(src.Dataset.Columns), src.Options
	}
	if len(unread) > 0 {
		reading.ContextColumns = slices.Concat(reading.ContextColumns, unread)
		src, err = origin.Read(ctx, h, reading)
	}
	return src, h.Interview.Unanswered(c.result.Command+" --backend "+h.Backend, err)
}

// unreadColumns lists the columns that a contender reads, and the reader left unused.
func (c *contest) unreadColumns(columns []trace.Column) (names []string) {
	for _, column := range columns {
		inPrompt := slices.ContainsFunc(c.files, func(f *written.File) bool { return f.Reads(column.Name) })
		inJudge := slices.ContainsFunc(c.judges(), func(j *run.Finished) bool { return slices.Contains(judging.ContextColumns(j.Config), column.Name) })
		if written.Spare(column) && (inPrompt || inJudge) {
			names = append(names, column.Name)
		}
	}
	return names
}

// settleScorer takes the metric that was asked for, the fitted judge's, or the one that a fit would propose.
func (c *contest) settleScorer(fitted *run.Label) (err error) {
	flags, schema, truth := c.req.Common.Flags, c.unseen.Corpus.Labels[0], c.unseen.Corpus.Truths(0)
	name := flags.Metrics.Last(schema.Name, nil)
	switch {
	case name == "" && fitted != nil:
		c.scorer = fitted.Scorer
		return nil
	case name == "":
		proposal, _ := stats.Propose(schema, truth)
		name = string(proposal)
	}
	c.scorer, err = flags.Scorer(name, schema, truth, false)
	return err
}

// settleTerms finds the class that passes: by --pass-when, by the reviewers' assessments, or as the fit recorded it.
func (c *contest) settleTerms(reading settings.Settings, fitted *run.Label) (err error) {
	schema := c.unseen.Corpus.Labels[0]
	passing := corpus.PassingValues(c.unseen.Source.Dataset, schema)
	if fitted != nil {
		// A few rows may lack a class, or the ends of the scale.
		schema.Options = slices.Compact(slices.Sorted(slices.Values(slices.Concat(schema.Options, fitted.Schema.Options))))
		schema.Scale = fitted.Schema.Scale
		if passing == nil {
			passing = fitted.Passing
		}
	}
	c.terms, err = written.NewTerms(schema, passing, reading.PassWhen.For(schema.Name, nil), c.req.Common.Flags.Answers)
	return err
}
