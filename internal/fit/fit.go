// Package fit climbs from a draft to the best judge that the train rows support:
// read the errors, change one thing, measure, keep it only if it helped. Start at
// Loop.Climb, which cannot see the holdout, and Loop.Finish, which measures the winner.
//
// Given the same replies the loop takes the same path, whatever the concurrency. A fit
// therefore resumes by running again over the stored replies.
package fit

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/writer"
)

// Target is one label to fit, and how it is scored.
type Target struct {
	Task   writer.Task
	Scorer stats.Scorer
}

// Loop is the settings of one fit.
type Loop struct {
	Judge  judge.Judge
	Writer writer.Writer
	// Targets are parallel to Start.Labels and to each row's Truth.
	Targets []Target
	// Start is v0 without its criteria. With Start.Rubric.Own set, that is the draft.
	Start judge.Definition

	MaxIterations int
	// Runs is the odd number of passes that a vote has.
	Runs int
	// Candidates is how many changes an iteration tries.
	Candidates int
	// Exhaustive makes every pass on every row.
	Exhaustive bool
	// Width gives the number of calls that the judge's model takes at once.
	Width func() int

	// Earlier is the record of an interrupted attempt at this same fit. A candidate that
	// it stopped early is not scored again, because which rows that took is a matter of timing.
	Earlier  []Iteration
	Observer Observer
}

// Observer follows a fit. An error from it ends the fit. Only Progress is called concurrently.
type Observer interface {
	// Progress gives the phase, and its rows done so far where it has any.
	Progress(phase string, done, total int)
	// Tried gives each iteration's record, and its version unless it had none.
	Tried(it Iteration, v *Version) error
	// Diagnosed gives the reading of a version's errors on one label.
	Diagnosed(version string, d writer.Diagnosis) error
}

// Outcome is the end of a climb.
type Outcome struct {
	First, Best *Version
	Iterations  []Iteration
	StopReason  StopReason
	// MinDelta is, for each label, the least gain that can be called significant.
	MinDelta []float64
	// Remaining is the reading of the best version's errors, for each label.
	Remaining []writer.Diagnosis
	Warnings  []string
}

// climb is the state of one Loop.Climb.
type climb struct {
	*Loop
	Outcome
	rows   *sheet
	guard  *writer.Guard
	places []evidence.Place
	// diagnoses holds the readings of the best version, by label; nil where not made yet.
	diagnoses []*writer.Diagnosis
	// attacks counts the attempts on each bucket of those readings.
	attacks map[bucketID]int
	// tried holds the gist of every version, to refuse a repeat.
	tried map[string]bool
	// attempts has one line on each earlier attempt, by label.
	attempts [][]string
	// slips counts, for each row, the versions that got it wrong in some pass.
	slips  []int
	streak streak
}

// Climb drafts a judge and improves it on the train rows until a stop rule ends it.
func (l *Loop) Climb(ctx context.Context, train corpus.Train) (*Outcome, error) {
	tasks := make([]writer.Task, len(l.Targets))
	for i, target := range l.Targets {
		tasks[i] = target.Task
	}
	c := &climb{
		Loop: l, rows: l.newSheet(train), guard: writer.NewGuard(train, tasks), tried: map[string]bool{},
		attempts: make([][]string, len(tasks)), slips: make([]int, len(train)),
	}
	c.places = evidence.Places(c.rows.sampleContents(), l.Start.Framing)
	if err := c.draft(ctx); err != nil {
		return nil, err
	}
	for n := 1; c.StopReason == ""; n++ {
		if c.StopReason = c.stopBefore(n); c.StopReason != "" {
			break
		}
		err := c.iterate(ctx, n)
		if errors.Is(err, model.ErrBudget) {
			c.StopReason = StopBudget
		} else if err != nil {
			return nil, err
		}
	}
	return &c.Outcome, c.readRemaining(ctx)
}

// iterate proposes, measures, decides and records.
func (c *climb) iterate(ctx context.Context, n int) error {
	start := time.Now()
	target, found, err := c.pickLabel(ctx, n)
	if err != nil {
		return err
	}
	if !found {
		c.StopReason = StopCeiling
		return nil
	}
	candidates, err := c.propose(ctx, n, target)
	if err != nil {
		return err
	}
	if err := c.measure(ctx, n, candidates); err != nil {
		return err
	}
	winner := c.decide(candidates)
	for _, candidate := range candidates {
		c.attempts[target] = append(c.attempts[target], candidate.lesson())
		if err := c.record(candidate.Iteration, candidate.version, start); err != nil {
			return err
		}
	}
	c.streak.count(candidates)
	if winner != nil {
		c.crown(winner.version)
	}
	return nil
}

// crown makes v the best version, whose errors are yet to be read.
func (c *climb) crown(v *Version) {
	c.Best, c.diagnoses, c.attacks = v, make([]*writer.Diagnosis, len(c.Targets)), map[bucketID]int{}
}

func (c *climb) record(it Iteration, v *Version, start time.Time) error {
	it.Start, it.End = start.UTC(), time.Now().UTC()
	if earlier, ok := c.earlier(it); ok {
		it.Start, it.End = earlier.Start, earlier.End
	}
	if v != nil {
		c.rows.countSlips(v.made, c.slips)
	}
	c.Iterations = append(c.Iterations, it)
	return c.Observer.Tried(it, v)
}

// earlier finds the same attempt, made from the same best version, in Loop.Earlier.
func (c *climb) earlier(it Iteration) (Iteration, bool) {
	i := slices.IndexFunc(c.Earlier, func(e Iteration) bool {
		return e.Version == it.Version && e.Hash == it.Hash && e.ParentHash == it.ParentHash
	})
	if i < 0 {
		return Iteration{}, false
	}
	return c.Earlier[i], true
}
