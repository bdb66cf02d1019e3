package stats

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
)

// Match says what a near miss earns under MeanCredit.
type Match string

// The match modes.
const (
	MatchExact   Match = "exact"   // nothing
	MatchJaccard Match = "jaccard" // the share of options in common
	MatchGroups  Match = "groups"  // as Jaccard, and part credit for an option of the same group
)

// Groups is the user's own taxonomy of options that are near misses for each other.
type Groups struct {
	Groups        [][]string `json:"groups"`
	PartialCredit float64    `json:"partial_credit"`
}

// ParseGroups reads a groups file. Partial credit is 0.5 unless the file says otherwise.
func ParseGroups(data []byte) (*Groups, error) {
	const form = `write it as {"groups": [["refund", "chargeback"], ["login", "password"]], "partial_credit": 0.5}`
	g := &Groups{PartialCredit: 0.5}
	if err := json.Unmarshal(data, g); err != nil {
		return nil, problem.New(problem.Usage, "cannot read the groups file: %w", err).Try(form)
	}
	if len(g.Groups) == 0 {
		return nil, problem.New(problem.Usage, "the groups file has no groups").Try(form)
	}
	if g.PartialCredit < 0 || g.PartialCredit > 1 {
		return nil, problem.New(problem.Usage, "partial_credit is %v, which is not between 0 and 1", g.PartialCredit).Try(form)
	}
	return g, nil
}

// near reports whether two options share a group.
func (g *Groups) near(a, b string) bool {
	has := func(group []string, option string) bool {
		option = label.Fold(option)
		return slices.ContainsFunc(group, func(member string) bool { return label.Fold(member) == option })
	}
	return slices.ContainsFunc(g.Groups, func(group []string) bool { return has(group, a) && has(group, b) })
}

func (g *Groups) joinsAny(options []string) bool {
	for i, a := range options {
		if slices.ContainsFunc(options[:i], func(b string) bool { return g.near(a, b) }) {
			return true
		}
	}
	return false
}

func (s *Scorer) setMatch(schema label.Schema, choice Choice) error {
	usual := MatchExact
	if choice.Groups != nil {
		usual = MatchGroups
	} else if s.Metric == MeanCredit {
		usual = MatchJaccard
	}
	s.Match, s.Groups = cmp.Or(Match(label.Fold(string(choice.Match))), usual), choice.Groups
	switch {
	case !slices.Contains([]Match{MatchExact, MatchJaccard, MatchGroups}, s.Match):
		return problem.New(problem.Usage, "%.60q is not a match mode", choice.Match).Try("choose exact, jaccard or groups")
	case (s.Match == MatchGroups) != (s.Groups != nil):
		return problem.New(problem.Usage, "--match groups and --groups FILE go together").Try("give both, or neither")
	case s.Match != MatchExact && s.Metric != MeanCredit:
		return problem.New(problem.Usage, "%s gives no partial credit, so --match %s has no effect", s.Metric, s.Match).
			Try("use --metric %s, or --match exact", MeanCredit)
	case s.Groups != nil && !s.Groups.joinsAny(schema.Options):
		return problem.New(problem.Usage, "no group holds two options of %s", schema.Name).Try("its options are %.300s", join(schema.Options))
	}
	return nil
}

// PartialCredit reports whether a near miss can earn something.
func (s Scorer) PartialCredit() bool { return s.Metric == MeanCredit && s.Match != MatchExact }

// CountsOptions reports whether a multi-select label's classes are its options. They are
// its combinations only for a metric that is defined over those.
func (s Scorer) CountsOptions() bool {
	return s.PerOption || s.Metric == MeanCredit || s.Metric == Accuracy
}

// credit is what a prediction earns on one row, from 0 to 1.
func (s Scorer) credit(truth, pred label.Value) float64 {
	switch {
	case pred.IsZero():
		return 0
	case pred == truth:
		return 1
	case !s.PartialCredit():
		return 0
	}
	return s.overlap(truth.Options(), pred.Options())
}

// overlap is the Jaccard index of two sets of options. With groups, a missed option
// pairs up with one stray option of its group, and the pair earns partial credit.
func (s Scorer) overlap(truth, pred []string) float64 {
	var earned float64
	var paired []string
	union := len(truth) + len(pred)
	for _, option := range truth {
		if slices.Contains(pred, option) {
			earned++
			union--
		} else if s.Groups != nil {
			i := slices.IndexFunc(pred, func(stray string) bool {
				return !slices.Contains(truth, stray) && !slices.Contains(paired, stray) && s.Groups.near(option, stray)
			})
			if i >= 0 {
				paired = append(paired, pred[i])
				earned += s.Groups.PartialCredit
				union--
			}
		}
	}
	if union == 0 {
		return 1
	}
	return earned / float64(union)
}
