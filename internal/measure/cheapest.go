package measure

import "slices"

// Cheapest gives the index of the cheapest contender that holds: it is within the margin in the table
// of each label. It is -1 when none holds, or the price of one that does is not known.
func Cheapest(tables []Table) int {
	all, cheapest := tables[0].Contenders, -1
	for n, s := range all {
		switch {
		case slices.ContainsFunc(tables, func(t Table) bool { return !t.Contenders[n].WithinMargin }):
		case s.CostPer1000 == nil:
			return -1
		case cheapest < 0 || *s.CostPer1000 < *all[cheapest].CostPer1000:
			cheapest = n
		}
	}
	return cheapest
}
