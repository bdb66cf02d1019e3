package judging

import (
	"cmp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/trace"
)

// ReadingSettings lays the flags over the run's own settings.
func ReadingSettings(c *run.Config, flags settings.Settings) settings.Settings {
	s := c.Settings
	// A sheet and a content file belong to the fit's source, and say nothing of another.
	same := slices.ContainsFunc(flags.Sources, func(name string) bool { return slices.Contains(s.Sources, name) })
	if !same {
		s.Sheet, s.Content, s.ProjectID = "", "", ""
	}
	// A backend would turn the name of a missing file into a queue's.
	if !same && !origin.IsQueue(flags) {
		s.Backend = ""
	}
	for stored, given := range map[*string]string{
		&s.IDColumn: flags.IDColumn, &s.InputColumn: flags.InputColumn, &s.OutputColumn: flags.OutputColumn,
		&s.ReasonColumn: flags.ReasonColumn, &s.RaterColumn: flags.RaterColumn, &s.GroupColumn: flags.GroupColumn,
		&s.Sheet: flags.Sheet, &s.Content: flags.Content, &s.Backend: flags.Backend, &s.ProjectID: flags.ProjectID,
	} {
		*stored = cmp.Or(given, *stored)
	}
	if flags.ContextColumns != nil {
		s.ContextColumns = flags.ContextColumns
	}
	if flags.ExcludeColumns != nil {
		s.ExcludeColumns = flags.ExcludeColumns
	}
	s.Trusted = ContextColumns(c)
	s.Sources = flags.Sources
	s.Labels = label.Names(c.Judge.Labels)
	if len(flags.Labels) == len(s.Labels) {
		s.Labels = flags.Labels
	}

	// A few new rows must not be given another type, or another spelling of a class, than the judge's.
	types, aliases := map[string]label.Type{}, map[string]string{}
	for i, l := range c.Labels {
		fromAssessments := s.Framing == label.Grader && len(l.Balance.Assessments) > 0
		stated := cmp.Or(s.Types[l.Schema.Name], s.Types[""])
		if !fromAssessments {
			types[s.Labels[i]] = l.Schema.Type
		} else if stated != "" {
			types[s.Labels[i]] = stated
		}
		for _, option := range l.Schema.Options {
			aliases[label.Fold(option)] = option
		}
	}
	for _, given := range []map[string]string{s.Aliases, flags.Aliases} {
		for written, meant := range given {
			aliases[label.Fold(written)] = meant
		}
	}
	s.Types, s.Aliases = types, aliases
	return s
}

// ContextColumns names the columns that a run's judge could read, beside the input and the output.
func ContextColumns(c *run.Config) (names []string) {
	for _, column := range c.Source.Columns {
		if column.Role == trace.RoleContext {
			names = append(names, column.Name)
		}
	}
	return names
}

// MissingFields finds what the judge reads and no row has. One row without a field is
// ordinary; a whole source without it would be judged blind, and the verdicts would look the same.
type MissingFields struct {
	fields []string
	begun  bool
}

// Add looks at one more row.
func (m *MissingFields) Add(reads evidence.Map, content trace.Content) {
	if m.begun && len(m.fields) == 0 {
		return
	}
	missing := reads.Missing(content)
	if m.begun {
		missing = slices.DeleteFunc(missing, func(name string) bool { return !slices.Contains(m.fields, name) })
	}
	m.fields, m.begun = missing, true
}

// Check refuses the named source. It lets a column pass that is there and happens to be empty.
func (m *MissingFields) Check(name string, columns Columns) error {
	fields := slices.DeleteFunc(m.fields, func(field string) bool {
		if role := trace.Role(field); role == trace.RoleInput || role == trace.RoleOutput {
			return columns.With(role) >= 0
		}
		i := columns.Named(field)
		return i >= 0 && columns[i].Role == trace.RoleContext
	})
	if len(fields) == 0 {
		return nil
	}
	hint := "name the columns with --input-column, --output-column and --context-column, or give the traces with --content"
	if len(columns) > 0 {
		hint += "; it has " + strings.Join(columns.Names(), ", ")
	}
	return problem.New(problem.Usage, "%s lacks what the judge reads: %s", name, strings.Join(fields, ", ")).Try("%s", hint)
}
