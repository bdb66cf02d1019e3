package fitting

import (
	"context"
	"fmt"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/writer"
)

// settleEvidence finds the map for the recap, drops the rows that it cannot render, and gates
// again. The fit asks the writer the same question, and gets the stored reply.
func (c *command) settleEvidence(ctx context.Context, j *job) error {
	finder, err := c.evidenceFinder(j)
	if err != nil {
		return err
	}
	found, err := fit.FindEvidence(ctx, j.plan, finder, j.train)
	if err == nil && found.OutOfReach {
		err = c.acceptWeakEvidence(ctx, j, found.Plain.Evidence.Rationale)
	}
	if err == nil && j.plan.Filter != c.intake.Settings.Filter {
		j.plan.Filter = c.intake.Settings.Filter
		found, err = fit.FindEvidence(ctx, j.plan, finder, j.train)
	}
	if err != nil {
		return err
	}
	j.plain = found.Plain
	j.warnings = append(j.warnings, found.Warnings...)
	if err := j.dropUnrenderable(); err != nil {
		return err
	}
	if c.publishes(j) {
		c.intake.Settings, err = c.publisher.Place(ctx, c.settings(), j.plain.Evidence)
	} else if c.intake.Publishing() {
		j.warnings = append(j.warnings, "The built-in judge is never published, so this fit ends with no evaluator.")
	}
	return err
}

// evidenceFinder announces the one paid step before the recap, and returns its writer. It is nil with no such step.
func (c *command) evidenceFinder(j *job) (writer.Writer, error) {
	if j.writer.Local() || j.settled() || !j.plan.SearchesEvidence(j.train) {
		return nil, nil
	}
	if c.req.PlanOnly {
		j.warnings = append(j.warnings, "This plan shows each row's own input and output. The fit starts by finding the evidence in the traces.")
		return nil, nil
	}
	// From here on the train rows have shaped a judge.
	if err := j.folder.SaveSplit(j.sides); err != nil {
		return nil, err
	}
	c.host.Events.Notice(fmt.Sprintf("Finding the evidence: the writer reads up to 6 train traces, in %s before the recap.", phrase.Count(len(j.labels), "paid call")))
	c.host.Events.Phase("Finding the evidence")
	return j.writer.Writer, nil
}

// acceptWeakEvidence offers the ways on when reviewers used what no span holds.
func (c *command) acceptWeakEvidence(ctx context.Context, j *job, rationale string) error {
	s := &c.intake.Settings
	if !s.AcceptWeakEvidence {
		choice, err := c.host.Interview.One(ctx, weakEvidenceQuestion(rationale))
		if choice == narrow {
			s.Filter, err = c.host.Interview.One(ctx, filterQuestion())
		}
		if err != nil {
			return err
		}
		s.AcceptWeakEvidence = choice == acceptWeak || choice == narrow
	}
	if !s.AcceptWeakEvidence {
		return problem.New(problem.Gate, outOfReach).
			Try("give the missing facts with --note, or go on with --accept-weak-evidence, narrowed by --filter if need be")
	}
	j.warnings = append(j.warnings, phrase.Sentence(outOfReach)+" The judge has weaker evidence than they had.")
	return nil
}

func (j *job) dropUnrenderable() error {
	j.corpus.Drop(corpus.Unrenderable, func(row corpus.Row) bool {
		_, ok := j.plain.Render(row.Content)
		return !ok
	})
	j.split.Train = fit.Renderable(j.plain, j.split.Train)
	j.split.Holdout = fit.Renderable(j.plain, j.split.Holdout)
	reads := strings.Join(j.plain.Evidence.Describe(), "; ")
	switch {
	case len(j.corpus.Rows) == 0:
		return problem.New(problem.Gate, "the evidence map finds nothing in any row").Try("it reads: %s", reads)
	case len(j.split.Train) == 0:
		return problem.New(problem.Gate, "the evidence map finds nothing in any train row").Try("it reads: %s", reads)
	case len(j.split.Holdout) == 0 && !j.settled() && len(measure.Pending(j.plain, j.split.Train).Representative()) == 0:
		return problem.New(problem.Gate, "every labelled row was picked for what it teaches, or has shaped the rubric that you give, so none can measure the judge").
			Try("label some rows that are drawn at random, with judgefit label")
	case len(j.split.Holdout) == 0 && j.split.Mode != corpus.AllRows:
		j.split.Mode, j.split.Why = corpus.AllRows, "The evidence map finds nothing in any holdout row, so the score is cross-validated."
	}
	return j.corpus.Gate()
}
