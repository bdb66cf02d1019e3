// Package intake reads a source and settles what is to be fitted, asking in the order in
// which each answer makes the next askable. It calls no model. Start at Settle.
package intake

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// Outcome is what the intake settled.
type Outcome struct {
	// Settings are the user's, with the answers. After an error they are all that is filled in.
	Settings settings.Settings
	Source   *origin.Source
	// Chosen are the labels as the source has them.
	Chosen []label.Schema
	// Judges has one entry, or one for each label of a --per-label fit.
	Judges []Judge
}

// Judge is the rows and labels of one judge that is to be fitted.
type Judge struct {
	Corpus *corpus.Corpus
	Labels []run.Label
}

// intake is the state of one Settle or Inspect.
type intake struct {
	host     *host.Host
	settings settings.Settings
	source   *origin.Source
	chosen   []label.Schema
	surveys  map[string]corpus.Balance
	// inspecting is set where the rows are only counted, and no fit follows.
	inspecting bool
}

// Settle reads the source and asks what must be asked. It calls openFolder only for a
// queue, whose content is kept there, so that a mistyped command leaves no folder behind.
// A refit is not offered the optional questions again.
func Settle(ctx context.Context, h *host.Host, given settings.Settings, refit bool, openFolder func() (run.Folder, error)) (Outcome, error) {
	in := &intake{host: h, settings: given, surveys: map[string]corpus.Balance{}}
	judges, err := in.settle(ctx, openFolder)
	if err == nil && !refit {
		err = in.askMeaning(ctx)
	}
	return Outcome{Settings: in.settings, Source: in.source, Chosen: in.chosen, Judges: judges}, err
}

// Read only reads the source, and asks what its columns are for as a fit would.
func Read(ctx context.Context, h *host.Host, given settings.Settings) (Outcome, error) {
	in := &intake{host: h, settings: given}
	err := in.read(ctx)
	return Outcome{Settings: in.settings, Source: in.source}, err
}

func (in *intake) settle(ctx context.Context, openFolder func() (run.Folder, error)) ([]Judge, error) {
	if err := in.read(ctx); err != nil {
		return nil, err
	}
	if err := in.chooseLabels(ctx); err != nil {
		return nil, err
	}
	if in.source.Queue != nil {
		folder, err := openFolder()
		if err != nil {
			return nil, err
		}
		if err := in.source.MarkSuggested(folder); err != nil {
			return nil, err
		}
		if err := in.source.Fetch(ctx, in.host.Events, folder, origin.RatedOn(in.chosen)); err != nil {
			return nil, err
		}
	}
	return in.planJudges(ctx, true)
}

func (in *intake) read(ctx context.Context) (err error) {
	if len(in.settings.Sources) > 0 && !origin.IsQueue(in.settings) {
		in.host.Events.Phase("Reading " + strings.Join(in.settings.Sources, ", "))
		return in.settleColumns(ctx)
	}
	in.source, err = origin.Read(ctx, in.host, in.settings)
	in.settings.Backend = cmp.Or(in.host.Backend, in.settings.Backend)
	return err
}

func (in *intake) survey(schema label.Schema) corpus.Balance {
	if _, done := in.surveys[schema.Name]; !done {
		in.surveys[schema.Name] = corpus.Survey(in.source.Dataset, schema, in.settings.CorpusOptions(nil))
	}
	return in.surveys[schema.Name]
}

// planJudges asks what depends on the content, and builds each judge's corpus. Finding
// related rows is slow, so it is done only for a corpus that will be split.
func (in *intake) planJudges(ctx context.Context, toSplit bool) (judges []Judge, err error) {
	if err := in.askFraming(ctx); err != nil {
		return nil, err
	}
	sets := [][]label.Schema{in.chosen}
	if in.settings.PerLabel {
		sets = slices.Collect(slices.Chunk(in.chosen, 1))
	}
	for _, labels := range sets {
		options := in.settings.CorpusOptions(labels)
		options.Unlinked = !toSplit
		var j Judge
		if j.Corpus, err = corpus.Build(in.source.Dataset, options); err != nil {
			return nil, err
		}
		if err := j.Corpus.Gate(); err != nil {
			return nil, err
		}
		// Replies that are compared with each other are given as context.
		if err := j.Corpus.CheckOutput(in.source.Dataset.Name); err != nil && in.settings.ContextColumns == nil && in.source.Queue == nil {
			return nil, err
		}
		if j.Labels, err = in.chooseMetrics(ctx, j.Corpus); err != nil {
			return nil, err
		}
		if err := deploy.New(in.host, in.chosen).CheckSides(in.settings, j.Labels); err != nil {
			return nil, err
		}
		judges = append(judges, j)
	}
	return judges, nil
}

func (in *intake) askFraming(ctx context.Context) error {
	if in.settings.Framing != "" {
		return nil
	}
	framing, err := in.host.Interview.One(ctx, framingQuestion(corpus.ProposeFraming(in.source.Dataset, in.chosen)))
	in.settings.Framing = label.Framing(framing)
	return err
}

// askMeaning offers the two things that only the user can tell the writer.
func (in *intake) askMeaning(ctx context.Context) (err error) {
	s := &in.settings
	for _, schema := range in.chosen {
		if s.Questions.Last(schema.Name, in.chosen) != "" {
			continue
		}
		meaning, err := in.host.Interview.One(ctx, meaningQuestion(schema, in.chosen))
		if err != nil {
			return err
		}
		if meaning != "" && meaning != schema.Description {
			s.Questions = s.Questions.With(schema.Name, in.chosen, meaning)
		}
	}
	if len(s.Notes) == 0 {
		s.Notes, err = in.host.Interview.Ask(ctx, notesQuestion())
	}
	return err
}
