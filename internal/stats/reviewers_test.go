package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/judgefit/judgefit/internal/label"
)

func TestAgreementWithReviewersByHand(t *testing.T) {
	three := label.Number(3)
	for name, c := range map[string]struct {
		metric           Metric
		panels           []Panel
		judge, reviewers float64
	}{
		"a split row, and a row with one reviewer": {Accuracy, []Panel{
			{Reviewers: []label.Value{yes, yes, yes}, Judge: yes, Weight: 1},
			{Reviewers: []label.Value{yes, yes, no}, Judge: yes, Weight: 1},
			{Reviewers: []label.Value{no}, Judge: yes, Weight: 1},
		}, 5.0 / 6, 2.0 / 3},
		"a sampled row, and no answer": {Accuracy, []Panel{
			{Reviewers: []label.Value{yes, yes}, Weight: 1},
			{Reviewers: []label.Value{yes, no}, Judge: no, Weight: 3},
		}, 3.0 / 8, 1.0 / 4},
		"numbers": {MAE, []Panel{
			{Reviewers: nums(1, 5), Judge: three, Weight: 1},
			{Reviewers: nums(2, 2), Judge: three, Weight: 1},
		}, 5.0 / 8, 1.0 / 2},
	} {
		got := Scorer{Metric: c.metric}.AgreementWithReviewers(c.panels)
		if math.Abs(got.Judge-c.judge) > 1e-9 {
			t.Errorf("%s: the judge agrees %v, want %v", name, got.Judge, c.judge)
		}
		if math.Abs(got.Reviewers-c.reviewers) > 1e-9 {
			t.Errorf("%s: the reviewers agree %v, want %v", name, got.Reviewers, c.reviewers)
		}
	}
	if got := (Scorer{Metric: Accuracy}).AgreementWithReviewers([]Panel{{Reviewers: []label.Value{yes}, Judge: yes, Weight: 1}}); got != nil {
		t.Errorf("one reviewer gives %+v", got)
	}
}

// Reviewers who are each right with chance r agree r² + (1-r)² of the time.
func TestAgreementIntervalCovers(t *testing.T) {
	const trials = 500
	random := rand.New(rand.NewPCG(1, 2))
	lowest := 1.0
	for _, rows := range []int{13, 40, 150} {
		for _, reviewers := range []int{2, 3} {
			for _, skill := range [][2]float64{{0.97, 0.97}, {0.9, 0.99}, {0.7, 0.95}, {0.9, 0.75}, {0.7, 0.7}} {
				j, r := skill[0], skill[1]
				truth, covered := j*r+(1-j)*(1-r)-r*r-(1-r)*(1-r), 0.0
				for range trials {
					panels := make([]Panel, rows)
					for i := range panels {
						panels[i] = Panel{Judge: label.Bool(random.Float64() < j), Weight: 1}
						for range reviewers {
							panels[i].Reviewers = append(panels[i].Reviewers, label.Bool(random.Float64() < r))
						}
					}
					if limits := (Scorer{Metric: Accuracy}).AgreementWithReviewers(panels).DifferenceCI; limits[0] <= truth && truth <= limits[1] {
						covered++
					}
				}
				lowest = min(lowest, covered/trials)
				if covered/trials < 0.93 {
					t.Errorf("%d rows, %d reviewers, skills %v: the interval covers %.3f", rows, reviewers, skill, covered/trials)
				}
			}
		}
	}
	t.Logf("lowest coverage %.3f", lowest)
}

func TestOutlookIsTheIntervalThatAJudgeWouldGet(t *testing.T) {
	truth := slices.Concat(slices.Repeat([]label.Value{yes}, 100), slices.Repeat([]label.Value{no}, 20))
	answers := slices.Clone(truth)
	for i := range 15 {
		answers[i] = no
	}
	for i := range 3 {
		answers[100+i] = yes
	}
	outlook := NewOutlook(map[label.Value]int{yes: 100, no: 20})
	want := Scorer{Metric: BalancedAccuracy}.Summarize(observe(truth, answers)).halfWidth()
	if got := outlook.HalfWidth(len(truth)); math.Abs(got-want) > 0.01 {
		t.Errorf("foreseen ±%.3f, measured ±%.3f", got, want)
	}
	rows := outlook.RowsFor(0.05)
	if outlook.HalfWidth(rows) > 0.05 || outlook.HalfWidth(rows-1) <= 0.05 {
		t.Errorf("%d is not the fewest rows for ±0.05", rows)
	}
	if got := NewOutlook(nil).RowsFor(0.10); got < 40 || got > 80 {
		t.Errorf("with no labels yet, ±0.10 takes %d rows", got)
	}
}
