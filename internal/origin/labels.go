package origin

import (
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
)

// Targets lists the labels that a judge can be scored on.
func (s *Source) Targets() []label.Schema {
	return slices.DeleteFunc(slices.Clone(s.Dataset.Labels), func(l label.Schema) bool { return l.Type == label.Text })
}

// PickLabels finds the named labels, each once.
func (s *Source) PickLabels(names []string) ([]label.Schema, error) {
	ds := s.Dataset
	var picked []label.Schema
	for _, name := range names {
		i := slices.IndexFunc(ds.Labels, func(l label.Schema) bool { return label.Fold(l.Name) == label.Fold(name) })
		switch {
		case i < 0:
			return nil, problem.New(problem.Usage, "%s has no label %q", ds.Name, name).Try("its labels are %s", strings.Join(label.Names(s.Targets()), ", "))
		case ds.Labels[i].Type == label.Text:
			return nil, problem.New(problem.Usage, "%s is free text, which a judge cannot be scored on", name).Try("pick another label or, if its values are classes, add --type categorical")
		case !slices.Contains(label.Names(picked), ds.Labels[i].Name):
			picked = append(picked, ds.Labels[i])
		}
	}
	return picked, nil
}

// MarkSuggested sets Suggested on the rows that the folder remembers as picked from a queue.
func (s *Source) MarkSuggested(folder run.Folder) error {
	picked, err := folder.Suggested()
	if err != nil {
		return err
	}
	for i, row := range s.Dataset.Rows {
		s.Dataset.Rows[i].Suggested = row.Suggested || picked[row.ID]
	}
	return nil
}
