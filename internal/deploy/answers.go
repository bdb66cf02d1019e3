package deploy

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// Answers gathers those settings of an evaluator that need no connection to Datadog.
// Each Ask method asks only for what Settings lacks.
type Answers struct {
	Settings  settings.Settings
	interview *ask.Interview
	// chosen holds every label of the fit, which with --per-label is more than one judge's.
	chosen []label.Schema
}

// Reopen starts from a finished run's settings, with the flags over them.
func Reopen(interview *ask.Interview, c *run.Config, flags settings.Datadog) *Answers {
	a := &Answers{Settings: c.Settings, interview: interview, chosen: c.Schemas()}
	if c.Settings.PerLabel {
		a.chosen = nil
		for _, name := range c.Settings.Labels {
			a.chosen = append(a.chosen, label.Schema{Name: name})
		}
	}
	d := &a.Settings.Datadog
	d.Backend = cmp.Or(flags.Backend, d.Backend)
	d.MLApp = cmp.Or(flags.MLApp, d.MLApp)
	d.EvalName = cmp.Or(flags.EvalName, d.EvalName)
	d.Sampling = cmp.Or(flags.Sampling, d.Sampling)
	// Leave to replace an evaluator is given for one command, and not kept.
	d.Replace = flags.Replace
	d.NoPublish = false
	a.addPlaceholders(flags.Placeholders)
	d.PassWhen = nil
	for _, l := range c.Labels {
		words := flags.PassWhen.For(l.Schema.Name, a.chosen)
		if words == nil {
			words = c.Settings.PassWhen.For(l.Schema.Name, a.chosen)
		}
		d.PassWhen = d.PassWhen.With(l.Schema.Name, a.chosen, words...)
	}
	return a
}

// addPlaceholders makes a new map, since the caller's settings share the old one.
func (a *Answers) addPlaceholders(paths map[string]string) {
	all := map[string]string{}
	maps.Copy(all, a.Settings.Placeholders)
	maps.Copy(all, paths)
	a.Settings.Placeholders = all
}

// AskPlaceholders returns the map with a template path for each column that it reads.
func (a *Answers) AskPlaceholders(ctx context.Context, m evidence.Map) (evidence.Map, error) {
	placed, err := m.WithPlaceholders(a.Settings.Placeholders)
	if err != nil {
		return m, err
	}
	for _, column := range placed.Unplaced() {
		path, err := a.interview.One(ctx, placeholderQuestion(m, column))
		if err != nil {
			return m, err
		}
		a.addPlaceholders(map[string]string{column: path})
	}
	return m.WithPlaceholders(a.Settings.Placeholders)
}

// AskApp asks for the application. seen counts the labelled rows by the one that sent them.
func (a *Answers) AskApp(ctx context.Context, seen map[string]int) (err error) {
	if a.Settings.MLApp == "" {
		a.Settings.MLApp, err = a.interview.One(ctx, appQuestion(seen, a.interview.Attended()))
	}
	return err
}

// AskName asks for the evaluator's name, after lead.
func (a *Answers) AskName(ctx context.Context, lead string) error {
	if a.Settings.EvalName != "" {
		return nil
	}
	return a.rename(ctx, lead)
}

func (a *Answers) rename(ctx context.Context, lead string) (err error) {
	a.Settings.EvalName, err = a.interview.One(ctx, nameQuestion(a.Settings, a.chosen, lead))
	return err
}

// name is the name of the evaluator for these labels, or "" before it is chosen.
func (a *Answers) name(labels []run.Label) string {
	name := a.Settings.EvalName
	if name == "" || !a.Settings.PerLabel {
		return name
	}
	keys := judge.Keys{}
	for _, schema := range a.chosen {
		key := keys.New(schema.Name)
		if label.Fold(schema.Name) == label.Fold(labels[0].Schema.Name) {
			return name + "_" + strings.ToLower(key)
		}
	}
	return name
}

// AskSides asks which answers pass, where the labels do not say.
func (a *Answers) AskSides(ctx context.Context, labels []run.Label) error {
	for _, l := range labels {
		if len(l.Passing) > 0 || a.Settings.PassWhen.For(l.Schema.Name, a.chosen) != nil {
			continue
		}
		words, err := a.interview.Ask(ctx, sideQuestion(l.Schema, a.chosen))
		if err != nil {
			return err
		}
		if len(words) == 0 {
			words = []string{""}
		}
		a.Settings.PassWhen = a.Settings.PassWhen.With(l.Schema.Name, a.chosen, words...)
	}
	_, err := a.sides(labels)
	return err
}

// sides returns each label's passing side: the one that --pass-when gives, else the one
// that the reviewers' assessments drew, else none.
func (a *Answers) sides(labels []run.Label) (sides []publish.Side, err error) {
	sides = make([]publish.Side, len(labels))
	for i, l := range labels {
		words := a.Settings.PassWhen.For(l.Schema.Name, a.chosen)
		if words == nil {
			sides[i] = publish.SideOf(l.Schema, l.Passing)
			continue
		}
		sides[i], err = publish.ParseSide(l.Schema, words)
		if err != nil {
			return nil, err
		}
	}
	return sides, nil
}

// Spec is the evaluator for a judge of these labels, as the answers stand.
func (a *Answers) Spec(labels []run.Label, d judge.Definition, route publish.Route, final *run.Final) (publish.Spec, error) {
	sides, err := a.sides(labels)
	if err != nil {
		return publish.Spec{}, err
	}
	prompt, err := judge.Compile(d)
	return publish.Spec{
		Name: a.name(labels), MLApp: a.Settings.MLApp, Sampling: a.Settings.Sampling,
		Prompt: prompt, Sides: sides, Route: route,
		Temperature: final.Temperature, MaxTokens: final.MaxTokens, SchemaInWords: final.SchemaInWords,
	}, err
}
