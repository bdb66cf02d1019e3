package fit

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/stats"
)

// The draft gets 3 of the 10 false rows wrong, and 7 of the 30 true ones.
const draft = "break 0 4 8 1 2 3 5 6 7 9"

func TestKeepAndStopRules(t *testing.T) {
	for name, c := range map[string]struct {
		changes []string
		edit    func(*world, *Plan)
		want    string
	}{
		"significant, then all right": {[]string{"fix 1 2 3 5 6 7 9", "fix 0 4 8"}, nil, "baseline significant within_noise → v2 all_correct"},
		"three worse":                 {[]string{"break 10", "break 11", "break 13"}, nil, "baseline worse worse worse → v0 three_worse"},
		"a keep resets the count": {
			[]string{"break 10", "break 11", "fix 1", "break 13", "break 14", "break 15"}, nil,
			"baseline worse worse within_noise worse worse worse → v3 three_worse",
		},
		"ties, audits and unmeasured leave it": {
			[]string{"break 10", "fix 1; break 11", "break 13", "fix 0; break 10 11", "see row 1", "see row 2", "break 14"}, nil,
			"baseline worse tie worse audit_failed no_change worse → v0 three_worse",
		},
		"recall collapses": {
			[]string{"fix 1 2 3 5 6 7 9; break 12 16"}, func(_ *world, l *Plan) { l.MaxIterations = 1 },
			"baseline audit_failed → v0 max_iterations",
		},
		"a trading metric overrules the row count": {
			[]string{"fix 0 4; break 10 11"},
			func(_ *world, l *Plan) { l.MaxIterations, l.Targets[0].Scorer.Metric = 1, stats.F1Minority },
			"baseline within_noise → v1 max_iterations",
		},
		"precision floor": {
			[]string{"fix 0 4 8; break 10 11 13 14"}, func(_ *world, l *Plan) {
				l.MaxIterations = 1
				l.Targets[0].Scorer = stats.Scorer{Metric: stats.FBetaMinority, Beta: 2, Minority: label.Bool(false), CostlyClass: label.Bool(false), PrecisionFloor: 0.5}
			},
			"baseline audit_failed → v0 max_iterations",
		},
		"failing on hard rows never wins": {
			[]string{"fix 1; mute 0 4 8"}, func(_ *world, l *Plan) { l.MaxIterations = 1 },
			"baseline audit_failed → v0 max_iterations",
		},
		"over a fifth unanswered": {[]string{"mute 0 4 8 1 2 3 5 6 7"}, nil, "baseline no_change no_change no_change → v0 three_unmeasured"},
		"a repeat is refused":     {[]string{"break 10", "Break 10!", "fix 0 4 8 1 2 3 5 6 7 9"}, nil, "baseline worse significant → v2 all_correct"},
		"label ceiling":           {nil, func(w *world, _ *Plan) { w.suspect = true }, "baseline → v0 label_ceiling"},
		"budget":                  {[]string{"fix 1"}, func(w *world, l *Plan) { w.budget, l.Passes = 85, 1 }, "baseline → v0 budget"},
	} {
		w := &world{drafts: []string{draft}, changes: c.changes}
		l, train := w.exhaustivePlan()
		if c.edit != nil {
			c.edit(w, l)
		}
		if got := path(w.fit(t, l, train)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestRefusedChangeIsExplainedButNotRecorded(t *testing.T) {
	w := &world{drafts: []string{draft}, changes: []string{"like a b c d e f g h", "so a b c d e f g h"}}
	l, train := w.exhaustivePlan()
	l.MaxIterations = 1
	it := w.fit(t, l, train).Attempts[1]
	switch {
	case it.Decision != NoChange:
		t.Errorf("the decision is %s", it.Decision)
	case strings.Contains(it.Why+it.Change, "a b c"):
		t.Errorf("the record quotes the row: %s %s", it.Why, it.Change)
	case !strings.Contains(w.briefs[1].Refusal, "copies"):
		t.Errorf("the writer was told %q", w.briefs[1].Refusal)
	}
}

func TestBrokenDraftIsRedraftedOnce(t *testing.T) {
	const constant = "break 0 4 8 12 16 20 24 28 32 36"
	w := &world{drafts: []string{constant, "fix 1"}}
	l, train := w.exhaustivePlan()
	if o := w.fit(t, l, train); path(o) != "outdone baseline → v0 all_correct" || o.Warnings != nil {
		t.Errorf("got %s, %q", path(o), o.Warnings)
	}
	w = &world{drafts: []string{constant}}
	l, train = w.exhaustivePlan()
	if o := w.fit(t, l, train); w.redrafts != 1 || len(o.Warnings) != 1 || !strings.Contains(o.Warnings[0], "answered true on every row") {
		t.Errorf("%d redrafts, and %q", w.redrafts, o.Warnings)
	}
	w = &world{drafts: []string{"mute 0 1 2 3 4 5 6 7 8"}}
	l, train = w.exhaustivePlan()
	if _, err := Fit(t.Context(), *l, w.models(), train, func(*Attempt) {}); err == nil || !strings.Contains(err.Error(), "9 refused") {
		t.Errorf("got %v", err)
	}
}

func TestJointChangeThatHurtsAnotherLabelMoreIsRefused(t *testing.T) {
	w := &world{drafts: []string{"break first 1 2 3 5"}, changes: []string{"fix first 1 2; break second 6 7 9", "fix first 1 2; break second 6"}}
	l, train := w.exhaustivePlan("first", "second")
	l.MaxIterations = 2
	o := w.fit(t, l, train)
	refused := o.Attempts[1]
	if path(o) != "baseline hurts_another_label within_noise → v2 max_iterations" || refused.Comparisons[0].Difference <= 0 || refused.Comparisons[1].Difference >= 0 {
		t.Errorf("got %s: %+v", path(o), refused)
	}
}

func TestCandidatesKeepOnlyTheBest(t *testing.T) {
	w := &world{drafts: []string{draft}, changes: []string{"fix 1", "fix 0 4"}}
	l, train := w.exhaustivePlan()
	l.MaxIterations, l.Candidates = 1, 3
	o := w.fit(t, l, train)
	if a, b := o.Attempts[1], o.Attempts[2]; len(o.Attempts) != 3 || a.Bucket == b.Bucket || (a.Basis == Outdone) == (b.Basis == Outdone) || !strings.Contains(o.Best.Prompt.System, "fix 0 4") {
		t.Errorf("got %+v", o.Attempts)
	}
}

func TestGainsOutsideTheBucketAreLuck(t *testing.T) {
	// The largest bucket is the true rows.
	for change, luck := range map[string]bool{"fix 1 2": false, "fix 0 4": true} {
		w := &world{drafts: []string{draft}, changes: []string{change}}
		l, train := w.exhaustivePlan()
		if it := w.fit(t, l, train).Attempts[1]; it.Decision != Kept || it.LikelyLuck != luck {
			t.Errorf("%s: got %+v", change, it)
		}
	}
}

func TestFlippingChangeIsNeverSignificant(t *testing.T) {
	w := &world{drafts: []string{draft}, changes: []string{"fix 1 2 3 5 6 7 9"}}
	w.noise = func(system string, row, pass int) bool {
		return strings.Contains(system, "fix") && row < 4 && pass == 1
	}
	l, train := w.exhaustivePlan()
	l.MaxIterations = 1
	if it := w.fit(t, l, train).Attempts[1]; it.Basis != WithinNoise || it.Comparisons[0].P >= 0.05 {
		t.Errorf("got %+v", it)
	}
}

func TestThePathDoesNotDependOnConcurrency(t *testing.T) {
	for seed := range uint64(8) {
		r := rand.New(rand.NewPCG(seed, 0))
		changes := make([]string, 10)
		for i := range changes {
			changes[i] = fmt.Sprintf("fix %d %d %d; break %d; mute %d", r.IntN(10), r.IntN(10), r.IntN(10), r.IntN(80), r.IntN(400))
		}
		noise := func(system string, row, pass int) bool {
			h := fnv.New32a()
			fmt.Fprint(h, row, pass, system)
			return h.Sum32()%23 == 0
		}
		var want string
		for _, width := range []int{1, 4, 64} {
			w := &world{rows: 80, drafts: []string{draft}, changes: changes, noise: noise}
			l, train := w.exhaustivePlan()
			w.width, l.Exhaustive = width, seed%2 == 0
			got := path(w.fit(t, l, train)) + fmt.Sprint(w.briefs[len(w.briefs)-1].Attempts)
			if width == 1 {
				want = got
			} else if got != want {
				t.Errorf("seed %d, width %d:\n got %s\nwant %s", seed, width, got, want)
			}
		}
	}
}
