package apply

import (
	"slices"

	"github.com/judgefit/judgefit/internal/backlog"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source"
)

// layOutColumns sets the header: the source's columns, and then the verdict's. The verdicts
// of an earlier apply give way to the new ones. A column of the user's own that has one of
// their names is kept under another.
func (l *labeller) layOutColumns() {
	b := l.backlog
	verdict := verdictHeader(l.prompt.Labels)
	appliedBefore := !slices.ContainsFunc(source.VerdictColumns, func(name string) bool { return b.Columns.Named(name) < 0 })
	if appliedBefore {
		b.DropColumns(func(name string) bool { return slices.Contains(verdict, name) })
	}
	for _, name := range verdict {
		for i := b.Columns.Named(name); i >= 0; i = b.Columns.Named(name) {
			own := b.Columns[i].Name
			renamed := "source_" + own
			for b.Columns.Named(renamed) >= 0 {
				renamed = "source_" + renamed
			}
			b.Columns[i].Name = renamed
			l.warn("The source's own column %q is written as %q, since the verdicts take that name.", own, renamed)
		}
	}
	l.header = slices.Concat(b.Columns.Names(), verdict)
}

// checkReplaceable lets an earlier file go only if each of its rows is judged again, or has since been labelled.
func (l *labeller) checkReplaceable(path string) error {
	if _, exists := l.target.Replaces(); !exists {
		return nil
	}
	if l.result.Rows == 0 {
		return problem.New(problem.Usage, "%s has no unlabelled row, and an empty file would replace %s", l.backlog.Name, path).Try(backlog.KeepHint)
	}
	covered, err := l.backlog.Covers(path)
	if err != nil || covered {
		return err
	}
	return problem.New(problem.Usage, "%s holds rows that are not in %s, and their verdicts would be lost", path, l.backlog.Name).Try(backlog.KeepHint)
}

// verdictHeader names a column for each label, and then source.VerdictColumns.
func verdictHeader(labels []label.Schema) []string {
	var header []string
	for _, schema := range labels {
		header = append(header, source.JudgeLabelColumn+"_"+schema.Name)
	}
	if len(labels) == 1 {
		header[0] = source.JudgeLabelColumn
	}
	return append(header, source.VerdictColumns...)
}

// verdictCells fills the columns of verdictHeader.
func (l *labeller) verdictCells(pass judge.Pass) []any {
	n := len(l.prompt.Labels)
	cells := make([]any, n+len(source.VerdictColumns))
	for i, value := range pass.Labels {
		cells[i] = value
	}
	if pass.Confidence != nil {
		cells[n] = *pass.Confidence
	}
	if pass.Failure == "" {
		cells[n+1] = pass.Reasoning
	} else {
		cells[n+2] = string(pass.Failure)
	}
	cells[n+3] = l.result.Judge
	return cells
}
