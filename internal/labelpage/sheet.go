package labelpage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/answers"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// list is a kind of work, and one tab of the page.
type list string

const (
	newRows  list = "new"      // rows that nobody has labelled
	opinions list = "opinions" // rows that only others have labelled
	disputes list = "disputes" // rows whose ratings disagree
	rechecks list = "rechecks" // rows that a fit has put in doubt, among as many others
)

var lists = []list{newRows, opinions, disputes, rechecks}

// sheet is the state of one label over all rows.
type sheet struct {
	schema label.Schema
	// states parallels the sitting's rows.
	states []rowState
	// tallies counts the states, so that progress need not go through them.
	tallies map[tally]int
	// settlers read the label's value and, if it has them, its assessment.
	settlers []func(*trace.Row) (label.Value, string)
	// toRecheck is in an order that tells nothing of which rows are in doubt.
	toRecheck []int
	// skipped counts when each reviewer last put a row off, in skips so far.
	skipped map[string]map[int]int
	skips   int
	// history is each reviewer's steps that can be undone, the latest last.
	history map[string][]located
	teaching
}

// rowState is what a row's ratings come to.
type rowState struct {
	ratings []label.Rating
	// value is zero where the row has no label.
	value label.Value
	// repeat marks an unlabelled row that says nothing, or the same as another that stands for it.
	repeat bool
	// teaching marks a row that was picked because it teaches, and so is not measured on.
	teaching              bool
	disputed, lookedAgain bool
}

func (s *sitting) sheet(name string) (*sheet, error) {
	if sh := s.sheets[name]; sh != nil {
		s.last = sh
		return sh, nil
	}
	ds := s.opts.Dataset
	i := slices.IndexFunc(ds.Labels, func(schema label.Schema) bool { return schema.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("%s has no label %.60q", ds.Name, name)
	}
	sh := &sheet{schema: inOrderOf(s.defined[label.Fold(name)], ds.Labels[i]), states: make([]rowState, len(s.rows)),
		tallies: map[tally]int{}, skipped: map[string]map[int]int{}, history: map[string][]located{}, teaching: teaching{offered: map[int]bool{}}}
	truth := corpus.Options{Tolerance: s.opts.Truth.Tolerance, EmptyIsNone: s.opts.Truth.EmptyIsNone}
	sh.settlers = append(sh.settlers, corpus.Settler(ds, sh.schema, truth))
	if sh.schema.HasAssessment {
		truth.Framing = label.Grader
		sh.settlers = append(sh.settlers, corpus.Settler(ds, sh.schema, truth))
	}
	for i := range s.rows {
		sh.update(i, &s.rows[i])
	}
	s.markRepeats(sh)
	for _, e := range s.entries {
		if label.Fold(e.Label) == label.Fold(name) {
			sh.remember(e)
		}
	}
	sh.toRecheck = s.mixDoubted(sh)
	s.sheets[name], s.last = sh, sh
	return sh, nil
}

// update reads a row's ratings again.
func (sh *sheet) update(i int, row *trace.Row) {
	ratings := row.Ratings[sh.schema.Name]
	state := rowState{ratings: ratings, teaching: row.Suggested, repeat: sh.states[i].repeat}
	if len(ratings) > 0 {
		state.value, _ = sh.settlers[0](row)
		// A recheck raises a dispute wherever another opinion would.
		asOpinions := slices.Clone(ratings)
		for n, r := range ratings {
			state.lookedAgain = state.lookedAgain || !r.IsOpinion()
			if r.Stage == label.Recheck {
				asOpinions[n].Stage = label.Answer
			}
		}
		for _, settle := range sh.settlers {
			_, cause := settle(&trace.Row{Ratings: map[string][]label.Rating{sh.schema.Name: asOpinions}})
			state.disputed = state.disputed || cause == corpus.Contested
		}
	}
	was := sh.states[i]
	sh.tallies[tally{was.value, was.teaching}]--
	sh.tallies[tally{state.value, state.teaching}]++
	sh.states[i] = state
}

// markRepeats leaves one of each run of equal rows to be labelled, or none if one has been.
func (s *sitting) markRepeats(sh *sheet) {
	seen := map[string]bool{"": true}
	for _, i := range s.order {
		if len(sh.states[i].ratings) > 0 {
			seen[s.identity[i]] = true
		}
	}
	for i := range sh.states {
		sh.states[i].repeat = seen[s.identity[i]] && len(sh.states[i].ratings) == 0
		seen[s.identity[i]] = true
	}
}

// mixDoubted adds as many other labelled rows to those in doubt. A reviewer who knew that
// the judge disputes every row would change more labels, and all in the judge's favour.
func (s *sitting) mixDoubted(sh *sheet) []int {
	doubted := s.opts.Doubted[sh.schema.Name]
	mixed := slices.Clone(doubted)
	for _, i := range s.order {
		if len(mixed) == 2*len(doubted) {
			break
		}
		if sh.states[i].belongsIn(rechecks, "") && !slices.Contains(doubted, i) {
			mixed = append(mixed, i)
		}
	}
	secondHalf := func(i int) string { return s.identity[i][len(s.identity[i])/2:] } // the first half chose the others
	slices.SortFunc(mixed, func(a, b int) int { return cmp.Compare(secondHalf(a), secondHalf(b)) })
	return mixed
}

// remember keeps a step for undo, and a skip for the order of rows.
func (sh *sheet) remember(e located) {
	history := sh.history[e.Reviewer]
	if e.Kind == answers.Skip {
		if sh.skipped[e.Reviewer] == nil {
			sh.skipped[e.Reviewer] = map[int]int{}
		}
		sh.skips++
		sh.skipped[e.Reviewer][e.row] = sh.skips
	} else {
		history = slices.DeleteFunc(history, func(earlier located) bool { return earlier.row == e.row && earlier.Kind == e.Kind })
	}
	if e.Kind == answers.Skip || !e.Value.IsZero() {
		history = append(history, e)
	}
	sh.history[e.Reviewer] = history
}

// waiting returns the first rows of a list that are left for a reviewer. Those that they put off come last.
func (s *sitting) waiting(sh *sheet, l list, reviewer string, most int) []int {
	candidates := s.order
	if l == rechecks {
		candidates = sh.toRecheck
	}
	var rows, putOff []int
	skipped := sh.skipped[reviewer]
	for _, i := range candidates {
		switch {
		case len(rows) == most:
			return rows
		case !sh.states[i].belongsIn(l, reviewer):
		case skipped[i] > 0:
			putOff = append(putOff, i)
		default:
			rows = append(rows, i)
		}
	}
	slices.SortFunc(putOff, func(a, b int) int { return skipped[a] - skipped[b] })
	rows = append(rows, putOff...)
	return rows[:min(len(rows), most)]
}

// left counts the rows of each list for a reviewer.
func (sh *sheet) left(reviewer string) map[list]int {
	counts := map[list]int{}
	for _, l := range []list{newRows, opinions, disputes} {
		n := 0
		for i := range sh.states {
			if sh.states[i].belongsIn(l, reviewer) {
				n++
			}
		}
		counts[l] = n
	}
	counts[rechecks] = 0
	for _, i := range sh.toRecheck {
		if sh.states[i].belongsIn(rechecks, reviewer) {
			counts[rechecks]++
		}
	}
	return counts
}

func (state *rowState) belongsIn(l list, reviewer string) bool {
	switch l {
	case newRows:
		return state.value.IsZero() && !state.disputed && !state.repeat
	case opinions:
		theirs := func(r label.Rating) bool { return strings.EqualFold(r.Rater, reviewer) }
		return !state.value.IsZero() && !state.lookedAgain && !slices.ContainsFunc(state.ratings, theirs)
	case disputes:
		return state.disputed
	case rechecks:
		return !state.value.IsZero() && !state.lookedAgain
	}
	return false
}
