package measure

// holds reports whether the contender at index n is within the margin in every table. The
// tables are of one joint judge's labels, and have the same contenders.
func holds(tables []Table, n int) bool {
	for _, t := range tables {
		if !t.Contenders[n].WithinMargin {
			return false
		}
	}
	return true
}

// Cheapest gives the index of the cheapest contender that holds. It is -1 when none holds, or the price of one that does is not known.
func Cheapest(tables []Table) int {
	all, cheapest := tables[0].Contenders, -1
	for n, s := range all {
		switch {
		case !holds(tables, n):
		case s.CostPer1000 == nil:
			return -1
		case cheapest < 0 || *s.CostPer1000 < *all[cheapest].CostPer1000:
			cheapest = n
		}
	}
	return cheapest
}
