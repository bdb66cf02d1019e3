package fit

import (
	"cmp"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/problem"
)

// Folds is how many stand-ins a cross-validation has. Each is fitted on four fifths of the rows.
const Folds = 5

// StandIns deals shuffled rows into folds, and has makeJudge make a judge from the rows outside
// each fold, side by side. It returns a pending verdict on every row, by the judge that did not get it.
func StandIns(rows []corpus.Row, makeJudge func(rest corpus.Train) (*judge.Prompt, error)) (measure.Verdicts, error) {
	foldOf := deal(rows, Folds, byTruth)
	if !slices.ContainsFunc(foldOf, func(fold int) bool { return fold != foldOf[0] }) {
		return nil, problem.New(problem.Gate, "all %d rows to fit on belong to one conversation or group, so none is left to measure a judge on", len(rows)).
			Try("label rows of other conversations, or name the right column with --group-column")
	}
	pending := make(measure.Verdicts, len(rows))
	var g errgroup.Group
	for fold := range Folds {
		var rest corpus.Train
		for n, row := range rows {
			if foldOf[n] != fold {
				rest = append(rest, row)
			}
		}
		if len(rest) == len(rows) {
			continue
		}
		g.Go(func() error {
			prompt, err := makeJudge(rest)
			for n, row := range rows {
				if foldOf[n] == fold {
					pending[n] = measure.Verdict{Row: row, Prompt: prompt, StandIn: true}
				}
			}
			return err
		})
	}
	return pending, g.Wait()
}

func byTruth(a, b corpus.Row) int { return label.Compare(a.Truth[0].Value, b.Truth[0].Value) }

// deal gives each row one of so many parts. Related rows go together. Groups are taken largest
// first and then in the given order, each by the part that has the fewest rows, so rows that
// the order puts side by side are spread evenly.
func deal(rows []corpus.Row, parts int, order func(a, b corpus.Row) int) []int {
	var groups [][]int
	index := map[string]int{}
	for n, row := range rows {
		name := cmp.Or(row.Group, row.ID)
		if _, seen := index[name]; !seen {
			index[name] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[name]] = append(groups[index[name]], n)
	}
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Or(len(b)-len(a), order(rows[a[0]], rows[b[0]])) })
	partOf, sizes := make([]int, len(rows)), make([]int, parts)
	for _, group := range groups {
		part := slices.Index(sizes, slices.Min(sizes))
		sizes[part] += len(group)
		for _, n := range group {
			partOf[n] = part
		}
	}
	return partOf
}

// Earlier is the judge of an earlier fit, which a refit starts from in place of a draft.
type Earlier struct {
	Prompt *judge.Prompt
	// StandIn gives the stand-in for a row that shaped the judge, and nil for any other row.
	StandIn func(corpus.Row) *judge.Prompt
	// Described is set when the stand-ins were fitted as the judge was, with any edits.
	Described bool
}

func (e *Earlier) standIns(rows []corpus.Row) measure.Verdicts {
	pending := measure.Pending(e.Prompt, rows)
	for n, row := range rows {
		if standIn := e.StandIn(row); standIn != nil {
			pending[n].Prompt, pending[n].StandIn = standIn, true
		}
	}
	return pending
}
