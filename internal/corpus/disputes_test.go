package corpus

import (
	"testing"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

func rate(row *trace.Row, stage label.Stage, rater string, v label.Value, reason string) {
	row.Ratings["ok"] = append(row.Ratings["ok"], label.Rating{Rater: rater, Value: v, Reason: reason, Stage: stage})
}

func TestMajorityCountsOnlyWhenAskedFor(t *testing.T) {
	ds := dataset(topic)
	add(ds, 1, refund, login, refund).Ratings["topic"][1].Reason = "the outvoted reason"
	add(ds, 1, refund, login)
	add(ds, 1, refund, refund, login, other)
	add(ds, 1, login, login)
	equal(t, "by default", build(t, ds, Options{}).Truths(0), []label.Value{login})

	c := build(t, ds, Options{Disputed: Majority})
	equal(t, "by majority", c.Truths(0), []label.Value{refund, login})
	equal(t, "the majority's truth", c.Rows[0].Truth[0], Truth{Value: refund, Raters: []string{"r0", "r2"}, Opinions: []label.Value{refund, login, refund}})
	equal(t, "rows with no majority", c.Excluded[Contested], 2)
	equal(t, "history", c.Balances[0].History(), []string{"The majority's answer is the label of 1 disputed row."})

	numbers := dataset(stars)
	add(numbers, 1, label.Number(1), label.Number(1), label.Number(4))
	equal(t, "numbers", build(t, numbers, Options{Disputed: Majority}).Truths(0), []label.Value{label.Number(2)})
}

func TestASecondLook(t *testing.T) {
	ds := dataset(boolean)
	add(ds, 1, yes, yes, no)
	add(ds, 3, yes)
	add(ds, 1, no, no)
	alpha := Survey(ds, boolean, Options{}).Alpha

	rate(&ds.Rows[0], label.Settlement, "ana", yes, "")
	rate(&ds.Rows[0], label.Settlement, "bo", no, "it is rude")
	rate(&ds.Rows[1], label.Recheck, "ana", yes, "")
	rate(&ds.Rows[2], label.Recheck, "ana", no, "") // unsettled, so the label stands
	rate(&ds.Rows[3], label.Recheck, "ana", no, "")
	rate(&ds.Rows[3], label.Settlement, "ana", no, "")
	c := build(t, ds, Options{Disputed: Majority})
	equal(t, "truths", c.Truths(0), []label.Value{no, yes, yes, no, no})
	equal(t, "the settled truth", c.Rows[0].Truth[0], Truth{Value: no, Reason: "it is rude", Raters: []string{"bo", "r2"}, Opinions: []label.Value{yes, yes, no}})
	equal(t, "agreement", c.Balances[0].Alpha, alpha)
	equal(t, "history", c.Balances[0].History(), []string{"A reviewer settled 1 disputed row.", "A second look changed 1 of the 3 labels that it covered."})
}
