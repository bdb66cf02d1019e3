package stats

import (
	"github.com/judgefit/judgefit/internal/label"
)

// Vote returns the commonest answer, or the median of numbers, and whether the answers
// differ. Zero passes are ignored. A tie goes to the earliest pass, because any other
// tie-break (truth, class frequency, confidence) would bias the score.
func Vote(passes []label.Value) (v label.Value, flipped bool) {
	votes := map[label.Value]int{}
	for _, p := range passes {
		if !p.IsZero() {
			votes[p]++
		}
	}
	for _, p := range passes {
		if votes[p] > votes[v] {
			v = p
		}
	}
	flipped = len(votes) > 1
	if flipped && v.Type() == label.Numeric {
		v = label.Number(median(numbers(passes)))
	}
	return v, flipped
}
