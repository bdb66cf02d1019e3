package fit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	_ "github.com/judgefit/judgefit/internal/seeded"
)

func TestTheClimbKeepsOnlyWhatUnreadRowsProve(t *testing.T) {
	for name, c := range map[string]struct {
		world *world
		want  string
		// calls counts the judge's: 40 for the stand-ins, then those that the edits take.
		calls int
	}{
		"a rule that carries over": {&world{drafts: []string{draft}, changes: []string{"fix 0 4 8 1 2 3 5 6 7 9"}}, "baseline within_noise → v1 all_correct", 60},
		"a rule for a few rows":    {&world{drafts: []string{draft}, changes: []string{"fix 0"}}, "baseline unproven no_change → v0 no_edit_proved", 45},
		"a rule that breaks rows": {
			&world{drafts: []string{draft}, changes: []string{"fix 0 4 8 1 2 3 5 6 7 9; break 10 11 13 14 15 17"}}, "baseline audit_failed no_change → v0 no_edit_proved", 60,
		},
		"two halves that bear each other out": {
			&world{drafts: []string{draft}, changes: slices.Repeat([]string{"fix 0 4 8 1 2 3 5 6 7 9; break 10 11"}, 2)}, "baseline unproven significant → v2 too_few_errors", 80,
		},
		"a writer that memorises":   {&world{drafts: []string{draft}, memorises: true}, "baseline unproven unproven → v0 no_edit_proved", 50},
		"too few errors to prove":   {&world{drafts: []string{"break 1 2 3 4 5 6"}, changes: []string{"fix 1 2 3 4 5 6"}}, "baseline → v0 too_few_errors", 40},
		"the limit comes mid-climb": {&world{drafts: []string{draft}, changes: []string{"fix 0 4 8 1 2 3 5 6 7 9"}, budget: 42}, "baseline → v0 budget", 0},
	} {
		plan, train := c.world.plan()
		plan.NoPlain = true
		result := c.world.fit(t, plan, train)
		if got := path(result); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
		if c.calls > 0 && c.world.calls != c.calls {
			t.Errorf("%s: %d calls, want %d", name, c.world.calls, c.calls)
		}
		if result.DescribesBest != (result.Best.Name == "v0") {
			t.Errorf("%s: the unseen verdicts are said to describe %s: %t", name, result.Best.Name, result.DescribesBest)
		}
	}
}

func TestAMemorisingWriterGainsNothing(t *testing.T) {
	w := &world{drafts: []string{draft}, memorises: true}
	plan, train := w.plan()
	plan.NoPlain = true
	result := w.fit(t, plan, train)
	if wrong := len(plan.errors(result.Unseen, 0)); wrong != 10 {
		t.Errorf("%d unseen verdicts are wrong, want the draft's 10", wrong)
	}
	if result.Remaining[0].Errors != 10 {
		t.Errorf("%d errors were read for the report, want 10", result.Remaining[0].Errors)
	}
	sent := map[string]bool{}
	for _, brief := range w.briefs {
		if len(brief.Criteria.Rules) > 0 {
			t.Errorf("the writer was shown a rubric that other rows shaped: %q", brief.Criteria.Rules)
		}
		for _, mistake := range brief.Failing {
			if sent[mistake.ID] {
				t.Errorf("the writer was sent at row %s twice", mistake.ID)
			}
			sent[mistake.ID] = true
		}
	}
}

func TestThePlainQuestionShipsWhenTheDraftIsMeasurablyWorse(t *testing.T) {
	for text, want := range map[string]bool{"break 1": false, "break 0 4 8 12 16 20 1 2 3 5 6 7 9 10 11 13": true} {
		w := &world{drafts: []string{text}}
		plan, train := w.plan()
		result := w.fit(t, plan, train)
		if plain := result.Best.Prompt.Rubric.Criteria[0].Rules == nil; result.ShipsPlain != want || plain != want {
			t.Errorf("%s: the plain question ships: %t, and is said to: %t", text, plain, result.ShipsPlain)
		}
		if result.AgainstPlain[0].Gain >= 0 && want {
			t.Errorf("%s: the draft is said to gain %v", text, result.AgainstPlain[0].Gain)
		}
	}
}

// A stand-in that is revised for more labels has still read none of its rows.
func TestARefitsStandInsNeverLearnTheirRows(t *testing.T) {
	w := &world{rows: 60, drafts: []string{"fix"}, memorises: true}
	plan, train := w.plan()
	first := w.fit(t, plan, train[:30])
	pending := measure.Pending(first.Best.Prompt, train[30:])
	for _, v := range first.Unseen {
		v.Passes = nil
		pending = append(pending, v)
	}
	plan.Earlier = &Earlier{Prompt: first.Best.Prompt, Pending: pending, Described: true, Revise: true}
	second := w.fit(t, plan, train)
	if !strings.Contains(second.Best.Prompt.System, first.Best.Prompt.Rubric.Criteria[0].Rules[1]) {
		t.Error("the refit did not start from the earlier rubric")
	}
	for _, v := range second.Unseen {
		if slices.Contains(strings.Fields(strings.Join(v.Prompt.Rubric.Criteria[0].Rules, " ")), v.Row.ID) {
			t.Errorf("row %s is judged by a stand-in that has read it", v.Row.ID)
		}
	}
}

func TestNoStandInGetsItsRowsOrTheirGroups(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := make([]corpus.Row, rapid.IntRange(2, 60).Draw(t, "rows"))
		groups := map[string]bool{}
		for n := range rows {
			rows[n] = corpus.Row{ID: fmt.Sprint(n), Group: fmt.Sprint("g", rapid.IntRange(0, 20).Draw(t, "group")), Truth: []corpus.Truth{{Value: label.Bool(rapid.Bool().Draw(t, "truth"))}}}
			groups[rows[n].Group] = true
		}
		pending, err := StandIns(rows, nil, func(rest corpus.Train, _ *judge.Prompt) (*judge.Prompt, error) {
			prompt := &judge.Prompt{}
			for _, row := range rest {
				prompt.Rubric.Notes = append(prompt.Rubric.Notes, row.Group)
			}
			return prompt, nil
		})
		if (err != nil) != (len(groups) == 1) {
			t.Fatalf("with %d groups, got %v", len(groups), err)
		}
		for n, v := range pending {
			if v.Row.ID != rows[n].ID || slices.Contains(v.Prompt.Rubric.Notes, v.Row.Group) {
				t.Fatalf("row %d has the verdict of row %s, from a judge that got %q", n, v.Row.ID, v.Prompt.Rubric.Notes)
			}
		}
	})
}
