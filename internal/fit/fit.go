// Package fit makes a judge from labelled rows. Start at Fit, which is a function of its
// plan, the train rows and the models' replies: it touches no folder, cannot see the
// holdout, and may be called several times at once.
//
// Given the same replies it takes the same path, whatever the concurrency. A fit
// therefore resumes by running again over the stored replies.
package fit

import (
	"context"
	"errors"
	"time"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/writer"
)

// Models are the judge and the writer.
type Models struct {
	Judge  measure.Runner
	Writer writer.Writer
}

// Version is a judge and its verdicts on the train rows.
type Version struct {
	Name   string
	Prompt *judge.Prompt
	// Verdicts and Scores are nil for a version whose scoring was stopped early.
	Verdicts measure.Verdicts
	Scores   measure.Scores
	// Diagnoses has the reading of its errors on each label, or nil where they were not read.
	Diagnoses []*writer.Diagnosis
}

// Result is the end of a fit.
type Result struct {
	Draft, Best *Version
	Attempts    []*Attempt
	StopReason  StopReason
	// MinDelta is, for each label, the least gain that can be called significant.
	MinDelta []float64
	Warnings []string
}

// loop is the state of one Fit.
type loop struct {
	plan    Plan
	models  Models
	observe func(*Attempt)
	// rows are the train rows that can be rendered, shuffled.
	rows   []corpus.Row
	guard  *writer.Guard
	places []evidence.Place
	result Result

	// tries counts the attempts on each bucket of the best version's errors.
	tries map[bucketID]int
	// tried holds the gist of every version, to refuse a repeat.
	tried map[string]bool
	// misses counts, for each row, the versions that got it wrong in some pass.
	misses map[string]int
	streak streak
}

// Fit finds the evidence, drafts a judge and improves it until a stop rule ends that.
// observe hears of each attempt when it is decided.
func Fit(ctx context.Context, plan Plan, models Models, train corpus.Train, observe func(*Attempt)) (*Result, error) {
	found, err := FindEvidence(ctx, plan, models.Writer, train)
	if err != nil {
		return nil, err
	}
	rows := measure.Shuffled(Renderable(found.Plain, train))
	l := &loop{
		plan: plan, models: models, observe: observe, rows: rows, guard: writer.NewGuard(train, plan.tasks()),
		places: evidence.Places(contents(rows[:min(len(rows), 50)]), plan.Framing),
		tried:  map[string]bool{}, misses: map[string]int{},
	}
	if err := l.draft(ctx, found.Plain); err != nil {
		return nil, err
	}
	for n := 1; l.result.StopReason == ""; n++ {
		l.result.StopReason, err = l.iterate(ctx, n)
		if errors.Is(err, model.ErrBudget) {
			l.result.StopReason = StopBudget
		} else if err != nil {
			return nil, err
		}
	}
	return &l.result, l.readRemaining(ctx)
}

// iterate proposes, measures, decides and records, unless a stop rule forbids it.
func (l *loop) iterate(ctx context.Context, n int) (StopReason, error) {
	if reason := l.stopBefore(n); reason != "" {
		return reason, nil
	}
	start := time.Now()
	target, found, err := l.pickLabel(ctx, n)
	if err != nil || !found {
		return StopCeiling, err
	}
	candidates, err := l.propose(ctx, n, target)
	if err != nil {
		return "", err
	}
	if err := l.measure(ctx, n, candidates); err != nil {
		return "", err
	}
	winner := l.decide(candidates)
	for _, candidate := range candidates {
		l.record(candidate, start)
	}
	l.streak.count(candidates)
	if winner != nil {
		l.setBest(winner.Version)
	}
	return "", nil
}

// setBest makes v the best version, whose errors are yet to be read.
func (l *loop) setBest(v *Version) {
	v.Diagnoses = make([]*writer.Diagnosis, len(l.plan.Targets))
	l.result.Best = v
	l.tries = map[bucketID]int{}
}

func (l *loop) record(a *Attempt, start time.Time) {
	a.Start, a.End = start.UTC(), time.Now().UTC()
	l.countMisses(a.scored)
	l.result.Attempts = append(l.result.Attempts, a)
	l.observe(a)
}

func (l *loop) phase(name string) {
	if progress := l.models.Judge.Progress; progress != nil {
		progress(name, 0, 0)
	}
}
