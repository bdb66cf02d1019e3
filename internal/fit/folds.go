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
//
// With an earlier judge, the rows of each of its stand-ins stay one fold, and makeJudge gets
// that stand-in to start from. So no stand-in ever learns of its own rows.
func StandIns(rows []corpus.Row, earlier *Earlier, makeJudge func(rest corpus.Train, from *judge.Prompt) (*judge.Prompt, error)) (measure.Verdicts, error) {
	from, fixed := earlier.folds()
	foldOf := deal(rows, len(from), fixed, byTruth)
	if !slices.ContainsFunc(foldOf, func(fold int) bool { return fold != foldOf[0] }) {
		return nil, problem.New(problem.Gate, "all %d rows to fit on belong to one conversation or group, so none is left to measure a judge on", len(rows)).
			Try("label rows of other conversations, or name the right column with --group-column")
	}
	pending := make(measure.Verdicts, len(rows))
	var g errgroup.Group
	for fold := range from {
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
			prompt, err := makeJudge(rest, from[fold])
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

// deal gives each row one of so many parts. Related rows go together, to the part that fixed
// gives by row id, if any. Groups are taken largest
// first and then in the given order, each by the part that has the fewest rows, so rows that
// the order puts side by side are spread evenly.
func deal(rows []corpus.Row, parts int, fixed map[string]int, order func(a, b corpus.Row) int) []int {
	var groups [][]int
	index := map[string]int{}
	for n, row := range rows {
		name := row.GroupOrID()
		if _, seen := index[name]; !seen {
			index[name] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[name]] = append(groups[index[name]], n)
	}
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Or(len(b)-len(a), order(rows[a[0]], rows[b[0]])) })
	partOf, sizes := make([]int, len(rows)), make([]int, parts)
	for _, part := range fixed {
		sizes[part]++
	}
	for _, group := range groups {
		part, settled := fixed[rows[group[0]].ID]
		if !settled {
			part = slices.Index(sizes, slices.Min(sizes))
			sizes[part] += len(group)
		}
		for _, n := range group {
			partOf[n] = part
		}
	}
	return partOf
}

// Earlier is the judge of an earlier fit, which a refit starts from.
type Earlier struct {
	Prompt *judge.Prompt
	// Pending has a verdict to be made on each train row: by a stand-in if the row shaped the judge, else by the judge.
	Pending measure.Verdicts
	// Described is set when the stand-ins were fitted as the judge was, with any edits.
	Described bool
	// Revise has the writer bring the rubric up to date with the rows. Otherwise it stands as it is.
	Revise bool
}

// folds gives what each fold's judge starts from, and the fold of each row that has one already. e may be nil.
func (e *Earlier) folds() (from []*judge.Prompt, fixed map[string]int) {
	if e == nil {
		return make([]*judge.Prompt, Folds), nil
	}
	fixed = map[string]int{}
	for _, v := range e.Pending.Where(func(v measure.Verdict) bool { return v.StandIn }) {
		if !slices.Contains(from, v.Prompt) {
			from = append(from, v.Prompt)
		}
		fixed[v.Row.ID] = slices.Index(from, v.Prompt)
	}
	// A further fold has only new rows, which the judge itself has not read.
	for len(from) < Folds {
		from = append(from, e.Prompt)
	}
	return from, fixed
}
