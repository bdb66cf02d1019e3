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

// Decided reports whether the rest of runs passes could not change the vote.
func Decided(passes []label.Value, runs int) bool {
	_, votes := commonest(passes)
	return 2*votes > runs || len(passes) >= runs
}

func commonest(passes []label.Value) (winner label.Value, most int) {
	for i, candidate := range passes {
		votes := 0
		for _, p := range passes[i:] {
			if p == candidate && !p.IsZero() {
				votes++
			}
		}
		if votes > most {
			winner, most = candidate, votes
		}
	}
	return winner, most
}
