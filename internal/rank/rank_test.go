package rank

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
)

func sections(input, output string) []string { return []string{input, output} }

func candidate(input string, confidence int, answers ...string) Candidate {
	c := Candidate{Texts: sections(input, "ok")}
	for _, answer := range answers {
		c.Passes = append(c.Passes, judge.Pass{Labels: []label.Value{label.Choice(answer)}, Confidence: &confidence})
	}
	return c
}

func counts(common, rare, rarest int) []Label {
	return []Label{{Counts: map[label.Value]int{label.Choice("common"): common, label.Choice("rare"): rare, label.Choice("rarest"): rarest}}}
}

func TestOrder(t *testing.T) {
	candidates := []Candidate{
		candidate("a", 99, "common"), candidate("b", 60, "common"), candidate("c", 95, "common", "rare", "common"),
		candidate("d", 70, "rare"), candidate("e", 90, "rare"), candidate("f", 50, "rarest"),
		candidate("E!", 85, "rare"), candidate("known", 99, "rarest"),
	}
	picks, duplicates := Best(10, candidates, counts(90, 9, 2), [][]string{sections("known", "ok")})
	want := []Pick{{5, Rare}, {4, Rare}, {3, Rare}, {2, Disputed}, {1, Unsure}, {0, Filler}}
	if !slices.Equal(picks, want) || duplicates != 2 {
		t.Errorf("got %v, and %d duplicates", picks, duplicates)
	}
	if picks, _ := Best(2, candidates, counts(30, 30, 30), nil); !slices.Equal(picks, []Pick{{2, Disputed}, {5, Unsure}}) {
		t.Errorf("with no rare class, got %v", picks)
	}
}

func TestARareClassIsWantedUntilItHasAnEvenShare(t *testing.T) {
	var candidates []Candidate
	for i := range 20 {
		candidates = append(candidates, candidate(fmt.Sprint(i), 90, "rarest"))
	}
	picks, _ := Best(20, candidates, counts(16, 12, 2), nil)
	if first := slices.IndexFunc(picks, func(p Pick) bool { return p.Reason != Rare }); first != 8 {
		t.Errorf("%d picks for a class that is 8 short of an even share", first)
	}
}

func TestNearDuplicates(t *testing.T) {
	var long strings.Builder
	for i := range 200 {
		fmt.Fprintf(&long, "rule%d ", i)
	}
	const ask = "my parcel has not come and it was due last week, order "
	for _, c := range []struct {
		a, b []string
		want bool
	}{
		{sections(ask+"123", "Sorry."), sections(strings.ToUpper(ask)+" 456!", "sorry"), true},
		{sections("我的包裹上周就应该到了但是还没有到", "好"), sections("我的包裹上周就应该到了但是还没到呢", "好"), true},
		{sections("my card is lost", "ok"), sections("my card is stolen", "ok"), false},
		{sections("👍", "ok"), sections("👎", "ok"), false},
		{sections(long.String(), "yes"), sections(long.String(), "no"), false},
		{sections(long.String()+ask, "ok"), sections(long.String()+"how do I close an account", "ok"), false},
	} {
		if got := (texts{newText(c.a)}).holdsNear(newText(c.b)); got != c.want {
			t.Errorf("near is %t for\n%s\n%s", got, c.a, c.b)
		}
	}
}
