// Package rank orders unlabelled rows by what a person's label would teach: likely
// members of rare classes first, then rows that the judge is unsure of. It is pure.
// Start at Best.
package rank

import (
	"cmp"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
)

// Reason is why a row was picked. A person reads it just before labelling the row, so
// none names a class or a confidence.
type Reason string

// The reasons, in the order of the ranking.
const (
	Rare     Reason = "it may add to a class that has few labels"
	Disputed Reason = "the judge's passes disagree"
	Unsure   Reason = "the judge's confidence is low"
	Filler   Reason = "of the rest, the judge is least sure of it"
	// Unclear stands for Unsure where there is no judge yet.
	Unclear Reason = "the labels so far say little about it"
)

// TeachEvery is the mix of rows to label: one in so many is picked because it teaches, and
// the others are random, since only those can be measured on.
const TeachEvery = 3

// Place is a row's place in the one random order of its source, as a hash in hex. It is empty
// for a row that says nothing. A queue's rows go by id, since their content is slow to fetch.
func Place(row trace.Row, inQueue bool) string {
	if inQueue {
		return corpus.Identity(trace.Content{Input: row.ID}, label.Grader)
	}
	return corpus.Identity(row.Content, label.Grader)
}

const (
	// lowConfidence is where the two upper bands of a report's calibration begin.
	lowConfidence = 80
	// fewRows is the size under which a class's recall is too uncertain to steer a fit.
	fewRows = 8
)

// Candidate is an unlabelled row, with at least one pass, the first of them answered.
type Candidate struct {
	// Texts is what the judge reads of it, section by section.
	Texts  []string
	Passes []judge.Pass
}

// Label is what is known of one of the judge's labels.
type Label struct {
	// Counts gives the labelled rows of each class. It is empty for a number.
	Counts map[label.Value]int
	// PerOption is set for a multi-select label whose classes are its options.
	PerOption bool
}

// Pick is a chosen candidate, by its index.
type Pick struct {
	Index  int
	Reason Reason
}

// Best picks up to n candidates, none a near duplicate of another or of a labelled
// row. It also counts the near duplicates that it passed over.
func Best(n int, candidates []Candidate, labels []Label, labelled [][]string) (picks []Pick, duplicates int) {
	var seen texts
	for _, sections := range labelled {
		seen = append(seen, newText(sections))
	}
	tried := make([]bool, len(candidates))
	take := func(i int, why Reason) bool {
		if tried[i] {
			return false
		}
		tried[i] = true
		t := newText(candidates[i].Texts)
		if seen.holdsNear(t) {
			duplicates++
			return false
		}
		seen, picks = append(seen, t), append(picks, Pick{i, why})
		return true
	}
	// Each pick goes to the class that would have the fewest rows if all picks so far proved right.
	for classes := rareClasses(candidates, labels); len(picks) < n; {
		classes = slices.DeleteFunc(classes, func(c *class) bool { return len(c.members) == 0 || c.rows >= c.enough })
		if len(classes) == 0 {
			break
		}
		c := slices.MinFunc(classes, func(a, b *class) int { return cmp.Compare(a.rows, b.rows) })
		if take(c.members[0], Rare) {
			c.rows++
		}
		c.members = c.members[1:]
	}
	for _, i := range ByDoubt(candidates) {
		if len(picks) >= n {
			break
		}
		take(i, candidates[i].doubt())
	}
	return picks, duplicates
}

// class is a rare class, and the candidates that the judge put in it, surest first.
type class struct {
	rows, enough float64
	members      []int
}

// rareClasses finds the classes with under half of an even share of the labels, or very
// few. Such a class is wanted until it has an even share.
func rareClasses(candidates []Candidate, labels []Label) (classes []*class) {
	surest := ByDoubt(candidates)
	slices.Reverse(surest)
	for l, known := range labels {
		if len(known.Counts) == 0 {
			continue
		}
		even := 0.0
		for _, rows := range known.Counts {
			even += float64(rows)
		}
		even /= float64(len(known.Counts))
		found := map[label.Value]*class{}
		for _, i := range surest {
			answer, _ := candidates[i].vote(l)
			for _, value := range stats.ClassesOf(answer, known.PerOption) {
				rows := float64(known.Counts[value])
				if rows >= max(even/2, fewRows) {
					continue
				}
				if found[value] == nil {
					found[value] = &class{rows: rows, enough: even}
					classes = append(classes, found[value])
				}
				found[value].members = append(found[value].members, i)
			}
		}
	}
	return classes
}

// ByDoubt orders the candidates' indexes: passes that disagree, then rising confidence.
func ByDoubt(candidates []Candidate) []int {
	order, sureness := make([]int, len(candidates)), make([]float64, len(candidates))
	for i, c := range candidates {
		order[i], sureness[i] = i, c.confidence()
		if c.doubt() == Disputed {
			sureness[i] -= 1000
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sureness[a], sureness[b]) })
	return order
}

func (c Candidate) vote(l int) (answer label.Value, flipped bool) {
	return stats.Vote(judge.Answers(c.Passes, l))
}

func (c Candidate) doubt() Reason {
	for l := range c.Passes[0].Labels {
		if _, flipped := c.vote(l); flipped {
			return Disputed
		}
	}
	if c.confidence() < lowConfidence {
		return Unsure
	}
	return Filler
}

// confidence is the mean over the passes. One that gave none counts as neither low nor high.
func (c Candidate) confidence() float64 {
	sum := 0
	for _, pass := range c.Passes {
		sum += *cmp.Or(pass.Confidence, new(lowConfidence))
	}
	return float64(sum) / float64(len(c.Passes))
}
