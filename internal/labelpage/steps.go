package labelpage

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/answers"
	"github.com/judgefit/judgefit/internal/label"
)

// mostListed is how many rows of a list are named beside the one that is shown.
const mostListed = 200

// step is a request from the page. Only show needs no row.
type step struct {
	Label    string `json:"label"`
	Reviewer string `json:"reviewer"`
	List     list   `json:"list"`
	// Row and Kind are those of the card that the reviewer saw.
	Row        *int             `json:"row"`
	Kind       answers.Kind     `json:"kind"`
	Value      label.Value      `json:"value"`
	Assessment label.Assessment `json:"assessment"`
	Reason     string           `json:"reason"`
}

// view is the reply to every step.
type view struct {
	Schema   label.Schema `json:"schema"`
	Progress Progress     `json:"progress"`
	Left     map[list]int `json:"left"`
	List     list         `json:"list"`
	// Card is nil when the list is done, and for a queue.
	Card *card `json:"card"`
	// Listed names the disputed rows, or the rows of any list of a queue.
	Listed  []listed `json:"listed"`
	Notice  string   `json:"notice"`
	CanUndo bool     `json:"canUndo"`
	Fit     string   `json:"fit"`
}

// card is a row to answer.
type card struct {
	Row  int          `json:"row"`
	ID   string       `json:"id"`
	Kind answers.Kind `json:"kind"`
	reading
	// Ratings are shown only for a settlement.
	Ratings []label.Rating `json:"ratings"`
	// Reason is that of an answer which was just taken back.
	Reason string `json:"reason"`
}

type listed struct {
	Row     int            `json:"row"`
	ID      string         `json:"id"`
	Excerpt string         `json:"excerpt"`
	Ratings []label.Rating `json:"ratings"`
	URL     string         `json:"url"`
}

// open checks a step, and returns its sheet.
func (s *sitting) open(st *step, needsRow bool) (*sheet, error) {
	st.Reviewer = strings.TrimSpace(st.Reviewer)
	switch {
	case st.Reviewer == "":
		return nil, errors.New("an answer needs the reviewer's name")
	case !slices.Contains(lists, st.List):
		return nil, fmt.Errorf("%.40q is not a list of rows", st.List)
	case st.Row == nil && needsRow, st.Row != nil && (*st.Row < 0 || *st.Row >= len(s.rows) || s.identity[*st.Row] == ""):
		return nil, errors.New("there is no such row")
	}
	return s.sheet(st.Label)
}

// show returns the row that the step names if it is still waiting, and else the list's next.
func (s *sitting) show(st step) (view, error) {
	sh, err := s.open(&st, false)
	if err != nil {
		return view{}, err
	}
	if st.Row != nil && !sh.states[*st.Row].belongsIn(st.List, st.Reviewer) {
		st.Row = nil
	}
	return s.view(sh, st), nil
}

// answer saves a rating. A recheck that differs from the label brings the row back, to be settled.
func (s *sitting) answer(st step) (view, error) {
	sh, err := s.open(&st, true)
	if err != nil {
		return view{}, err
	}
	row := *st.Row
	e := s.entry(st.Kind, st, row)
	e.Assessment, e.Reason = st.Assessment, strings.TrimSpace(st.Reason)
	if e.Value, err = valueOf(sh.schema, st.Value); err != nil {
		return view{}, err
	}
	if !e.IsRating() || !slices.Contains([]label.Assessment{"", label.Pass, label.Fail}, e.Assessment) {
		return view{}, errors.New("that is not an answer")
	}

	var entries []answers.Entry
	if _, defined := s.defined[label.Fold(st.Label)]; !defined {
		entries = append(entries, answers.Entry{Kind: answers.Definition, Schema: &sh.schema})
	}
	var marks []located
	if sh.states[row].belongsIn(newRows, st.Reviewer) {
		marks = s.sampleMarks(sh, row)
	}
	for _, mark := range marks {
		entries = append(entries, mark.Entry)
	}
	if err := s.write(append(entries, e.Entry)...); err != nil {
		return view{}, err
	}
	s.defined[label.Fold(st.Label)] = sh.schema
	for _, mark := range marks {
		s.applyMark(mark)
	}

	var notice string
	earlier := slices.IndexFunc(sh.states[row].ratings, func(r label.Rating) bool { return r.Stage == label.Stage(e.Kind) && r.Rater == e.Reviewer })
	if earlier < 0 {
		s.saved++
	} else if was := sh.states[row].ratings[earlier].Value; was != e.Value {
		notice = fmt.Sprintf("You had answered “%s” in another tab. This answer replaces it.", was)
	}
	s.apply(sh, e)
	if e.Kind != answers.Recheck || !sh.states[row].disputed {
		st.Row = nil
	}
	v := s.view(sh, st)
	v.Notice = notice
	return v, nil
}

// skip moves a row to the end of its list.
func (s *sitting) skip(st step) (view, error) {
	sh, err := s.open(&st, true)
	if err != nil {
		return view{}, err
	}
	e := s.entry(answers.Skip, st, *st.Row)
	if err := s.write(e.Entry); err != nil {
		return view{}, err
	}
	sh.remember(e)
	st.Row = nil
	return s.view(sh, st), nil
}

// undo takes back the reviewer's last step, of this sitting or an earlier one, and shows its row again.
func (s *sitting) undo(st step) (view, error) {
	sh, err := s.open(&st, false)
	if err != nil {
		return view{}, err
	}
	history := sh.history[st.Reviewer]
	if len(history) == 0 {
		return s.show(st)
	}
	last := history[len(history)-1]
	if last.Kind == answers.Skip {
		sh.history[st.Reviewer] = history[:len(history)-1]
		delete(sh.skipped[st.Reviewer], last.row)
	} else {
		e := s.entry(last.Kind, st, last.row)
		if err := s.write(e.Entry); err != nil {
			return view{}, err
		}
		s.saved--
		s.apply(sh, e)
	}

	order := []list{st.List, newRows, disputes, opinions}
	if last.IsRating() {
		order = map[answers.Kind][]list{answers.Answer: {newRows, opinions}, answers.Recheck: {rechecks}, answers.Settlement: {disputes}}[last.Kind]
	}
	st.List, st.Row = order[len(order)-1], &last.row
	if n := slices.IndexFunc(order, func(l list) bool { return sh.states[last.row].belongsIn(l, st.Reviewer) }); n >= 0 {
		st.List = order[n]
	}
	v := s.view(sh, st)
	v.Card.Reason = last.Reason
	return v, nil
}

func (s *sitting) entry(kind answers.Kind, st step, row int) located {
	return located{answers.Entry{Kind: kind, Ref: answers.RefOf(s.rows[row]), Label: st.Label, Reviewer: st.Reviewer}, row}
}

// apply brings the row up to date with a rating that has been written.
func (s *sitting) apply(sh *sheet, e located) {
	row := &s.rows[e.row]
	if row.Ratings == nil {
		row.Ratings = map[string][]label.Rating{}
	}
	row.Ratings[e.Label] = e.Apply(row.Ratings[e.Label])
	sh.update(e.row, row)
	sh.remember(e)
}

func (s *sitting) view(sh *sheet, st step) view {
	left := sh.left(st.Reviewer)
	v := view{Schema: sh.schema, Progress: sh.progress(left[newRows]), Left: left, List: st.List,
		CanUndo: len(sh.history[st.Reviewer]) > 0, Fit: s.opts.FitCommand(sh.schema.Name)}
	waiting := s.waiting(sh, st.List, st.Reviewer, 1)
	if s.opts.Queue != nil || st.List == disputes {
		v.Listed = s.listRows(sh, st.List, s.waiting(sh, st.List, st.Reviewer, len(s.rows)))
	}
	switch {
	case s.opts.Queue != nil:
	case st.Row != nil:
		v.Card = s.card(sh, st.List, *st.Row)
	case len(waiting) == 0:
	case st.List == newRows:
		v.Card = s.card(sh, st.List, s.nextNew(sh, waiting[0], st.Reviewer, v.Progress.Labelled, left[newRows]))
	default:
		v.Card = s.card(sh, st.List, waiting[0])
	}
	return v
}

func (s *sitting) card(sh *sheet, l list, row int) *card {
	c := &card{Row: row, ID: s.rows[row].ID, Kind: answers.Answer, reading: readingOf(s.rows[row].Content)}
	switch {
	case l == disputes, l == rechecks && sh.states[row].disputed:
		c.Kind, c.Ratings = answers.Settlement, sh.states[row].ratings
	case l == rechecks:
		c.Kind = answers.Recheck
	}
	return c
}

func (s *sitting) listRows(sh *sheet, l list, waiting []int) []listed {
	// The rows that suggest has picked from a queue come first.
	isPick := func(i int) bool { return l == newRows && sh.states[i].teaching }
	first := slices.DeleteFunc(slices.Clone(waiting), func(i int) bool { return !isPick(i) })
	rest := slices.DeleteFunc(slices.Clone(waiting), isPick)
	var all []listed
	for _, i := range append(first, rest...)[:min(len(waiting), mostListed)] {
		item := listed{Row: i, ID: s.rows[i].ID, Excerpt: excerpt(s.rows[i].Content)}
		if l == disputes {
			item.Ratings = sh.states[i].ratings
		}
		if s.opts.Queue != nil {
			item.URL = s.opts.Queue.RowURL(s.rows[i])
		}
		all = append(all, item)
	}
	return all
}
