// Package measure runs a judge on rows, and compares two judges' verdicts. Start at
// Runner.Judge for labelled rows, and at Stream for rows that need not fit in memory.
package measure

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/judgefit/judgefit/internal/judge"
)

// Runner is a judge's model, ready to be called.
type Runner struct {
	Model judge.Judge
	// Width gives the number of calls that the model takes at once.
	Width func() int
	// Progress, if not nil, hears how many of a phase's rows are done.
	Progress func(phase string, done, total int)
	Series   Series
}

// In returns a copy whose passes are of that series.
func (r Runner) In(series Series) Runner {
	r.Series = series
	return r
}

// Series is a set of passes that shares no reply with another. Within a series, the same
// request and pass number are paid for once. The values are part of the stored replies' keys.
type Series int

// The series. The passes that chose a judge are lucky, so its score takes fresh ones.
const (
	Fitting Series = iota
	Final
)

// CheckSeries is the series of the check that follows that many finished ones. Older
// replies could not show that a provider has changed its model since.
func CheckSeries(finished int) Series { return Final + Series(10*(finished+1)) }

// pass numbers the n-th pass of the series.
func (s Series) pass(n int) int { return 100*int(s) + n }

// Schedule says how many more passes a row needs, given those made. It never sees the
// human label: repeating only the wrong answers would flatter the judge.
type Schedule func(made []judge.Pass) int

// Exactly makes that many passes.
func Exactly(passes int) Schedule {
	return func(made []judge.Pass) int { return passes - len(made) }
}

// Task is one row to judge, on behalf of an item.
type Task[T any] struct {
	Item   T
	Prompt *judge.Prompt
	// Payload is the rendered row. With none, every pass fails as unrenderable.
	Payload string
	// Schedule is nil for a single pass.
	Schedule Schedule
	// Bytes is about the memory that Item holds.
	Bytes int
	// Passes is the result. A task that comes with some gets only those that its schedule still wants.
	Passes []judge.Pass

	// swapped is, for a pairwise judge on a labelled row, Payload in the other order.
	swapped string
}

// Listed yields tasks that are already in memory.
func Listed[T any](tasks []Task[T]) iter.Seq2[Task[T], error] {
	return func(yield func(Task[T], error) bool) {
		for _, task := range tasks {
			if !yield(task, nil) {
				return
			}
		}
	}
}

const (
	// mostHeldBytes bounds the rows that wait behind a slow one. It is over a minute of
	// short rows at 64 calls of 100 ms.
	mostHeldBytes = 48 << 20
	// heldOverhead stands for a waiting row's verdict and bookkeeping.
	heldOverhead = 1 << 10
)

// Stream judges tasks side by side, and hands them to emit in their order. One that is
// done waits outside the window, so a slow row holds up no call but its own. Stream stops
// at the first error, and lets the calls in flight end, since they are paid for.
// With no phase it shows no progress.
func Stream[T any](ctx context.Context, r Runner, phase string, total int, tasks iter.Seq2[Task[T], error], emit func(Task[T]) error) (err error) {
	type slot struct {
		task  Task[T]
		bytes int
		done  bool
		err   error
	}
	var queue []*slot
	var flying, held, done int
	ended := make(chan *slot)
	awaitOne := func() {
		s := <-ended
		s.done = true
		flying--
		done++
		r.progress(phase, done, total)
		err = cmp.Or(err, s.err)
		for err == nil && len(queue) > 0 && queue[0].done {
			err = emit(queue[0].task)
			held -= queue[0].bytes
			queue[0] = nil
			queue = queue[1:]
		}
	}
	r.progress(phase, 0, total)
	for task, readErr := range tasks {
		err = readErr
		// Calls must be waiting for the model's slots, or their number cannot grow.
		for err == nil && flying > 0 && (flying >= 2*r.Width() || held > mostHeldBytes) {
			awaitOne()
		}
		if err != nil {
			break
		}
		s := &slot{task: task, bytes: heldOverhead + len(task.Payload) + task.Bytes}
		queue = append(queue, s)
		flying++
		held += s.bytes
		go func() {
			s.task.Passes, s.err = s.task.makePasses(ctx, r)
			ended <- s
		}()
	}
	for flying > 0 {
		awaitOne()
	}
	return err
}

func (r Runner) progress(phase string, done, total int) {
	if r.Progress != nil && phase != "" {
		r.Progress(phase, done, total)
	}
}

// makePasses adds to one row's passes, side by side where it is certain that all are needed.
func (t *Task[T]) makePasses(ctx context.Context, r Runner) ([]judge.Pass, error) {
	schedule, made := t.Schedule, t.Passes
	if schedule == nil {
		schedule = Exactly(1)
	}
	if t.swapped != "" {
		schedule = inBothOrders(schedule)
	}
	if t.Payload == "" && made == nil {
		return slices.Repeat([]judge.Pass{{Failure: judge.Unrenderable}}, schedule(nil)), nil
	}
	for n := schedule(made); n > 0 && !hopeless(made); n = schedule(made) {
		more, errs := make([]judge.Pass, n), make([]error, n)
		var wg sync.WaitGroup
		for k := range n {
			wg.Go(func() { more[k], errs[k] = t.pass(ctx, r, len(made)+k) })
		}
		wg.Wait()
		if err := cmp.Or(errs...); err != nil {
			return nil, err
		}
		made = slices.Concat(made, more)
	}
	return made, nil
}

// hopeless reports whether another pass would fail as all of these did.
func hopeless(made []judge.Pass) bool {
	return len(made) > 0 && !slices.ContainsFunc(made, func(p judge.Pass) bool {
		return p.Failure != judge.Unreachable && p.Failure != judge.TooLong && p.Failure != judge.Unrenderable
	})
}
