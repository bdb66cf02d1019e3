package app

import (
	"cmp"
	"context"
	"iter"

	"github.com/judgefit/judgefit/internal/judge"
)

const (
	// mostHeldBytes bounds the rows that wait behind a slow one. It is over a minute of
	// short rows at 64 calls of 100 ms.
	mostHeldBytes = 48 << 20
	// heldOverhead stands for a waiting row's verdict and bookkeeping.
	heldOverhead = 1 << 10
)

// pipeline works on items side by side, and hands them on in their order. Items that are
// done wait outside the window, so a slow one holds up no call but its own.
type pipeline[T any] struct {
	// window is how many items may be worked on just now.
	window func() int
	// size is about the bytes that an item holds.
	size func(*T) int
	// work is called concurrently. emit is not.
	work, emit func(*T) error
}

// run stops at the first error, but lets the work in flight end: it is paid for.
func (p pipeline[T]) run(items iter.Seq2[T, error]) (err error) {
	type slot struct {
		item  T
		bytes int
		done  bool
		err   error
	}
	var queue []*slot
	ended, flying, held := make(chan *slot), 0, 0
	settle := func() {
		s := <-ended
		s.done, flying, err = true, flying-1, cmp.Or(err, s.err)
		for err == nil && len(queue) > 0 && queue[0].done {
			err, held = p.emit(&queue[0].item), held-queue[0].bytes
			queue[0], queue = nil, queue[1:]
		}
	}
	for item, readErr := range items {
		for err = readErr; err == nil && flying > 0 && (flying >= p.window() || held > mostHeldBytes); {
			settle()
		}
		if err != nil {
			break
		}
		s := &slot{item: item}
		s.bytes = heldOverhead + p.size(&s.item)
		queue, flying, held = append(queue, s), flying+1, held+s.bytes
		go func() {
			s.err = p.work(&s.item)
			ended <- s
		}()
	}
	for flying > 0 {
		settle()
	}
	return err
}

// asking is one pass that is to be made, on behalf of an item.
type asking[T any] struct {
	item T
	// payload is empty where there is nothing to judge, and pass then has the cause.
	payload string
	number  int
	pass    judge.Pass
}

// judgeInOrder makes that many passes side by side, and hands them to emit in order.
func judgeInOrder[T any](ctx context.Context, u *use, phase string, total int, all iter.Seq2[asking[T], error], size func(T) int, emit func(*asking[T]) error) error {
	done := 0
	u.progress(u.crew, phase, done, total)
	return pipeline[asking[T]]{
		// Calls must be waiting for the model's slots, or their number cannot grow.
		window: func() int { return 2 * u.crew.width() },
		size:   func(a *asking[T]) int { return len(a.payload) + size(a.item) },
		work: func(a *asking[T]) (err error) {
			if a.payload != "" {
				a.pass, err = u.crew.judge.Judge(ctx, u.prompt, a.payload, a.number)
			}
			return err
		},
		emit: func(a *asking[T]) error {
			done++
			u.progress(u.crew, phase, done, total)
			return emit(a)
		},
	}.run(all)
}
