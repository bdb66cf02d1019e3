package fit

import (
	"context"
	"slices"
	"sync"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/stats"
)

// A plan says how many more passes a row needs, given those made. It never sees the
// human label: repeating only the wrong answers would flatter the judge.
type plan func(row int, made []judge.Pass) int

// complete makes every pass.
func complete(runs int) plan {
	return func(_ int, made []judge.Pass) int { return runs - len(made) }
}

// shortCircuit stops once no further pass could change the vote.
func shortCircuit(runs, labels int) plan {
	return func(_ int, made []judge.Pass) int {
		need := 0
		for i := range labels {
			need = max(need, stats.PassesNeeded(judge.Answers(made, i), runs))
		}
		return need
	}
}

// screening accepts a first pass that agrees with the best version, and votes otherwise.
func screening(runs int, best *Version) plan {
	labels := len(best.Prompt.Labels)
	voting := shortCircuit(runs, labels)
	return func(row int, made []judge.Pass) int {
		if len(made) == 0 {
			return 1
		}
		for i := range labels {
			if answer, _ := vote(best.Passes[row], i); made[0].Failure != "" || answer != made[0].Label(i) {
				return voting(row, made)
			}
		}
		return 0
	}
}

// scoring is one version being run over a sheet.
type scoring struct {
	judge  judge.Judge
	prompt *judge.Prompt
	rows   []corpus.Row
	plan   plan
	// firstPass numbers the passes, so that a final measurement shares none with the loop.
	firstPass int
	// order lists the rows to score, and window says how many may be in flight.
	order  []int
	window func() int
	// done hears of each finished row, and ends the scoring by returning false.
	done func(row int, passes []judge.Pass) bool
}

// run returns each row's passes, or nil if done ended it. Rows still in flight then
// are left to finish: they are paid for, and nothing waits on them.
func (s scoring) run(ctx context.Context) ([][]judge.Pass, error) {
	type result struct {
		row    int
		passes []judge.Pass
		err    error
	}
	results, ended := make(chan result, len(s.order)), make(chan struct{})
	end := sync.OnceFunc(func() { close(ended) })
	defer end()
	all, sent := make([][]judge.Pass, len(s.rows)), 0
	for finished := range s.order {
		for window := max(s.window(), 1); sent < len(s.order) && sent-finished < window; sent++ {
			go func(row int) {
				passes, err := s.row(ctx, row, ended)
				results <- result{row, passes, err}
			}(s.order[sent])
		}
		r := <-results
		if r.err != nil {
			// A row left waiting for the model would spend what is kept back for the final measurement.
			end()
			for range sent - finished - 1 {
				<-results
			}
			return nil, r.err
		}
		if all[r.row] = r.passes; !s.done(r.row, r.passes) {
			return nil, nil
		}
	}
	return all, nil
}

// row makes one row's passes, side by side where it is certain that all are needed.
func (s scoring) row(ctx context.Context, row int, ended <-chan struct{}) ([]judge.Pass, error) {
	payload, ok := s.prompt.Render(s.rows[row].Content)
	if !ok {
		return slices.Repeat([]judge.Pass{{Failure: judge.Unrenderable}}, s.plan(row, nil)), nil
	}
	var made []judge.Pass
	for n := s.plan(row, nil); n > 0; n = s.plan(row, made) {
		select {
		case <-ended:
			return made, nil
		default:
		}
		more, errs := make([]judge.Pass, n), make([]error, n)
		var wg sync.WaitGroup
		for k := range n {
			wg.Go(func() { more[k], errs[k] = s.judge.Judge(ctx, s.prompt, payload, s.firstPass+len(made)+k) })
		}
		wg.Wait()
		if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
			return nil, errs[i]
		}
		made = append(made, more...)
		if !slices.ContainsFunc(made, func(p judge.Pass) bool { return p.Failure != judge.Unreachable && p.Failure != judge.TooLong }) {
			break // another pass would fail the same way
		}
	}
	return made, nil
}

// scoreAll runs a version over every row of a sheet. With no phase it shows no progress.
func (l *Loop) scoreAll(ctx context.Context, phase string, v *Version, rows *sheet, p plan, firstPass int) (err error) {
	order, done := make([]int, len(rows.rows)), 0
	for r := range order {
		order[r] = r
	}
	progress := func() {
		if phase != "" {
			l.Observer.Progress(phase, done, len(order))
		}
	}
	progress()
	v.Rows = rows.rows
	v.Passes, err = scoring{
		judge: l.Judge, prompt: v.Prompt, rows: rows.rows, plan: p, firstPass: firstPass, order: order, window: l.fullWindow,
		done: func(int, []judge.Pass) bool {
			done++
			progress()
			return true
		},
	}.run(ctx)
	if v.made = v.Passes; err == nil {
		rows.summarize(v)
	}
	return err
}

// fullWindow keeps calls waiting for the model's slots, so that the limit can grow.
func (l *Loop) fullWindow() int { return 2 * l.Width() }
