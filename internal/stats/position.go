package stats

import "github.com/judgefit/judgefit/internal/label"

// Position says how often a pairwise judge's verdict depends on which output comes first.
type Position struct {
	// Pairs counts the rows that were answered in both orders, and Changed those on which
	// the two verdicts differ.
	Pairs   int `json:"pairs"`
	Changed int `json:"changed"`
	// First and Second count the rows on which it preferred that place both times. The rest
	// of Changed moved to or from a tie.
	First  int `json:"prefers_first"`
	Second int `json:"prefers_second"`
}

// position reads each row's first two passes, of which the second had the outputs swapped.
// It is nil for any other kind of label, or with no such row.
func (s Scorer) position(rows []Observation) *Position {
	if s.Preference == nil {
		return nil
	}
	var p Position
	first, second := label.Choice(s.Preference.Answers[0]), label.Choice(s.Preference.Answers[1])
	for _, row := range rows {
		if len(row.Passes) < 2 || !row.Passes[1].Swapped || row.Passes[0].Value.IsZero() || row.Passes[1].Value.IsZero() {
			continue
		}
		given, swapped := row.Passes[0].Value, row.Passes[1].Value
		p.Pairs++
		if given != swapped {
			p.Changed++
		}
		switch {
		case given == first && swapped == second:
			p.First++
		case given == second && swapped == first:
			p.Second++
		}
	}
	if p.Pairs == 0 {
		return nil
	}
	return &p
}
