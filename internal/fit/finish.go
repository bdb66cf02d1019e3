package fit

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
)

// finalPass numbers the first pass of a measurement. The loop's passes picked the
// winner, so they are lucky, and none of them is used again.
const finalPass = 100

// Measurement is a judge scored with fresh and complete passes.
type Measurement struct {
	*Version
	// JointMatch is, for a joint judge, the share of single passes that get every label right.
	JointMatch *float64
	// First is the draft's single pass on the same rows, and Against its comparison on
	// each label. They are nil when the draft is the winner.
	First   *Version
	Against []Improvement
}

// Improvement compares one pass of the winner with one of the draft, row by row. It is
// the only valid test of whether fitting helped, and never changes the winner.
type Improvement struct {
	First *float64 `json:"v0_deployable"`
	// Gained and Lost count the rows that the winner does better and worse on.
	Gained   int     `json:"rows_gained"`
	Lost     int     `json:"rows_lost"`
	McNemarP float64 `json:"mcnemar_p"`
}

// Measure scores a judge on rows. Of the Loop it uses Judge, Targets, Runs, Width and Observer.
func (l *Loop) Measure(ctx context.Context, phase, name string, prompt *judge.Prompt, rows []corpus.Row) (*Measurement, error) {
	s := l.newSheet(rows)
	m := &Measurement{Version: &Version{Name: name, Prompt: prompt}}
	if err := l.scoreAll(ctx, phase, m.Version, s, complete(l.Runs), finalPass); err != nil {
		return nil, err
	}
	if len(l.Targets) > 1 && m.Measured() {
		m.JointMatch = jointMatch(m.Version)
	}
	return m, nil
}

// Finish measures the winner and, in the same opening, gives the draft one pass.
func (l *Loop) Finish(ctx context.Context, phase string, o *Outcome, rows []corpus.Row) (*Measurement, error) {
	if o.Best == o.First {
		return l.Measure(ctx, phase, o.Best.Name, o.Best.Prompt, rows)
	}
	var m *Measurement
	var g errgroup.Group
	g.Go(func() (err error) {
		m, err = l.Measure(ctx, phase, o.Best.Name, o.Best.Prompt, rows)
		return err
	})
	s, first := l.newSheet(rows), &Version{Name: o.First.Name, Prompt: o.First.Prompt}
	g.Go(func() error { return l.scoreAll(ctx, "", first, s, complete(1), finalPass) })
	if err := g.Wait(); err != nil {
		return nil, err
	}
	if m.First = first; !first.Measured() {
		return m, nil
	}
	for i, col := range s.columns {
		moved := col.Compare(col.truth, s.pass(first, i, 0), s.pass(m.Version, i, 0))
		m.Against = append(m.Against, Improvement{first.Scores[i].Deployable, len(moved.Gained), len(moved.Lost), moved.P})
	}
	return m, nil
}

// jointMatch counts answered passes on the rows that have every label.
func jointMatch(v *Version) *float64 {
	right, total := 0, 0
	for r, passes := range v.Passes {
		for _, pass := range passes {
			counts, all := pass.Failure == "", true
			for i, truth := range v.Rows[r].Truth {
				counts, all = counts && !truth.Value.IsZero(), all && pass.Label(i) == truth.Value
			}
			if counts {
				if total++; all {
					right++
				}
			}
		}
	}
	if total == 0 {
		return nil
	}
	return new(float64(right) / float64(total))
}

// Calls is the number of judge calls that a fit makes, not counting second tries at
// unreadable replies.
type Calls struct {
	Expected, Highest int
	// Draft and Final are the parts that scoring the draft and the final measurement need.
	Draft, Final int
}

// Forecast gives the judge's calls for a fit of train rows that ends on final rows. The
// expected figure rests on the shares that the simulation under bench measures.
func (l *Loop) Forecast(train, final int) Calls {
	c := Calls{Final: final * (l.Runs + 1)}
	tries := l.MaxIterations * l.Candidates
	c.Highest = train*l.Runs*(tries+2) + c.Final
	draft, each := float64(l.Runs/2+1)*1.03, 0.7+0.08*float64(l.Runs-1)
	if l.Exhaustive {
		draft, each = float64(l.Runs), float64(l.Runs)
	}
	c.Draft = int(float64(train) * draft)
	c.Expected = c.Draft + int(float64(train)*0.85*each*float64(tries)) + c.Final
	return c
}
