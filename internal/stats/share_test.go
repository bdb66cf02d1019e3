package stats

import (
	"math"
	"testing"
)

// The figures are Newcombe's (1998) first example, with the continuity correction: 56 of 70 against 48 of 80.
func TestDifferenceOfTwoShares(t *testing.T) {
	share := func(rows, of int) Share {
		trials := make([]Trial, of)
		for i := range rows {
			trials[i].Happened = true
		}
		return ShareOf(trials)
	}
	a, b := share(56, 70), share(48, 80)
	d, limits := Difference(*a.Share, *a.CI, *b.Share, *b.CI)
	if a.Rows != 56 || a.Of != 70 || math.Abs(d-0.2) > 1e-9 || math.Abs(limits[0]-0.0428) > 1e-4 || math.Abs(limits[1]-0.3422) > 1e-4 {
		t.Errorf("%+v: %v, %v", a, d, limits)
	}
	if none := share(0, 0); none.Share != nil || none.CI != nil {
		t.Errorf("no rows have a share: %+v", none)
	}
}
