package phrase

import (
	"strings"
	"testing"
)

func TestWording(t *testing.T) {
	counts := map[string]int{"refused": 6, "cut_off": 1, "pending": 0, "empty": 6}
	for _, c := range [][2]string{
		{Count(1, "row"), "1 row"}, {Count(0, "row"), "0 rows"}, {Count(1200, "pass"), "1,200 passes"},
		{Score(nil), "undefined"}, {Interval(nil), "undefined"}, {Decimal(-0.001), "0.00"}, {Interval(&[2]float64{-0.1, 1}), "-0.10 to 1.00"},
		{Causes(counts), "1 cut off, 6 empty, 6 refused"}, {Tally(counts), "1 cut_off, 6 empty, 6 refused"},
		{strings.Join(ByCount(counts), " "), "empty refused cut_off pending"},
		{Sentence(" "), ""}, {Sentence("it failed"), "It failed."}, {Sentence("is it?"), "Is it?"}, {Sentence("is_spam has one class."), "is_spam has one class."},
		{Shell("fit", "a b", "", "it's", "n/a=", "=ls", "$HOME"), `fit 'a b' '' 'it'\''s' n/a= '=ls' '$HOME'`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
