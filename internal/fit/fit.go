// Package fit makes a judge from labelled rows. Start at Fit, which is a function of its
// plan, the train rows and the models' replies: it touches no folder, cannot see the
// holdout, and may be called several times at once.
//
// A writer can memorise the rows that it reads, so no row may speak for a judge whose writer
// has read it. Each train row is therefore judged by a stand-in: a judge that was drafted in
// the same way from the other rows.
//
// Given the same replies a fit takes the same path, whatever the concurrency. It
// therefore resumes by running again over the stored replies.
package fit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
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

// Version is a judge and the verdicts that it was weighed by. Those are its stand-ins', but
// in the exhaustive loop its own.
type Version struct {
	Name     string
	Prompt   *judge.Prompt
	Verdicts measure.Verdicts
	Scores   measure.Scores
	// Diagnoses has the reading of its errors on each label, where the exhaustive loop read them.
	Diagnoses []*writer.Diagnosis
}

// Result is the end of a fit.
type Result struct {
	// Start is the judge before any edit, and Best the one to ship.
	Start, Best *Version
	// Unseen has a verdict on each train row from a stand-in for Start. It says how good Best
	// is only if DescribesBest is set, since the same rows have picked any edit.
	Unseen        measure.Verdicts
	DescribesBest bool

	// Plain is the plain question's verdicts on a sample of the rows, and AgainstPlain sets the
	// draft against them, label by label. With ShipsPlain, the plain question is Start.
	Plain        measure.Verdicts
	AgainstPlain []measure.Comparison
	ShipsPlain   bool

	// Remaining reads, for each label, the errors that are left on rows that the judge had not seen.
	Remaining []writer.Diagnosis
	// Slips lists, for each label, the rows whose label looks like a slip.
	Slips [][]string

	Attempts   []*Attempt
	StopReason StopReason
	// MinDelta is, for each label, the least gain that can be called significant.
	MinDelta []float64
	Warnings []string
}

// fitter is the state of one Fit.
type fitter struct {
	plan    Plan
	models  Models
	observe func(*Attempt)
	// rows are the train rows that can be rendered, shuffled.
	rows   []corpus.Row
	guard  *writer.Guard
	places []evidence.Place
	result Result
	// tried holds the gist of every version, to refuse a repeat.
	tried map[string]bool
	// slips holds, for each label, the ids of the rows whose label looks like a slip.
	slips []map[string]bool
}

// Fit finds the evidence, drafts a judge, cross-validates that, and tries to improve it.
// observe hears of each attempt when it is decided.
func Fit(ctx context.Context, plan Plan, models Models, train corpus.Train, observe func(*Attempt)) (*Result, error) {
	found, err := FindEvidence(ctx, plan, models.Writer, train)
	if err != nil {
		return nil, err
	}
	rows := measure.Shuffled(Renderable(found.Plain, train))
	f := &fitter{
		plan: plan, models: models, observe: observe, rows: rows, guard: writer.NewGuard(train, plan.tasks()),
		places: evidence.Places(corpus.Contents(rows[:min(len(rows), 50)]), plan.Framing), tried: map[string]bool{},
	}
	for range plan.Targets {
		f.slips = append(f.slips, map[string]bool{})
	}
	if err := f.start(ctx, found.Plain); err != nil {
		return nil, err
	}
	improve := f.climb
	if plan.Exhaustive {
		improve = f.loopExhaustively
	}
	f.result.StopReason = StopIterations
	if plan.MaxIterations > 0 {
		f.result.StopReason, err = improve(ctx)
	}
	if errors.Is(err, model.ErrBudget) {
		f.result.StopReason = StopBudget
	} else if err != nil {
		return nil, err
	}
	if f.result.Best != f.result.Start {
		// Every row has now had a say in the judge, and the one that they started from stands in for it.
		f.result.DescribesBest = false
		for n := range f.result.Unseen {
			f.result.Unseen[n].StandIn = true
		}
	}
	return &f.result, f.readRemaining(ctx)
}

func (f *fitter) record(a *Attempt, start time.Time) {
	a.Start, a.End = start.UTC(), time.Now().UTC()
	if a.Version != nil {
		f.tried[gist(a.Version.Prompt)] = true
	}
	f.result.Attempts = append(f.result.Attempts, a)
	f.observe(a)
}

func (f *fitter) phase(format string, args ...any) {
	if progress := f.models.Judge.Progress; progress != nil {
		progress(fmt.Sprintf(format, args...), 0, 0)
	}
}

func (f *fitter) warn(format string, args ...any) {
	f.result.Warnings = append(f.result.Warnings, fmt.Sprintf(format, args...))
}

func (f *fitter) version(name string, prompt *judge.Prompt, verdicts measure.Verdicts) *Version {
	return &Version{Name: name, Prompt: prompt, Verdicts: verdicts, Scores: verdicts.Score(f.plan.Scorers())}
}

// readRemaining reads the errors for the report, before the holdout is opened. The exhaustive
// loop's own verdicts are on rows that it has learnt, so there the draft's stand-ins speak.
func (f *fitter) readRemaining(ctx context.Context) error {
	f.phase("Reading the remaining errors")
	verdicts := f.result.Best.Verdicts
	if f.plan.Exhaustive {
		verdicts = f.result.Unseen
	}
	for i := range f.plan.Targets {
		d, err := f.diagnose(ctx, f.result.Best.Prompt, verdicts, i)
		if errors.Is(err, model.ErrBudget) {
			d = f.plan.byDirection(verdicts, i)
		} else if err != nil {
			return err
		}
		f.result.Remaining = append(f.result.Remaining, d)
		f.result.Slips = append(f.result.Slips, slices.Sorted(maps.Keys(f.slips[i])))
	}
	return nil
}

// diagnose has the writer read the errors among the verdicts, on the label at index i.
func (f *fitter) diagnose(ctx context.Context, prompt *judge.Prompt, verdicts measure.Verdicts, i int) (writer.Diagnosis, error) {
	wrong := f.plan.errors(verdicts, i)
	// A row that a filter refuses would have the whole briefing refused.
	answered := wrong.Where(func(v measure.Verdict) bool { return !v.Vote(i).IsZero() })
	if len(answered) == 0 {
		return f.plan.byDirection(verdicts, i), nil
	}
	d, err := f.models.Writer.Diagnose(ctx, f.plan.Targets[i].Task, prompt.Rubric.Criteria[i], mistakes(answered, i))
	if err != nil {
		return d, err
	}
	f.guard.Scrub(d)
	for _, bucket := range d.Buckets {
		for _, note := range bucket.Rows {
			if note.Suspect {
				f.slips[i][note.ID] = true
			}
		}
	}
	return d, nil
}

func gist(p *judge.Prompt) string { return writer.Gist(p.System + p.Template()) }
