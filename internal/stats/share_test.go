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
	switch {
	case a.Rows != 56:
		t.Errorf("%d rows are counted, want 56", a.Rows)
	case a.Of != 70:
		t.Errorf("the share is of %d rows, want 70", a.Of)
	case math.Abs(d-0.2) > 1e-9:
		t.Errorf("the difference is %v, want 0.2", d)
	case math.Abs(limits[0]-0.0428) > 1e-4:
		t.Errorf("the lower limit is %v, want 0.0428", limits[0])
	case math.Abs(limits[1]-0.3422) > 1e-4:
		t.Errorf("the upper limit is %v, want 0.3422", limits[1])
	}
	if none := share(0, 0); none.Share != nil || none.CI != nil {
		t.Errorf("no rows have a share: %+v", none)
	}
}
