package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	sources "github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// intake settles a fit's settings, in the order in which each makes the next askable.
// It calls no model.
type intake struct {
	*App
	interview
	settings settings.Settings
	dir      string
	origin   *origin
	// chosen are the labels as the source has them.
	chosen  []label.Schema
	surveys map[string]corpus.Balance
	// proposing is set when no fit follows, so no split is made.
	proposing bool
	// held is the run folder, once something has needed it.
	held *run.Folder
	// offer is the organisation's models, once something has needed them.
	offer *publish.Offer
	// yes is --yes.
	yes bool
}

func (in *intake) close() {
	in.origin.close()
	if in.held != nil {
		_ = in.held.Close() // every file in it is already whole
	}
}

// folder opens the run folder as late as can be, so that a mistyped command leaves none behind.
func (in *intake) folder() (*run.Folder, error) {
	if in.held == nil {
		f, err := run.Open(in.dir)
		if err != nil {
			return nil, err
		}
		in.held = &f
	}
	return in.held, nil
}

func corpusOptions(s settings.Settings, labels []label.Schema) corpus.Options {
	return corpus.Options{Labels: names(labels), Framing: s.Framing, Tolerance: s.Tolerance, EmptyIsNone: s.EmptyIsNone, OutputPaths: s.OutputPaths}
}

func names(labels []label.Schema) []string {
	all := make([]string, len(labels))
	for i, schema := range labels {
		all[i] = schema.Name
	}
	return all
}

// settle reads the source and asks what must be asked. It returns a job for each judge.
func (in *intake) settle(ctx context.Context) (jobs []*job, err error) {
	s := &in.settings
	if in.origin, err = in.read(ctx, &in.interview, s); err != nil {
		return nil, err
	}
	if err := in.chooseLabels(ctx); err != nil {
		return nil, err
	}
	if in.origin.client != nil {
		folder, err := in.folder()
		if err != nil {
			return nil, err
		}
		if err := (&sources.Source{Dataset: in.origin.Dataset}).MarkSuggested(*folder); err != nil {
			return nil, err
		}
		if err := in.fetch(ctx, in.origin, s.Content, *folder, ratedOn(in.chosen)); err != nil {
			return nil, err
		}
	}
	return in.makeJobs(ctx)
}

// propose fills in the settings that a fit would propose.
func (in *intake) propose(ctx context.Context) error {
	in.proposing = true
	if err := in.chooseLabels(ctx); err != nil {
		return err
	}
	jobs, err := in.makeJobs(ctx)
	if err != nil || !in.publishing() {
		return err
	}
	return in.askEvaluator(ctx, jobs)
}

func (in *intake) survey(schema label.Schema) corpus.Balance {
	if _, done := in.surveys[schema.Name]; !done {
		if in.surveys == nil {
			in.surveys = map[string]corpus.Balance{}
		}
		in.surveys[schema.Name] = corpus.Survey(in.origin.Dataset, schema, corpusOptions(in.settings, nil))
	}
	return in.surveys[schema.Name]
}

// makeJobs asks what depends on the content, and builds each judge's corpus.
func (in *intake) makeJobs(ctx context.Context) (jobs []*job, err error) {
	s := &in.settings
	if err := in.askFraming(ctx); err != nil {
		return nil, err
	}
	sets := [][]label.Schema{in.chosen}
	if s.PerLabel {
		sets = slices.Collect(slices.Chunk(in.chosen, 1))
	}
	for _, labels := range sets {
		j := &job{intake: in}
		options := corpusOptions(*s, labels)
		options.Unlinked = in.proposing
		if j.corpus, err = corpus.Build(in.origin.Dataset, options); err != nil {
			return nil, err
		}
		if err := j.corpus.Gate(); err != nil {
			return nil, err
		}
		if err := j.chooseMetrics(ctx); err != nil {
			return nil, err
		}
		if _, err := passingSides(j.labels, s.PassWhen, in.chosen); err != nil {
			return nil, err
		}
		jobs = append(jobs, j)
	}
	return jobs, in.askMeaning(ctx)
}

func (in *intake) askFraming(ctx context.Context) error {
	if in.settings.Framing != "" {
		return nil
	}
	proposal, why := corpus.ProposeFraming(in.origin.Dataset, in.chosen)
	framing, err := in.askOne(ctx, Question{
		Flag: "framing", Title: "What should the judge do?", Proposal: []string{string(proposal)}, Why: phrase.Sentence(why),
		Choices: []Choice{
			{string(label.Grader), "read the input and the app's output, and give the reviewer's verdict"},
			{string(label.Replicator), "read the input only, and predict the label"},
			{string(label.Corrector), "read the input and the app's own label, and give the right one"},
		},
	})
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
		q := Question{
			Flag: "question", Prefix: in.prefix(schema), Optional: true, Title: fmt.Sprintf("What does %q mean, in your words?", schema.Name),
			Why: "The question that a reviewer answers. Leave it empty to have it worked out from the rows.",
		}
		if schema.Description != "" {
			q.Proposal, q.Why = []string{schema.Description}, "This is the label's own description."
		}
		meaning, err := in.askOne(ctx, q)
		if err != nil {
			return err
		}
		if meaning != "" && meaning != schema.Description {
			s.Questions = s.Questions.With(schema.Name, in.chosen, meaning)
		}
	}
	if len(s.Notes) == 0 {
		s.Notes, err = in.ask(ctx, Question{
			Flag: "note", Optional: true, Many: true, Title: "What do reviewers know about the product that the rows do not show?",
			Why: "Policies, limits, what a tool can do: one fact a line, or nothing. The judge gets them word for word.",
		})
	}
	return err
}
