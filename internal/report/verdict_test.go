package report

import (
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

// paired compares a baseline with a judge that scores 0.85, on 200 rows.
func paired(baseline, halfWidth float64) *stats.Paired {
	difference := 0.85 - baseline
	return &stats.Paired{
		Metric: stats.BalancedAccuracy, Rows: 200, Before: baseline, After: 0.85,
		Difference: difference, Interval: [2]float64{difference - halfWidth, difference + halfWidth},
	}
}

func TestHeadlineIsInTheLabelsTerms(t *testing.T) {
	passFail, assessed := boolean("ok"), choice("refund", "praise")
	passFail.schema.TrueIsPass = true
	for want, k := range map[string]kind{
		"Catches 86 of 100 rows where ok is false, with 15 false alarms in the other 100. About $2.04 for 1,000 rows.": boolean("ok"),
		"Catches 86 of 100 failing rows, with 15 false alarms in 100 passing ones.":                                    passFail,
		"Catches 86 of 100 rows where intent is praise":                                                                assessed,
		"Gives the reviewers' answer on 171 of 200 rows.":                                                              choice(options(5)...),
		"options that reviewers chose, and gets 171 of 200 rows exactly right.":                                        multi(options(5)...),
		"on average on a scale of 0 to 100, and comes within 10 of the reviewers on 171 of 200 rows.":                  numeric(stats.MAE, 4),
		"Orders rows with a rank correlation of 0.9":                                                                   numeric(stats.Spearman, 30),
	} {
		got := Verdict(newRun(t, 200, k).Config)[0]
		contains(t, got, got, want)
	}
}

func TestVerdict(t *testing.T) {
	ok := boolean("ok")
	for _, c := range []struct {
		name string
		kind kind
		edit func(*run.Run, *run.Label)
		want []string
	}{
		{"sound", ok, func(*run.Run, *run.Label) {}, []string{
			"on 200 unseen rows (95% interval", "scores 0.50.", "Use it if you can accept", "catching 7", "!optimistic", "!reused", "!flatters",
		}},
		{"the holdout leads", ok, func(r *run.Run, l *run.Label) { r.UnseenDescribesJudge, l.Unseen = false, nil }, []string{"0.82 on 60 held-out rows", "more labels would narrow"}},
		{"wide", ok, func(_ *run.Run, l *run.Label) { l.Unseen.DeployableCI[0] = 0.55 }, []string{"too early to rely on it: it could be as poor as catching", "!Use it"}},
		{"may tie", ok, func(_ *run.Run, l *run.Label) { l.Unseen.ClearsConstant = false }, []string{"may be no better", "inside that interval", "!Use it"}},
		{"no better", ok, func(_ *run.Run, l *run.Label) { l.Unseen.BeatsConstant = false }, []string{"Do not use it", "does not beat that"}},
		{"undefined", ok, func(_ *run.Run, l *run.Label) { l.Unseen, l.Score.Deployable, l.Score.DeployableCI = nil, nil, nil }, []string{"it has no score", "is undefined on 60", "!0.00"}},
		{"two rows of a class", ok, func(_ *run.Run, l *run.Label) { l.Unseen.Classes[0].Support = 2 }, []string{"too early to rely on", "!Use it", "!clearly"}},
		{"beats the plain question", ok, func(_ *run.Run, l *run.Label) { l.AgainstPlain = paired(0.65, 0.1) }, []string{
			"It beats the plain question: 0.85 against 0.65 on the same 200 rows (+0.20, 95% interval +0.10 to +0.30).",
		}},
		{"cannot tell", ok, func(_ *run.Run, l *run.Label) { l.AgainstPlain = paired(0.83, 0.06) }, []string{
			"not shown to beat the plain question", "could be 0.04 worse. About 1,900 such rows would settle it.", "!as good", "!as well",
		}},
		{"ships plain", ok, func(r *run.Run, l *run.Label) { r.ShipsPlain, l.AgainstPlain = true, paired(0.97, 0.1) }, []string{"The judge is the plain question", "rubric is worse"}},
		{"behind the app", ok, func(_ *run.Run, l *run.Label) { l.AgainstApp = paired(0.97, 0.1) }, []string{"It is worse than the app's own label", "Keep the app's own label"}},
		{"behind the previous judge", ok, func(_ *run.Run, l *run.Label) { l.AgainstPrevious = paired(0.97, 0.1) }, []string{"Keep the previous judge"}},
		{"words score no lower", ok, func(_ *run.Run, l *run.Label) { l.AgainstWordCount = paired(0.9, 0.1) }, []string{"a word counter", "gives the label away"}},
		{"words are behind", ok, func(_ *run.Run, l *run.Label) { l.AgainstWordCount = paired(0.5, 0.1) }, []string{"!word counter", "Use it"}},
		{"an old folder's baselines", ok, func(_ *run.Run, l *run.Label) {
			l.Unseen, l.WordCount, l.Improvement = nil, &stats.Summary{Deployable: new(0.9)}, &run.Improvement{First: new(0.5)}
		}, []string{"Its first draft scores 0.50.", "no language model scores 0.90.", "gives the label away"}},
		{"train flatters", ok, func(_ *run.Run, l *run.Label) { l.Train = &stats.Summary{Deployable: new(0.99)} }, []string{"it scores 0.99, which flatters it"}},
		{"in-sample", ok, func(r *run.Run, l *run.Label) {
			r.ScoreBasis, r.Config.Rows.Holdout, l.Unseen = run.OnTrainRows, 0, nil
		}, []string{
			"60 rows that it was fitted on", "in-sample, and so optimistic", "Do not rely on this score", "!held-out",
		}},
		{"reused", ok, func(r *run.Run, _ *run.Label) { r.Final.Reused = 2 }, []string{"Holdout reused 2 times"}},
		{"built-in", ok, func(r *run.Run, _ *run.Label) { r.Settings.Model = settings.BuiltinModel }, []string{"is not a language model", "fit again with --model"}},
		{"unanswered", ok, func(r *run.Run, l *run.Label) {
			r.Rows[199].Passes = []judge.Pass{{Failure: judge.Refused}}
			l.Unseen = new(l.Scorer.SummarizePooled(observe(r.Rows, 0, 1), 140))
		}, []string{"on 199 unseen rows", "leaves out 1 row with no answer. With every missing answer taken as wrong it is 0.8"}},
		{"contested", ok, func(_ *run.Run, l *run.Label) { l.Balance.Excluded = map[string]int{corpus.Contested: 50} }, []string{"disagree on 50 of 250 rows (20%)"}},
		{"thin classes", choice(options(12)...), func(_ *run.Run, l *run.Label) { l.Unseen, l.NotMeasured = nil, []string{"rare"} }, []string{"under 6 rows", "and 8 more", "holdout has no row of them: rare"}},
		{"a number", numeric(stats.MAE, 30), func(*run.Run, *run.Label) {}, []string{"lower is better", "correlation with the reviewers is 0.9"}},
		{"rank", numeric(stats.Spearman, 30), func(*run.Run, *run.Label) {}, []string{"The mark to beat is 0", "!Always answering"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRun(t, 200, c.kind)
			c.edit(r, &r.Labels[0])
			verdict := Verdict(r.Config)
			contains(t, strings.Join(verdict, "\n"), strings.Join(verdict, "\n"), c.want...)
			contains(t, "the Markdown", shown(rendered(t, markdownOf(t, r))), verdict...)
			contains(t, "the page", shown(pageOf(t, r)), verdict...)
		})
	}
}

func TestTheWeakestLabelDecidesForAJointJudge(t *testing.T) {
	r := newRun(t, 200, boolean("safe"), boolean("polite"))
	r.Labels[1].Unseen.BeatsConstant, r.Final.JointMatch = false, new(0.75)
	verdict := Verdict(r.Config)
	contains(t, "the headline", verdict[0], "Gets every label right on 75% of rows.")
	contains(t, "the advice", verdict[len(verdict)-1], "Its weakest label is polite. Do not use it")
	contains(t, "the verdict", strings.Join(verdict, "\n"), "\nsafe: Catches", "\npolite: Balanced accuracy is")
	contains(t, "the failure modes", strings.Join(FailureModes(r.Config), "\n"), "polite: misreads dates in polite (20 rows): It takes a past date")
}

func TestErrorsAreCountedWhereNoCauseWasRead(t *testing.T) {
	for _, k := range []kind{boolean("ok"), choice(options(20)...), multi(options(5)...), numeric(stats.MAE, 4)} {
		r := newRun(t, 200, k)
		r.Labels[0].FailureModes = nil
		contains(t, string(k.schema.Type), strings.Join(FailureModes(r.Config), "\n"), "the reviewers on 29 of 200 unseen rows")
	}
}

func TestAColumnGoesByItsName(t *testing.T) {
	r := newRun(t, 200, boolean("ok"))
	r.Judge.Evidence.Selectors = append(r.Judge.Evidence.Selectors, evidence.Selector{Name: "reference", Fields: []string{"gold answer"}})
	r.Prompts["v1"] += "{{meta.metadata.judgefit_column_2}}\n"
	contains(t, "the Markdown", markdownOf(t, r), "{{gold answer}}", "!judgefit_column")
	contains(t, "the page", pageOf(t, r), "{{gold answer}}", "!judgefit_column")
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
