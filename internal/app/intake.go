package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/trace"
)

// intake settles a fit's settings, in the order in which each makes the next askable.
// It calls no model.
type intake struct {
	*App
	interview
	settings run.Settings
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

func corpusOptions(s run.Settings, labels []label.Schema) corpus.Options {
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
		if err := markSuggested(*folder, in.origin.Dataset); err != nil {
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

// targets lists the labels that a judge can be fitted to: all but text.
func targets(ds *trace.Dataset) []label.Schema {
	return slices.DeleteFunc(slices.Clone(ds.Labels), func(s label.Schema) bool { return s.Type == label.Text })
}

func (in *intake) chooseLabels(ctx context.Context) (err error) {
	s := &in.settings
	if len(s.Labels) == 0 {
		if s.Labels, err = in.askLabels(ctx); err != nil {
			return err
		}
		// What a column is, a leak for one, depends on which labels are chosen.
		if in.origin.client == nil && len(in.origin.Labels) > len(s.Labels) && !slices.Contains(s.Sources, "-") {
			if in.origin.Dataset, err = in.readFiles(ctx, &in.interview, s); err != nil {
				return err
			}
		}
	}
	if in.chosen, err = pickLabels(in.origin.Dataset, s.Labels); err != nil {
		return err
	}
	if err := cmp.Or(checkPrefixes("--question", s.Questions, in.chosen), checkPrefixes("--metric", s.Metrics, in.chosen), checkPrefixes("--scale", s.Scales, in.chosen)); err != nil {
		return err
	}
	if err := setScales(in.origin.Dataset, in.chosen, s.Scales); err != nil {
		return err
	}
	for _, schema := range in.chosen {
		balance := in.survey(schema)
		if balance.Gate != "" {
			return gateProblem(balance)
		}
	}
	if len(in.chosen) == 1 {
		s.Joint, s.PerLabel = false, false
	}
	if len(in.chosen) == 1 || s.Joint || s.PerLabel {
		return nil
	}
	mode, err := in.askOne(ctx, Question{
		Title: "One judge for all of these labels, or one each?", Proposal: []string{"joint"},
		Why: "A joint judge reads each row once, so it costs one call where separate judges cost one each.",
		Choices: []Choice{
			{"joint", "one call and one evaluator for all the labels"},
			{"per-label", "a separate fit and evaluator for each label"},
		},
	})
	s.Joint, s.PerLabel = mode == "joint", mode == "per-label"
	return err
}

func gateProblem(balances ...corpus.Balance) error {
	var causes []string
	for _, b := range balances {
		causes = append(causes, fmt.Sprintf("%s cannot be fitted: %s (%s)", b.Name, b.Gate, b))
	}
	return problem.New(problem.Gate, "%s", strings.Join(causes, "; ")).Try("label more rows, above all of the answers that are missing, and run this again")
}

func (in *intake) askLabels(ctx context.Context) ([]string, error) {
	ds := in.origin.Dataset
	all := targets(ds)
	if len(all) == 0 {
		return nil, noLabel(ds)
	}
	q := Question{Flag: "label", Title: "Which labels should the judge learn?", Why: "It has the most usable rows.", Many: true}
	var refused []corpus.Balance
	most := 0
	for _, schema := range all {
		balance := in.survey(schema)
		if balance.Gate != "" {
			refused = append(refused, balance)
			continue
		}
		q.Choices = append(q.Choices, Choice{schema.Name, balance.String()})
		if balance.Usable > most {
			q.Proposal, most = []string{schema.Name}, balance.Usable
		}
	}
	switch {
	case len(q.Choices) == 0:
		return nil, gateProblem(refused...)
	case len(all) == 1:
		return q.Proposal, nil
	}
	q.Why += " The labels that can be fitted are " + strings.Join(choiceValues(q.Choices), ", ") + "."
	return in.ask(ctx, q)
}

func choiceValues(choices []Choice) []string {
	values := make([]string, len(choices))
	for i, choice := range choices {
		values[i] = choice.Value
	}
	return values
}

func noLabel(ds *trace.Dataset) error {
	if ds.QueueID != "" {
		return problem.New(problem.Gate, "the queue %q has no boolean, categorical or numeric label", ds.Name).Try("add one to its schema, and have some rows labelled")
	}
	return problem.New(problem.Usage, "no column of %s looks like a label", ds.Name).Try("name it with --label; the columns are %s", strings.Join(headerOf(ds.Columns), ", "))
}

// pickLabels finds the named labels, in any letter case.
func pickLabels(ds *trace.Dataset, wanted []string) ([]label.Schema, error) {
	var picked []label.Schema
	for _, name := range wanted {
		i := slices.IndexFunc(ds.Labels, func(s label.Schema) bool { return label.Fold(s.Name) == label.Fold(name) })
		switch {
		case i < 0:
			return nil, problem.New(problem.Usage, "%s has no label %q", ds.Name, name).Try("its labels are %s", strings.Join(names(targets(ds)), ", "))
		case ds.Labels[i].Type == label.Text:
			return nil, problem.New(problem.Usage, "%s is free text, which a judge cannot be scored on", name).Try("pick another label or, if its values are classes, add --type categorical")
		case !slices.Contains(names(picked), ds.Labels[i].Name):
			picked = append(picked, ds.Labels[i])
		}
	}
	return picked, nil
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
		if lastFor(s.Questions, schema.Name, in.chosen) != "" {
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
			s.Questions = append(s.Questions, q.Prefix+meaning)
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

// prefix is what ties a flag's value to one of several labels.
func (in *intake) prefix(schema label.Schema) string {
	if len(in.chosen) == 1 {
		return ""
	}
	return schema.Name + "="
}
