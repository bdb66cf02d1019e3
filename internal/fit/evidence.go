package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/writer"
)

// Evidence is what a judge will be shown.
type Evidence struct {
	// Plain is the judge before anything is learnt, with the map.
	Plain *judge.Prompt
	// OutOfReach is set when the reviewers' reasons rest on something that no span holds.
	OutOfReach bool
	Warnings   []string
}

// SearchesEvidence reports whether FindEvidence would ask the writer.
func (p Plan) SearchesEvidence(train corpus.Train) bool {
	return p.Evidence == nil && p.Earlier == nil && slices.ContainsFunc(train, func(row corpus.Row) bool { return len(row.Content.Traces) > 0 })
}

// FindEvidence settles the map: the user's, or else the one that the writer finds in the train
// rows' traces. With a nil writer, or no traces, it is each row's own input and output.
func FindEvidence(ctx context.Context, plan Plan, w writer.Writer, train corpus.Train) (e Evidence, err error) {
	m := evidence.Default(corpus.Contents(train), plan.Framing)
	if plan.Evidence != nil {
		m = *plan.Evidence
	}
	if plan.Earlier != nil {
		m = plan.Earlier.Prompt.Evidence
	}
	if w != nil && plan.SearchesEvidence(train) {
		found, outOfReach, err := search(ctx, plan, w, train)
		switch {
		case errors.Is(err, writer.ErrUseless):
			e.Warnings = append(e.Warnings, fmt.Sprintf("The judge starts with each trace's own input and output, because in finding the evidence %v.", err))
		case err != nil:
			return e, err
		case len(found.Selectors) > 0:
			m, e.OutOfReach = found, outOfReach
		}
	}
	if m, err = m.WithScope(plan.Scope, plan.Filter); err != nil {
		return e, err
	}
	if m, err = m.For(plan.Framing); err != nil {
		return e, err
	}
	if losses := m.Losses(); plan.Deployable && len(losses) > 0 {
		e.Warnings = append(e.Warnings, "A Datadog template cannot express all of your evidence map, so the judge is fitted on the form that can ship: "+strings.Join(losses, "; ")+".")
		m = m.Deployable()
	}
	e.Plain, err = plan.blank(m)
	return e, err
}

// search joins the places that the writer finds for each label.
func search(ctx context.Context, plan Plan, w writer.Writer, train corpus.Train) (m evidence.Map, outOfReach bool, err error) {
	contentType := evidence.TypeOf(corpus.Contents(train))
	var places []evidence.Place
	var rationales []string
	for i, target := range plan.Targets {
		finding, err := w.FindEvidence(ctx, target.Task, train, i)
		if err != nil {
			return m, false, err
		}
		for _, place := range finding.Places {
			if !m.Has(place) {
				places = append(places, place)
				m = evidence.FromPlaces(contentType, places, "")
			}
		}
		rationales = append(rationales, finding.Rationale)
		outOfReach = outOfReach || finding.OutOfReach
	}
	// The map is safe to commit, so its rationale may quote no row.
	quotes := writer.NewGuard(train, nil).Quotes(rationales...)
	for i, rationale := range rationales {
		if quotes[i] == "" {
			m.Rationale = strings.TrimSpace(m.Rationale + " " + rationale)
		}
	}
	return m, outOfReach, nil
}

// Renderable returns the rows in which the prompt's map finds something.
func Renderable[Rows ~[]corpus.Row](prompt *judge.Prompt, rows Rows) Rows {
	return slices.DeleteFunc(slices.Clone(rows), func(row corpus.Row) bool {
		_, ok := prompt.Render(row.Content)
		return !ok
	})
}
