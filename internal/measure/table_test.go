package measure

import (
	"strconv"
	"testing"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/stats"
)

// entry is a judge that is wrong on the first rows, gives no answer on the next, and is right on the rest.
func entry(rows, wrong, unanswered int) (e Entry) {
	for n := range rows {
		truth := n%2 == 0
		pass := judge.Pass{Labels: []label.Value{label.Bool(truth == (n >= wrong))}, Seconds: float64(1 + n%3)}
		if n >= wrong && n < wrong+unanswered {
			pass = judge.Pass{Failure: judge.Unparseable}
		}
		e.Verdicts = append(e.Verdicts, Verdict{Row: corpus.Row{ID: strconv.Itoa(n), Truth: []corpus.Truth{{Value: label.Bool(truth)}}}, Passes: []judge.Pass{pass}})
	}
	return e
}

func tableOf(entries ...Entry) []Standing {
	return NewTable("ok", stats.Scorer{Metric: stats.Accuracy}, 0, 0.05, entries).Contenders
}

func TestOutcomes(t *testing.T) {
	got := tableOf(entry(100, 15, 0), entry(100, 0, 0), entry(100, 15, 15), entry(100, 17, 0), entry(100, 0, 21))
	for n, want := range []Outcome{Reference, Better, Worse, Undecided, NotMeasured} {
		if got[n].Outcome != want {
			t.Errorf("contender %d is %s, want %s", n, got[n].Outcome, want)
		}
	}
	if *got[2].Score != 0.7 {
		t.Errorf("15 wrong and 15 unanswered rows of 100 score %v", *got[2].Score)
	}
	if *got[0].Latency != 2 {
		t.Errorf("the median of 1, 2 and 3 seconds is %v", *got[0].Latency)
	}
}

func TestEqualVerdictsOnFewRowsAreNotAsGood(t *testing.T) {
	few := tableOf(entry(20, 2, 0), entry(20, 2, 0))[1]
	if few.WithinMargin {
		t.Fatalf("20 rows rule out a loss of over %v", *few.WorstLoss)
	}
	rows := 20 + *few.LabelsToSettle
	if enough := tableOf(entry(rows, rows/10, 0), entry(rows, rows/10, 0))[1]; !enough.WithinMargin {
		t.Errorf("%d rows were to settle it, and leave a loss of %v", rows, *enough.WorstLoss)
	}
}
