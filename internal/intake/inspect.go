package intake

import (
	"context"
	"errors"
	"slices"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/trace"
)

// Inspection is what a source has to offer.
type Inspection struct {
	Source string           `json:"source"`
	Format string           `json:"format"`
	Rows   int              `json:"rows"`
	Labels []corpus.Balance `json:"labels"`
	// Columns gives the role of each column of a file.
	Columns []trace.Column `json:"columns,omitempty"`
	// Skipped counts entries that are not human labels, by cause.
	Skipped map[string]int `json:"skipped,omitempty"`
	// ContentRoutes counts the few rows of a queue that were tried, by the route that gave their content.
	ContentRoutes map[string]int `json:"content_routes,omitempty"`
	Warnings      []string       `json:"warnings,omitempty"`
	// Command is the fit that is proposed, and Questions the settings in it that the user
	// has to agree to. Where no fit can be made, Blocker says why.
	Command   string         `json:"command,omitempty"`
	Questions []ask.Question `json:"questions,omitempty"`
	Blocker   string         `json:"blocker,omitempty"`
}

// Inspect reads a source and proposes a fit. It calls no model and writes nothing.
func Inspect(ctx context.Context, h *host.Host, s settings.Settings) (*Inspection, error) {
	h.Backend, h.ProjectID = s.Backend, s.ProjectID
	in := &intake{host: h, settings: s, surveys: map[string]corpus.Balance{}, inspecting: true}
	err := in.read(ctx)
	if origin.IsQueue(s) {
		err = h.Interview.Unanswered(settings.Command("", slices.Concat([]string{"inspect"}, s.Sources, []string{"--backend", h.Backend})...), err)
	}
	if err != nil {
		return nil, err
	}
	ds := in.source.Dataset
	shown := ds.Labels
	if len(s.Labels) > 0 {
		if shown, err = in.source.PickLabels(s.Labels); err != nil {
			return nil, err
		}
	}
	result := &Inspection{Source: ds.Name, Format: ds.Format, Rows: ds.Count(), Labels: []corpus.Balance{}, Columns: ds.Columns, Skipped: ds.Skipped, Warnings: ds.Warnings}
	for i, c := range result.Columns {
		if slices.ContainsFunc(h.Interview.Missing, func(q ask.Question) bool { return q.Flag == source.RoleFlag(c.Role) && q.Proposal[0] == c.Name }) {
			result.Columns[i].Why = "proposed"
		}
	}
	for _, schema := range shown {
		result.Labels = append(result.Labels, in.survey(schema))
	}
	// The fit's own intake makes the proposals, with nobody to ask.
	h.Interview.Asker = nil
	err = in.source.Probe(ctx, origin.RatedOn(shown))
	if err == nil {
		result.ContentRoutes, result.Warnings = in.source.Fetched.Routes, ds.Warnings
		err = in.propose(ctx)
	}
	kind, hint := problem.Of(err)
	switch {
	case err == nil:
		result.Command, result.Questions = settings.FitCommand(in.settings, ""), h.Interview.Missing
	case kind == problem.Failed && !errors.Is(err, datadog.ErrContentGone):
		return nil, err
	default:
		result.Blocker = phrase.Sentence(err.Error()) + " " + phrase.Sentence(hint)
	}
	return result, nil
}

// propose fills in the settings that a fit would propose.
func (in *intake) propose(ctx context.Context) error {
	if err := in.chooseLabels(ctx); err != nil {
		return err
	}
	judges, err := in.planJudges(ctx, false)
	if err != nil || in.source.Queue == nil || in.settings.NoPublish {
		return err
	}
	var planned []deploy.Planned
	for _, j := range judges {
		planned = append(planned, deploy.Planned{Labels: j.Labels})
	}
	in.settings, err = deploy.New(in.host, in.chosen).Propose(ctx, in.settings, planned, in.source.Fetched.MLApps)
	return err
}
