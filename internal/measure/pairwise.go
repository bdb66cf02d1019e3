package measure

import (
	"context"
	"slices"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
)

// A pairwise judge is measured in both orders. Every second pass on a labelled row shows the
// two outputs in each other's place, and its answer is turned back to the row's own order.

// Calls is how many calls that many passes on a labelled row take.
func Calls(framing label.Framing, passes int) int {
	if framing == label.Pairwise {
		return passes + passes%2
	}
	return passes
}

// swappedPayload renders a row in the other order. It is empty for any other kind of judge.
func swappedPayload(v Verdict) string {
	if v.Prompt.Framing != label.Pairwise {
		return ""
	}
	payload, _ := v.Prompt.Render(v.Row.Content.Swapped(v.Prompt.Labels[0].Pair.Columns))
	return payload
}

// inBothOrders rounds a schedule up to as many passes in one order as in the other.
func inBothOrders(schedule Schedule) Schedule {
	return func(made []judge.Pass) int {
		return Calls(label.Pairwise, len(made)+max(0, schedule(made))) - len(made)
	}
}

// pass makes the n-th pass of a task.
func (t *Task[T]) pass(ctx context.Context, r Runner, n int) (judge.Pass, error) {
	if t.swapped == "" || n%2 == 0 {
		return r.Model.Judge(ctx, t.Prompt, t.Payload, r.Series.pass(n))
	}
	pass, err := r.Model.Judge(ctx, t.Prompt, t.swapped, r.Series.pass(n))
	pass.Swapped = true
	pass.Labels = slices.Clone(pass.Labels)
	for i, answer := range pass.Labels {
		pass.Labels[i] = t.Prompt.Labels[i].Pair.Mirror(answer)
	}
	return pass, err
}

// otherOrder is the verdict of the swapped passes alone, or v itself where it has none.
func (v Verdict) otherOrder() Verdict {
	if v.inBothOrders() {
		v.Passes = slices.DeleteFunc(slices.Clone(v.Passes), func(p judge.Pass) bool { return !p.Swapped })
	}
	return v
}

func (v Verdict) inBothOrders() bool { return len(v.Passes) > 1 && v.Passes[1].Swapped }
