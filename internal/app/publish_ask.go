package app

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/trace"
)

// askPublishing settles, before anything is paid for, whatever could stop the evaluator afterwards.
func (in *intake) askPublishing(ctx context.Context, jobs []*job) (err error) {
	s := &in.settings
	if !in.publishing() || s.Model == settings.BuiltinModel {
		return nil
	}
	if s.Model != "" {
		chosen, err := in.askModel(ctx, s.Model, true)
		if err != nil || s.NoPublish {
			return err
		}
		if chosen != s.Model && s.WriterModel == "" {
			s.BaseURL = ""
		}
		s.Model = chosen
	}
	if err := in.askEvaluator(ctx, jobs); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := j.checkName(ctx, ""); err != nil {
			return err
		}
		if err := j.checkWritable(); err != nil {
			return err
		}
	}
	return nil
}

// askEvaluator asks for the application and the passing sides. A person is asked for the name last, once the score is known.
func (in *intake) askEvaluator(ctx context.Context, jobs []*job) error {
	if err := in.askApp(ctx, in.origin.fetched.MLApps); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := j.askSides(ctx); err != nil {
			return err
		}
	}
	if in.asker == nil && in.settings.EvalName == "" {
		return in.askName(ctx, "")
	}
	return nil
}

func (in *intake) askApp(ctx context.Context, seen map[string]int) (err error) {
	if in.settings.MLApp != "" {
		return nil
	}
	q := Question{
		Flag: "ml-app", Title: "Which application should the evaluator score?", Check: notEmpty,
		Why: "Its ml_app in Datadog; the labelled rows do not say.",
	}
	if apps := slices.Sorted(maps.Keys(seen)); len(apps) > 0 {
		q.Proposal = []string{slices.MaxFunc(apps, func(a, b string) int { return seen[a] - seen[b] })}
		q.Why = "The labelled rows come from: " + tallyAsWritten(apps, seen) + "."
	} else if in.asker == nil {
		q.Proposal = []string{"APPLICATION"}
	}
	in.settings.MLApp, err = in.askOne(ctx, q)
	return err
}

func tallyAsWritten(keys []string, counts map[string]int) string {
	parts := make([]string, len(keys))
	for i, key := range keys {
		parts[i] = fmt.Sprintf("%s (%d)", key, counts[key])
	}
	return strings.Join(parts, ", ")
}

func notEmpty(text string) error {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("this needs an answer")
	}
	return nil
}

func (in *intake) readOffer(ctx context.Context) (err error) {
	if in.offer == nil {
		in.offer, err = publish.ReadOffer(ctx, in.origin.client)
	}
	return err
}

// askModel returns the named model if an evaluator can call it, and else the user's choice
// of another. With mayDrop, they may choose to fit it and have no evaluator.
func (in *intake) askModel(ctx context.Context, name string, mayDrop bool) (string, error) {
	const drop = "no evaluator"
	if err := in.readOffer(ctx); err != nil {
		return "", err
	}
	if _, ok := in.offer.Find(name); ok {
		return name, nil
	}
	finding, hint := "no account of this Datadog organisation is known to serve "+name, "connect a provider's account in Datadog's settings for LLM Observability"
	q := modelQuestion(in.offer, phrase.Sentence(finding)+" ")
	if mayDrop {
		hint += ", or fit with --no-publish"
		q.Why += " To keep " + name + " and create no evaluator, add --no-publish."
	}
	if len(q.Choices) == 0 {
		return "", problem.New(problem.Usage, "%s, or any other model", finding).Try("%s", hint)
	}
	if mayDrop && in.asker != nil {
		q.Choices = append(q.Choices, Choice{drop, "fit with " + name + ", and publish nothing"})
	}
	chosen, err := in.askOne(ctx, q)
	if chosen == drop {
		in.settings.NoPublish = true
		return name, err
	}
	return chosen, err
}

func modelQuestion(offer *publish.Offer, lead string) Question {
	models := offer.Models()
	q := Question{
		Flag: "model", Title: "Which model should the evaluator call?", Proposal: models[:min(len(models), 1)],
		Why: lead + "These would work: " + strings.Join(models, ", ") + ".",
	}
	for _, name := range models {
		q.Choices = append(q.Choices, Choice{Value: name})
	}
	return q
}

// checkWritable asks the backend about an evaluator of the shape that this fit will have.
func (j *job) checkWritable() error {
	d := judge.Definition{Labels: j.corpus.Labels, Framing: j.settings.Framing}
	d.Evidence = evidence.Default([]trace.Content{{Type: trace.Flat, Input: "-", Output: "-"}}, d.Framing)
	for _, schema := range d.Labels {
		d.Rubric.Criteria = append(d.Rubric.Criteria, judge.Blank(schema, ""))
	}
	prompt, err := judge.Compile(d)
	if err != nil {
		return err
	}
	sides, err := j.sides()
	if err != nil {
		return err
	}
	return j.origin.client.CanWrite(publish.Spec{Name: j.evalName(), MLApp: j.settings.MLApp, Prompt: prompt, Sides: sides, Route: publish.RouteOf(j.settings.Model)}.Over(j.replaces))
}

// askPlaceholders returns the map with a template path for each column that it reads.
func (j *job) askPlaceholders(ctx context.Context, m evidence.Map) (evidence.Map, error) {
	s := &j.settings
	placed, err := m.WithPlaceholders(s.Placeholders)
	if err != nil {
		return m, err
	}
	for _, column := range placed.Unplaced() {
		path, err := j.askOne(ctx, Question{
			Flag: "placeholder", Prefix: column + "=", Title: fmt.Sprintf("Where does a live span hold the column %q?", column),
			Proposal: []string{"meta.metadata." + judge.Keys{}.New(column)}, Why: "The judge reads it, so the evaluator needs its template path. The proposal is a guess.",
			Check: func(path string) error {
				_, err := m.WithPlaceholders(map[string]string{column: path})
				return err
			},
		})
		if err != nil {
			return m, err
		}
		if s.Placeholders == nil {
			s.Placeholders = map[string]string{}
		}
		s.Placeholders[column] = path
	}
	return m.WithPlaceholders(s.Placeholders)
}
