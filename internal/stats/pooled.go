package stats

// A cross-validated verdict comes from a judge that was fitted like the one that ships, but is
// not that one. Two allowances keep an interval true of the judge that ships.

// fitCorrelation is the correlation that the luck of fitting gives two verdicts. It allows for
// fits on nearly the same rows whose accuracy, near 0.85, has a standard deviation of 0.02.
const fitCorrelation = 0.0035

// rowWeight is what one scored row is worth as evidence. Related rows share one row's worth.
// Cross-validated verdicts share the luck of their fits, which more rows do not average
// away, so they count as one cluster, by Kish's design effect.
func (sum Summary) rowWeight() float64 {
	groups := float64(sum.Groups)
	share := min(1, float64(sum.CrossValidated)/float64(sum.RowsScored+sum.RowsUnanswered))
	return groups / float64(sum.RowsScored) / (1 + fitCorrelation*groups*share*share)
}

// allowForSmallerFits moves the better limit out by half a row's worth. The judge that ships
// has learnt from more rows than a fold's judge, which matters most where rows are few.
func (sum Summary) allowForSmallerFits(limits *interval) {
	if limits == nil || sum.CrossValidated == 0 {
		return
	}
	halfRow := sum.Unit / float64(2*sum.Groups)
	if sum.Metric.LowerIsBetter() {
		limits[0] = max(0, limits[0]-halfRow)
	} else {
		limits[1] = min(1, limits[1]+halfRow)
	}
}

// rowsWorth is how many rows like these would be that many times as much evidence. Pooled rows
// count for less and less, until a holdout alone does better.
func (sum Summary) rowsWorth(times float64) float64 {
	rows, groups := float64(sum.RowsScored), float64(sum.Groups)
	if sum.CrossValidated == 0 {
		return times * rows
	}
	const trainShare = 0.7
	wanted := times * rows * sum.rowWeight()
	yield := max(1-fitCorrelation*trainShare*trainShare*wanted, 1-trainShare)
	return wanted / yield * rows / groups
}
