package corpus

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/stats"
)

// The modes of a split.
const (
	TrainHoldout = "train_holdout"
	AllRows      = "all_rows" // no holdout: the score is cross-validated
)

const (
	// HoldoutShare is the share of each class that the holdout is topped up towards.
	HoldoutShare = 0.3
	// maxHoldoutShare stops one large group from taking most rows with it.
	maxHoldoutShare = 0.4
	// maxUnsplit is the most rows that are too few to split.
	maxUnsplit = 40
	quantiles  = 5
)

// Train is the rows that may shape a judge.
type Train []Row

// Holdout is the rows that nothing which shapes a judge may see.
type Holdout []Row

// Split is a corpus in two parts, each in the source's order.
type Split struct {
	Mode string `json:"mode"`
	// Why explains the mode in a sentence.
	Why     string  `json:"why"`
	Train   Train   `json:"train"`
	Holdout Holdout `json:"holdout"`
	// NotMeasured lists, by label, the classes of which the holdout has no row.
	NotMeasured map[string][]string `json:"not_measured,omitempty"`
}

// stratum is one class of one label, or one quantile of a numeric label.
type stratum struct {
	label    int
	class    label.Value
	quantile int
}

// group is related rows, which move together.
type group struct {
	name   string
	rows   int
	strata map[stratum]int
	side   Side // empty until it is placed
}

// Split divides the rows and records the result in stored, which the caller must save
// before any row is used. What has been in train stays there, and new groups top the
// holdout up in order of their hash. partialCredit, parallel to Labels and possibly nil,
// marks the multi-select labels that are counted per option.
func (c *Corpus) Split(stored *Assignment, partialCredit []bool) Split {
	c.link()
	stored = cmp.Or(stored, &Assignment{})
	groups, sizes := c.groups(stored, partialCredit)
	held := place(groups, sizes, len(c.Rows))

	split := Split{Mode: TrainHoldout}
	trained := 0
	for _, row := range c.Rows {
		if stored.Trained(row) || row.Suggested {
			trained++
		}
		if groups[row.Group].side == HoldoutSide {
			split.Holdout = append(split.Holdout, row)
		} else {
			split.Train = append(split.Train, row)
		}
	}
	if obstacle := c.obstacle(split, trained); obstacle != "" {
		split = Split{Mode: AllRows, Train: slices.Clone(c.Rows), Why: obstacle + ", so there is no holdout and the score is cross-validated"}
	} else {
		split.Why = fmt.Sprintf("%d of %d rows are held out, by class, with related rows kept on one side", len(split.Holdout), len(c.Rows))
		split.NotMeasured = c.notMeasured(sizes, held)
	}
	stored.record(split, c.Framing)
	return split
}

// groups gathers the related rows, puts those whose side is already settled on it, and
// counts the rows of each stratum.
func (c *Corpus) groups(stored *Assignment, partialCredit []bool) (map[string]*group, map[stratum]int) {
	groups, sizes := map[string]*group{}, map[stratum]int{}
	for _, row := range c.Rows {
		g := groups[row.Group]
		if g == nil {
			g = &group{name: row.Group, strata: map[stratum]int{}}
			groups[row.Group] = g
		}
		g.rows++
		if row.Suggested {
			g.side = TrainSide
		} else if g.side != TrainSide {
			g.side = cmp.Or(stored.side(row), g.side)
		}
	}
	for i := range c.Labels {
		strata := c.stratifier(i, i < len(partialCredit) && partialCredit[i])
		for _, row := range c.Rows {
			if value := row.Truth[i].Value; !value.IsZero() {
				for _, s := range strata(value) {
					groups[row.Group].strata[s]++
					sizes[s]++
				}
			}
		}
	}
	for _, g := range groups {
		for s := range g.strata {
			if !s.class.IsZero() && sizes[s] < stats.ClassFloor {
				g.side = TrainSide
			}
		}
	}
	return groups, sizes
}

// stratifier returns the function that gives the strata of one label's values.
func (c *Corpus) stratifier(i int, partialCredit bool) func(label.Value) []stratum {
	if c.Labels[i].Type == label.Numeric {
		var sorted []float64
		for _, v := range c.Truths(i) {
			sorted = append(sorted, v.Float())
		}
		slices.Sort(sorted)
		return func(v label.Value) []stratum {
			// Equal values share the quantile of their middle, so that a rare value is not
			// swallowed by a common neighbour.
			first, _ := slices.BinarySearch(sorted, v.Float())
			end, _ := slices.BinarySearch(sorted, math.Nextafter(v.Float(), math.Inf(1)))
			return []stratum{{label: i, quantile: quantiles * (first + end) / (2 * len(sorted))}}
		}
	}
	return func(v label.Value) (strata []stratum) {
		for _, class := range stats.ClassesOf(v, partialCredit) {
			strata = append(strata, stratum{label: i, class: class})
		}
		return strata
	}
}

// place moves unplaced groups to the holdout while that brings their rarest stratum
// nearer its share. Rare strata choose first, since common ones can make up the
// difference afterwards. It returns the holdout's rows by stratum.
func place(groups map[string]*group, sizes map[stratum]int, rows int) map[stratum]int {
	held, heldRows := map[stratum]int{}, 0
	hold := func(g *group) {
		g.side = HoldoutSide
		heldRows += g.rows
		for s, n := range g.strata {
			held[s] += n
		}
	}
	type candidate struct {
		*group
		rarest stratum
	}
	var open []candidate
	for _, g := range groups {
		if g.side == HoldoutSide {
			hold(g)
		} else if g.side == "" && len(g.strata) > 0 {
			open = append(open, candidate{g, slices.MinFunc(slices.Collect(maps.Keys(g.strata)), func(a, b stratum) int {
				return cmp.Or(cmp.Compare(sizes[a], sizes[b]), cmp.Compare(a.label, b.label), cmp.Compare(a.quantile, b.quantile), label.Compare(a.class, b.class))
			})})
		}
	}
	slices.SortFunc(open, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(sizes[a.rarest], sizes[b.rarest]), cmp.Compare(a.name, b.name))
	})
	for _, g := range open {
		nearer := float64(held[g.rarest])+float64(g.strata[g.rarest])/2 < HoldoutShare*float64(sizes[g.rarest])
		fits := float64(heldRows+g.rows) <= maxHoldoutShare*float64(rows)
		for s, n := range g.strata {
			fits = fits && held[s]+n < sizes[s] // train keeps some of every class
		}
		if nearer && fits {
			hold(g.group)
		}
	}
	return held
}

// obstacle says why a split cannot stand, or is empty if it can. trained counts the rows
// that earlier fits or suggestions keep out of the holdout.
func (c *Corpus) obstacle(split Split, trained int) string {
	if len(c.Rows) <= maxUnsplit {
		return fmt.Sprintf("a split takes more than %d usable rows and there are %d", maxUnsplit, len(c.Rows))
	}
	for i, schema := range c.Labels {
		if varies(split.Train, i) && varies(split.Holdout, i) {
			continue
		}
		cause := fmt.Sprintf("related rows stay together and a class under %d rows stays in train", stats.ClassFloor)
		if trained > 0 {
			cause = fmt.Sprintf("%d of %d rows must stay in train, having been fitted on before or picked by suggest", trained, len(c.Rows))
		}
		return fmt.Sprintf("a split would leave one side with under two classes of %s (%s)", schema.Name, cause)
	}
	return ""
}

func varies(rows []Row, labelIndex int) bool {
	var first label.Value
	return slices.ContainsFunc(rows, func(row Row) bool {
		value := row.Truth[labelIndex].Value
		first = cmp.Or(first, value)
		return !value.IsZero() && value != first
	})
}

func (c *Corpus) notMeasured(sizes, held map[stratum]int) map[string][]string {
	classes := map[string][]string{}
	for s := range sizes {
		if held[s] == 0 && !s.class.IsZero() {
			name := c.Labels[s.label].Name
			classes[name] = append(classes[name], s.class.String())
		}
	}
	for _, names := range classes {
		slices.Sort(names)
	}
	return classes
}
