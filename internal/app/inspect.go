package app

import (
	"context"
	"errors"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/settings"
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
	Command   string     `json:"command,omitempty"`
	Questions []Question `json:"questions,omitempty"`
	Blocker   string     `json:"blocker,omitempty"`
}

// Inspect reads a source and proposes a fit. It calls no model and writes nothing.
// Start the settings from NewSettings.
func (a *App) Inspect(ctx context.Context, s settings.Settings) (*Inspection, error) {
	in := &intake{App: a, interview: interview{asker: a.Asker}, settings: s}
	defer in.close()
	var err error
	if in.origin, err = a.read(ctx, &in.interview, &in.settings); err != nil || len(in.missing) > 0 {
		return nil, in.unanswered(settings.Command("", slices.Concat([]string{"inspect"}, s.Sources, []string{"--backend", in.settings.Backend})...), err)
	}
	ds, shown := in.origin.Dataset, in.origin.Labels
	if len(s.Labels) > 0 {
		if shown, err = pickLabels(ds, s.Labels); err != nil {
			return nil, err
		}
	}
	result := &Inspection{Source: ds.Name, Format: ds.Format, Rows: len(ds.Rows), Labels: []corpus.Balance{}, Columns: ds.Columns, Skipped: ds.Skipped, Warnings: ds.Warnings}
	for _, schema := range shown {
		result.Labels = append(result.Labels, in.survey(schema))
	}
	// The fit's own intake makes the proposals, with nobody to ask.
	in.asker = nil
	if err = in.probe(ctx, shown); err == nil {
		result.ContentRoutes = in.origin.fetched.Routes
		err = in.propose(ctx)
	}
	kind, hint := problem.Of(err)
	switch {
	case err == nil:
		result.Command, result.Questions = settings.FitCommand(in.settings, ""), in.missing
	case kind == problem.Failed && !errors.Is(err, datadog.ErrContentGone):
		return nil, err
	default:
		result.Blocker = phrase.Sentence(err.Error()) + " " + phrase.Sentence(hint)
	}
	return result, nil
}

// probe tries a few labelled rows of a queue, to learn whether their content can still be had.
func (in *intake) probe(ctx context.Context, labels []label.Schema) error {
	if in.origin.client == nil {
		return nil
	}
	options, err := fetchOptions(in.settings.Content, ratedOn(labels))
	if err == nil {
		in.origin.fetched, err = in.origin.client.Probe(ctx, in.origin.Dataset, options)
	}
	return err
}
