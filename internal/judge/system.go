package judge

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/judgefit/judgefit/internal/label"
)

//go:embed system.txt
var systemText string

var systemTemplate = template.Must(template.New("system").Funcs(template.FuncMap{"quote": compact}).Parse(systemText))

// system writes the rubric, the warning about instructions and the reply format.
// It holds nothing of any row, so a provider can cache it across all of them.
func (p *Prompt) system() (string, error) {
	if len(p.Rubric.Criteria) != len(p.Labels) {
		return "", fmt.Errorf("the rubric covers %d labels, but the judge has %d", len(p.Rubric.Criteria), len(p.Labels))
	}
	type section struct {
		Name string
		Pair *label.Pair
		Criteria
	}
	sections := make([]section, len(p.Labels))
	for i, schema := range p.Labels {
		sections[i] = section{schema.Name, schema.Pair, p.Rubric.Criteria[i]}
	}
	var b strings.Builder
	err := systemTemplate.Execute(&b, struct {
		*Prompt
		Sections []section
	}{p, sections})
	return strings.TrimSpace(b.String()), err
}

// Blank returns the criteria of a label before anything is learnt: the question, and
// the classes by name. A scale's classes are its points, or five spread along it.
func Blank(schema label.Schema, question string) Criteria {
	c := Criteria{Question: question}
	values := schema.Classes()
	if scale := schema.Scale; schema.Type == label.Numeric && scale != nil {
		steps := 4.0
		if span := scale.Max - scale.Min; scale.Integer && span <= 6 {
			steps = max(span, 1)
		}
		for i := range int(steps) + 1 {
			values = append(values, label.Number(scale.Round(scale.Min+(scale.Max-scale.Min)*float64(i)/steps)))
		}
		values = slices.Compact(values)
	}
	for _, v := range values {
		c.Classes = append(c.Classes, Class{Name: v.String()})
	}
	return c
}
