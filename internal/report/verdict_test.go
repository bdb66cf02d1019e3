package report

import (
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

func TestVerdict(t *testing.T) {
	mae := numeric(stats.MAE, 30)
	improved := func(first float64, gained, lost int) func(*run.Run, *run.Label) {
		return func(_ *run.Run, l *run.Label) {
			l.Improvement = &run.Improvement{First: &first, Gained: gained, Lost: lost, McNemarP: stats.McNemar(gained, lost)}
		}
	}
	trainAhead := func(by float64) func(*run.Run, *run.Label) {
		return func(_ *run.Run, l *run.Label) {
			l.Train.Deployable, l.Train.Headline = new(*l.Score.Deployable+by), new(*l.Score.Headline+by)
		}
	}
	words := func(score float64) func(*run.Run, *run.Label) {
		return func(_ *run.Run, l *run.Label) { l.WordCount = &stats.Summary{Deployable: &score} }
	}
	for _, c := range []struct {
		name string
		kind kind
		edit func(*run.Run, *run.Label)
		want []string
	}{
		{"sound", boolean("ok"), func(*run.Run, *run.Label) {}, []string{
			"The judge clearly beats a constant answer", "Balanced accuracy is 0.82 on 60 held-out rows (95% interval", "a vote of 3 calls scores 0.85",
			"scores 0.50, and the judge's whole interval clears that", "!optimistic", "!reused", "!worse than train",
			"no measurable change: the first draft (v0) scores 0.50, and v1 does better on 3 and worse on 1 of 60 rows (p = 0.62)",
		}},
		{"may tie", boolean("ok"), func(_ *run.Run, l *run.Label) { l.Score.ClearsConstant = false }, []string{"may be no better", "does not rule out a tie", "!clearly"}},
		{"no better", boolean("ok"), func(_ *run.Run, l *run.Label) { l.Score.BeatsConstant = false }, []string{"does no better than a constant", "does not beat that"}},
		{"undefined", boolean("ok"), func(_ *run.Run, l *run.Label) { l.Score.Deployable, l.Score.DeployableCI = nil, nil }, []string{"no defined score", "is undefined on 60", "!0.00"}},
		{"words do as well", boolean("ok"), words(0.9), []string{"counting words does as well", "not a language model, scores 0.90: it does as well"}},
		{"words come close", boolean("ok"), words(0.8), []string{"clearly", "inside the judge's interval"}},
		{"words are behind", boolean("ok"), words(0.5), []string{"below the judge's whole interval"}},
		{"helped", boolean("ok"), improved(0.6, 9, 0), []string{"Fitting helped:", "p = 0.004"}},
		{"hurt", boolean("ok"), improved(0.99, 0, 9), []string{"Fitting made it worse"}},
		{"rows rose and the score fell", boolean("ok"), improved(0.99, 9, 0), []string{"opposite ways", "!helped"}},
		{"less error is help", mae, improved(20, 9, 0), []string{"Fitting helped", "lower is better"}},
		{"draft won", boolean("ok"), func(r *run.Run, l *run.Label) { r.BestVersion, l.Improvement = "v0", nil }, []string{"the judge is the first draft", "!Fitting"}},
		{"draft not compared", boolean("ok"), func(_ *run.Run, l *run.Label) { l.Improvement = nil }, []string{"Whether fitting helped is not known"}},
		{"holdout 0.06 worse", boolean("ok"), trainAhead(0.06), []string{"The holdout is worse than train (0.82 against 0.88)"}},
		{"holdout 0.05 worse", boolean("ok"), trainAhead(0.05), []string{"!worse than train"}},
		{"only the vote is worse", boolean("ok"), func(_ *run.Run, l *run.Label) { l.Train.Headline = new(0.99) }, []string{"By the vote, the holdout is worse"}},
		{"6 points of 100 more error", mae, trainAhead(-6), []string{"worse than train"}},
		{"1 point of 100 more error", mae, trainAhead(-1), []string{"!worse than train"}},
		{"less error than train", mae, trainAhead(6), []string{"!worse than train"}},
		{"in-sample", boolean("ok"), func(r *run.Run, _ *run.Label) { r.Config.Rows.Holdout = 0 }, []string{"only on the rows it was fitted on", "in-sample and optimistic", "!held-out"}},
		{"reused", boolean("ok"), func(r *run.Run, _ *run.Label) { r.Final.Reused = 2 }, []string{"Holdout reused 2 times"}},
		{"built-in", boolean("ok"), func(r *run.Run, _ *run.Label) { r.Settings.Model = settings.BuiltinModel }, []string{"is not a language model", "!vote"}},
		{"unanswered", boolean("ok"), func(r *run.Run, l *run.Label) {
			r.Rows[199].Passes = []judge.Pass{{Failure: judge.Refused}}
			l.Score = summarize(l.Scorer, r.Rows[140:], 0)
		}, []string{"on 59 held-out rows", "leaves out 1 row with no answer; with every missing answer taken as wrong it is 0.8"}},
		{"contested", boolean("ok"), func(_ *run.Run, l *run.Label) { l.Balance.Excluded = map[string]int{corpus.Contested: 50} }, []string{"disagree on 50 of 250 rows (20%)"}},
		{"thin classes", choice(options(12)...), func(_ *run.Run, l *run.Label) { l.NotMeasured = []string{"rare"} }, []string{"under 6 rows", "and 8 more", "holdout has no row of them: rare"}},
		{"rank", numeric(stats.Spearman, 30), func(*run.Run, *run.Label) {}, []string{"the mark to beat is 0", "!Always answering"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRun(t, 200, c.kind)
			c.edit(r, &r.Labels[0])
			verdict := Verdict(r.Config)
			contains(t, "the verdict", strings.Join(verdict, "\n"), c.want...)
			contains(t, "the Markdown", shown(rendered(t, markdownOf(t, r))), verdict...)
			contains(t, "the page", shown(pageOf(t, r)), verdict...)
		})
	}
}

func TestJointVerdictLeadsWithTheWeakestLabel(t *testing.T) {
	r := newRun(t, 200, boolean("safe"), boolean("polite"))
	r.Labels[1].Score.BeatsConstant, r.Final.JointMatch = false, new(0.75)
	verdict := Verdict(r.Config)
	contains(t, "the headline", verdict[0], "1 of its 2 labels; on polite it does no better than a constant answer")
	contains(t, "the verdict", strings.Join(verdict, "\n"), "\nsafe: Balanced accuracy is", "\npolite: Balanced accuracy is", "all 2 labels right, is 75%")
	contains(t, "the failure modes", strings.Join(FailureModes(r.Config), "\n"), "polite: misreads dates in polite (20 train rows): It takes a past date")
}

func TestTerminalLinesCannotActOnATerminal(t *testing.T) {
	r := hostileRun(t)
	for _, text := range append(Verdict(r.Config), FailureModes(r.Config)...) {
		contains(t, "a line", text, "!\x1b", "!\u202e", "!\n")
	}
}

func TestFiguresAreNotRoundedIntoAnotherMeaning(t *testing.T) {
	for _, c := range [][2]string{
		{percent(nil), "undefined"},
		{percent(new(0.001)), "under 1%"}, {percent(new(0.999)), "over 99%"}, {change(0.004), "+0.004"}, {pValue(0.049), "p = 0.049"},
		{answer(label.Number(196.0 / 3)), "65.33"}, {answer(label.Number(0.001234)), "0.00123"}, {answer(label.Number(0)), "0"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
