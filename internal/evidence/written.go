package evidence

import (
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence/template"
	"github.com/judgefit/judgefit/internal/trace"
)

// Written is a template that someone wrote for Datadog, and renders rows as Datadog would.
// Unlike a map, it is not stripped for a framing. It is safe for concurrent use.
type Written struct {
	*template.Template
	view view
}

// CompileTemplate reads the user message of an evaluator with this scope and search filter.
func CompileTemplate(text, scope, filter string) (*Written, error) {
	t, err := template.Parse(text)
	if err != nil {
		return nil, err
	}
	match, _ := splitQuery(filter)
	return &Written{Template: t, view: view{scope: scope, match: match}}, nil
}

// Render returns the user message for a row. It reports false when the evaluator would not
// run on the row, or no placeholder finds anything in it.
func (w *Written) Render(c trace.Content) (string, bool) {
	root := w.view.root(c)
	if root == nil || !slices.ContainsFunc(w.Placeholders(), func(p template.Path) bool { return strings.TrimSpace(p.Text(root)) != "" }) {
		return "", false
	}
	return w.Template.Render(root), true
}
