package stats

import (
	"cmp"
	"math"
	"slices"

	"github.com/judgefit/judgefit/internal/label"
)

// The interval of a paired difference is a jackknife that leaves out one group at a time.
// Alone, that has no width when the judges agree on every row, and too little when they
// differ on a few. So the sample first gets imagined rows, on which one judge is right and
// the other wrong, as many each way. For accuracy on unrelated rows this is, nearly, Bonett
// and Price's adjusted Wald interval (2012), which adds one such row each way.

// tally is one judge's score, kept as sums so that rows can be added and taken away.
type tally interface {
	add(truth, pred label.Value, weight float64)
	score() float64
}

// pairing is what the jackknife works on. The tallies start empty.
type pairing struct {
	truth, before, after []label.Value
	was, now             tally
	imagined             []imaginedRow
}

// imaginedRow is added twice: once for each judge to get right, while the other answers wrong.
type imaginedRow struct {
	truth, wrong label.Value
	// weight is in groups.
	weight float64
}

func (s Scorer) pairing(truth, before, after []label.Value) pairing {
	switch s.Metric {
	case Accuracy, MeanCredit, MAE:
		return s.lossPairing(truth, before, after)
	case Spearman:
		return rankPairing(truth, before, after)
	}
	return s.classPairing(truth, before, after)
}

// limits is the interval of the observed difference. The imagined rows pull its centre towards
// 0, which a large true difference does not deserve, so it reaches as far past either.
func (p pairing) limits(observed float64, groups []string) interval {
	add := func(truth, before, after label.Value, weight float64) {
		p.was.add(truth, before, weight)
		p.now.add(truth, after, weight)
	}
	// Each unit can add itself to the tallies a number of times, or take itself away.
	type unit struct {
		add    func(times float64)
		groups float64
	}
	var units []unit
	var size float64 // of the group that the average row is in
	members := byGroup(groups, len(p.truth))
	for _, rows := range members {
		size += float64(len(rows)*len(rows)) / float64(len(p.truth))
		units = append(units, unit{groups: 1, add: func(times float64) {
			for _, i := range rows {
				add(p.truth[i], p.before[i], p.after[i], times)
			}
		}})
	}
	for _, row := range p.imagined {
		units = append(units,
			unit{groups: row.weight, add: func(times float64) { add(row.truth, row.truth, row.wrong, times*row.weight*size) }},
			unit{groups: row.weight, add: func(times float64) { add(row.truth, row.wrong, row.truth, times*row.weight*size) }})
	}

	for _, u := range units {
		u.add(1)
	}
	centre := p.now.score() - p.was.score()
	var variance float64
	for _, u := range units {
		u.add(-1)
		shift := p.now.score() - p.was.score() - centre
		u.add(1)
		variance += shift * shift / u.groups
	}
	half := z * math.Sqrt(variance)
	return interval{min(centre, observed) - half, max(centre, observed) + half}
}

// byGroup lists the indexes of each group's rows, in order of first appearance.
func byGroup(groups []string, rows int) (members [][]int) {
	place := map[string]int{}
	for i := range rows {
		if groups == nil || groups[i] == "" {
			members = append(members, []int{i})
			continue
		}
		if _, seen := place[groups[i]]; !seen {
			place[groups[i]] = len(members)
			members = append(members, nil)
		}
		members[place[groups[i]]] = append(members[place[groups[i]]], i)
	}
	return members
}

// lossPairing is for a metric that is a mean over rows. Each answer is replaced by its
// signed loss, against a truth of 0. The imagined miss is the largest by which the judges
// were seen to differ, and for a number at least half the scale, which is about how far off
// a wild answer is.
func (s Scorer) lossPairing(truth, before, after []label.Value) pairing {
	sign, miss := -1.0, 1.0
	if s.Metric == MAE {
		sign, miss = 1, s.Unit()/2
	}
	p := pairing{was: &meanTally{}, now: &meanTally{}}
	for i := range truth {
		was, now := s.Loss(truth[i], before[i]), s.Loss(truth[i], after[i])
		miss = max(miss, math.Abs(now-was))
		p.truth = append(p.truth, label.Number(0))
		p.before = append(p.before, label.Number(sign*was))
		p.after = append(p.after, label.Number(sign*now))
	}
	p.imagined = []imaginedRow{{truth: label.Number(0), wrong: label.Number(sign * miss), weight: 1}}
	return p
}

type meanTally struct{ sum, rows float64 }

func (t *meanTally) add(_, pred label.Value, weight float64) {
	t.sum += weight * pred.Float()
	t.rows += weight
}

func (t *meanTally) score() float64 { return t.sum / t.rows }

// rankPairing replaces each number by its rank, as a share of the rows. The imagined rows
// lie near either end, and the wrong judge puts them well past the middle.
func rankPairing(truth, before, after []label.Value) pairing {
	shares := func(ranks []float64) []label.Value {
		values := make([]label.Value, len(ranks))
		for i, rank := range ranks {
			values[i] = label.Number((rank - 0.5) / float64(len(ranks)))
		}
		return values
	}
	x, was := rankings(truth, before)
	_, now := rankings(truth, after)
	return pairing{
		truth: shares(x), before: shares(was), after: shares(now), was: &correlationTally{}, now: &correlationTally{},
		imagined: []imaginedRow{
			{truth: label.Number(0.15), wrong: label.Number(0.75), weight: 0.5},
			{truth: label.Number(0.85), wrong: label.Number(0.25), weight: 0.5},
		},
	}
}

type correlationTally struct{ rows, x, y, xx, yy, xy float64 }

func (t *correlationTally) add(truth, pred label.Value, weight float64) {
	x, y := truth.Float(), pred.Float()
	t.rows += weight
	t.x += weight * x
	t.y += weight * y
	t.xx += weight * x * x
	t.yy += weight * y * y
	t.xy += weight * x * y
}

// score is always defined, since the imagined rows make both sides vary.
func (t *correlationTally) score() float64 {
	return (t.rows*t.xy - t.x*t.y) / math.Sqrt((t.rows*t.xx-t.x*t.x)*(t.rows*t.yy-t.y*t.y))
}

// classPairing imagines rows in every class, since a rare one may weigh as much in the
// metric as all the rest. Two classes get a row each, and more classes share those two.
func (s Scorer) classPairing(truth, before, after []label.Value) pairing {
	t := newTableBy(truth, s.PerOption)
	p := pairing{truth: truth, before: s.withWrongAnswers(t, truth, before), after: s.withWrongAnswers(t, truth, after)}
	if len(t.classes) == 1 { // the imagined rows need a class to be wrong with
		t = newTableBy(append(slices.Clip(truth), label.Words("another class")), s.PerOption)
	}
	classes := t.classes
	if i, _, ok := s.focus(t); ok && s.Metric.TradesErrors() {
		others := slices.DeleteFunc(t.ranked(), func(j int) bool { return j == i })
		s.Minority = cmp.Or(s.Minority, t.minority())
		classes = []label.Value{t.classes[i], t.classes[others[len(others)-1]]}
	}
	for i, class := range classes {
		p.imagined = append(p.imagined, imaginedRow{truth: class, wrong: classes[(i+1)%len(classes)], weight: 2 / float64(len(classes))})
	}
	p.was, p.now = classTally{s, t.emptied()}, classTally{s, t.emptied()}
	return p
}

type classTally struct {
	scorer Scorer
	table  *table
}

func (t classTally) add(truth, pred label.Value, weight float64) {
	t.table.rows += weight
	for _, class := range ClassesOf(truth, t.table.perOption) {
		t.table.support[t.table.place[class]] += weight
	}
	t.table.add(truth, pred, weight)
}

func (t classTally) score() float64 {
	score, _ := t.scorer.classScore(t.table)
	return score
}
