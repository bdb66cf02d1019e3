package stats

import (
	"slices"

	"github.com/judgefit/judgefit/internal/label"
)

// Vote returns the commonest answer, or the median of numbers, and whether the answers
// differ. Zero passes are ignored. A tie goes to the earliest pass, because any other
// tie-break (truth, class frequency, confidence) would bias the score.
func Vote(passes []label.Value) (v label.Value, flipped bool) {
	v, _ = commonest(passes)
	flipped = slices.ContainsFunc(passes, func(p label.Value) bool { return !p.IsZero() && p != v })
	if flipped && v.Type() == label.Numeric {
		v = label.Number(median(numbers(passes)))
	}
	return v, flipped
}

// PassesNeeded is the fewest further passes, of runs in all, that could settle the vote.
// It is 0 when the rest could not change it.
func PassesNeeded(passes []label.Value, runs int) int {
	_, votes := commonest(passes)
	return max(min(runs/2+1-votes, runs-len(passes)), 0)
}

func commonest(passes []label.Value) (winner label.Value, most int) {
	votes := map[label.Value]int{}
	for _, p := range passes {
		votes[p]++
	}
	for _, p := range passes {
		if !p.IsZero() && votes[p] > most {
			winner, most = p, votes[p]
		}
	}
	return winner, most
}
