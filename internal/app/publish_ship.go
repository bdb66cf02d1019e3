package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// shipment takes a measured judge to a verified evaluator.
type shipment struct {
	*job
	// judge and model are what is to ship. They become the run's once they are measured.
	judge judge.Definition
	model string
	// flags say how to reach the model, and what may be spent on it.
	flags settings.Models
}

func (j *job) newShipment(flags settings.Models) *shipment {
	s := &shipment{job: j, judge: *j.config.Judge, model: j.config.Final.Model, flags: flags}
	if losses := s.judge.Evidence.Losses(); len(losses) > 0 {
		j.notice("A Datadog template cannot express all of the evidence map, so the form that can ship is the one that counts: " + strings.Join(losses, "; ") + ".")
		s.judge.Evidence = s.judge.Evidence.Deployable()
	}
	return s
}

// ship ends with an evaluator, or with the reason for there being none. The fit is safe on disk either way.
func (s *shipment) ship(ctx context.Context) error {
	err := s.review(ctx)
	if err == nil {
		err = s.write(ctx)
	}
	if errors.Is(err, datadog.ErrConfidenceRefused) && !s.judge.Form.InlineConfidence {
		s.notice("Datadog refuses a confidence field, so the judge ends its reasoning with the confidence, and is measured again.")
		s.judge.Form.InlineConfidence = true
		err = s.write(ctx)
	}
	kind, hint := problem.Of(err)
	switch {
	case err == nil, kind == problem.Gate, errors.Is(err, ErrDeclined), errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, datadog.ErrVersioned):
		hint = "create it at " + s.origin.client.EvaluationsURL() + " from the complete configuration in " + s.folder.Path(run.EvaluatorFile)
	case errors.Is(err, datadog.ErrPendingDraft):
		hint = "have its author publish or discard the draft, or run judgefit publish with another --eval-name"
	case errors.Is(err, publish.ErrTaken):
		hint = "run judgefit publish with --replace, or with another --eval-name"
	case errors.Is(err, publish.ErrEnabled):
		hint = "run judgefit publish with another --eval-name"
	default:
		hint = strings.TrimPrefix(hint+"; the fit is kept, and judgefit publish tries again", "; ")
	}
	return problem.New(problem.NotPublished, "%w", err).Try("%s", hint)
}

// spec is the evaluator as things stand.
func (s *shipment) spec() (spec publish.Spec, err error) {
	spec = publish.Spec{Name: s.evalName(), MLApp: s.settings.MLApp, Sampling: s.settings.Sampling, Temperature: s.config.Final.Temperature}
	spec.Route, _ = s.offer.Find(s.model)
	if spec.Sides, err = s.sides(); err == nil {
		spec.Prompt, err = judge.Compile(s.judge)
	}
	return spec, err
}

// agree settles the model and the name, and checks that the backend can write the evaluator.
func (s *shipment) agree(ctx context.Context) (err error) {
	chosen, err := s.askModel(ctx, s.model, false)
	if err != nil {
		return err
	}
	if s.model = chosen; s.settings.EvalName == "" {
		if err := s.askName(ctx, s.describeScore()+" "); err != nil {
			return err
		}
	}
	spec, err := s.spec()
	if err != nil {
		return err
	}
	err = s.freeName(ctx, func() datadog.Evaluator {
		spec.Name = s.evalName()
		return spec.Build()
	})
	if err != nil {
		return err
	}
	return s.origin.client.CanWrite(spec.Over(s.replaces))
}

func (s *shipment) describeScore() string {
	var parts []string
	for _, l := range s.config.Labels {
		if l.Score.Deployable != nil {
			parts = append(parts, fmt.Sprintf("%s %.2f on %s", l.Score.Metric.Title(), *l.Score.Deployable, l.Schema.Name))
		}
	}
	if s.config.InSample() {
		parts = append(parts, "in-sample and optimistic")
	}
	return "The fitted judge has " + strings.Join(parts, ", ") + "."
}

// review shows a person the evaluator, until they have nothing left to correct.
func (s *shipment) review(ctx context.Context) (err error) {
	const create, stop = "create it", "stop"
	if s.judge.Evidence, err = s.askPlaceholders(ctx, s.judge.Evidence); err != nil {
		return err
	}
	for {
		if err := s.agree(ctx); err != nil || len(s.missing) > 0 {
			return s.unanswered(s.command(PublishRequest{}), err)
		}
		spec, err := s.spec()
		if err != nil || s.asker == nil || s.yes {
			return err
		}
		m := s.judge.Evidence
		choice, err := s.askOne(ctx, Question{
			Optional: true, Title: "Create this evaluator, disabled?", Proposal: []string{create},
			Why: s.describeScore() + " Another scope, filter or model is measured before it ships. Its template:\n\n" + spec.Prompt.Template(),
			Choices: []Choice{
				{create, "it scores nothing until you enable it"}, {"name", spec.Name}, {"application", spec.MLApp}, {"scope", m.Scope}, {"filter", cmp.Or(m.Filter(), "none")},
				{"model", s.model}, {"sampling", fmt.Sprintf("%v%%", cmp.Or(spec.Sampling, publish.DefaultSampling))}, {stop, "keep the fit, and publish nothing"},
			},
		})
		if err != nil || choice == create {
			return err
		} else if choice == stop || choice == "" {
			return ErrDeclined
		}
		if err := s.correct(ctx, choice); err != nil {
			return err
		}
	}
}

// correct asks for one setting again.
func (s *shipment) correct(ctx context.Context, setting string) error {
	d, m := &s.settings.Datadog, s.judge.Evidence
	q := Question{Flag: setting, Title: "Which " + setting + "?"}
	// Each Check takes an answer that it accepts.
	rescope := func(scope, filter string) error {
		changed, err := m.WithScope(scope, filter)
		if err == nil {
			s.judge.Evidence = changed
		}
		return err
	}
	switch setting {
	case "name":
		d.Replace = false
		return s.askName(ctx, "")
	case "application":
		d.MLApp = ""
		return s.askApp(ctx, s.config.Source.MLApps)
	case "model":
		q = modelQuestion(s.offer, "")
		q.Proposal, q.Check = []string{s.model}, func(name string) error { s.model = name; return nil }
		if !slices.Contains(choiceValues(q.Choices), s.model) {
			q.Choices = append([]Choice{{s.model, "as it is"}}, q.Choices...)
		}
	case "scope":
		q.Proposal, q.Why, q.Check = []string{m.Scope}, "span, trace or session.", func(scope string) error { return rescope(scope, "") }
	case "filter":
		m.Query = ""
		q.Proposal, q.Why, q.Check = []string{s.judge.Evidence.Query}, "A Datadog search filter, such as env:prod.", func(filter string) error { return rescope("", filter) }
	case "sampling":
		q.Proposal, q.Why = []string{fmt.Sprint(cmp.Or(d.Sampling, publish.DefaultSampling))}, "The percentage of traffic to score."
		q.Check = settings.Percentage{To: &d.Sampling}.Set
	}
	answer, err := s.askOne(ctx, q)
	if err != nil {
		return err
	}
	return q.Check(answer)
}

// write measures what is to ship if it has not been, saves the run, and writes and verifies the evaluator.
func (s *shipment) write(ctx context.Context) error {
	c, client := s.config, s.origin.client
	s.judge.Evidence = s.judge.Evidence.Verify(s.offer.Templates(s.evalName()))
	if err := s.adopt(ctx); err != nil {
		return err
	}
	spec, err := s.spec()
	if err != nil {
		return err
	}
	c.FidelityGap, c.Settings.Datadog = spec.Gaps(), s.settings.Datadog
	if c.Final.BaseURL != "" {
		c.FidelityGap = append(c.FidelityGap, "The measured model was served at --base-url. That Datadog's model of the same name is the same model cannot be checked.")
	}
	if err := cmp.Or(s.folder.Save(c), s.folder.WriteJSON(run.EvidenceFile, s.judge.Evidence)); err != nil {
		return err
	}
	s.emit(Event{Phase: "Publishing " + spec.Name})
	busy, probeErr := client.HasTraffic(ctx, spec.MLApp)
	got, err := publish.Write(ctx, client, spec, s.replaces != nil, s)
	if err != nil {
		return err
	}
	sent := lastSent(s.folder)
	if !publish.Same(sent, got) {
		if sent, err = got, s.Sending(got); err != nil {
			return err
		}
	}
	notes := spec.Notes(sent)
	switch {
	case probeErr != nil:
		notes = append(notes, fmt.Sprintf("Whether %s has traffic could not be checked: %v.", spec.MLApp, probeErr))
	case !busy:
		notes = append(notes, spec.MLApp+" has sent no spans in the last 30 days, so the evaluator cannot fire until it does.")
	}
	if got.Enabled() {
		notes = append(notes, "It was there already, and has since been enabled in Datadog. Nothing was written.")
	}
	c.Evaluator = &run.Evaluator{
		Name: spec.Name, URL: client.EvaluationsURL(), MLApp: spec.MLApp, Scope: s.judge.Evidence.Scope,
		Enabled: got.Enabled(), Listed: true, Deployable: c.Labels[0].Score.Deployable, Notes: notes,
	}
	return nil
}

// Replacing implements publish.Journal.
func (s *shipment) Replacing(old datadog.Evaluator) error {
	name := run.ReplacedDir + "/" + old.Name() + time.Now().UTC().Format("-2006-01-02-150405.000") + ".json"
	s.notice("A copy of the evaluator that is being replaced is in " + s.folder.Path(name) + ".")
	return saveEvaluator(s.folder, name, old)
}

// Sending implements publish.Journal.
func (s *shipment) Sending(e datadog.Evaluator) error {
	return saveEvaluator(s.folder, run.EvaluatorFile, e)
}

func saveEvaluator(folder run.Folder, name string, e datadog.Evaluator) error {
	body, err := e.Body()
	if err != nil {
		return err
	}
	return folder.WriteJSON(name, json.RawMessage(body))
}

// lastSent is the evaluator that the folder's run last tried to write, or nil.
func lastSent(folder run.Folder) datadog.Evaluator {
	var body struct {
		Data struct{ Attributes datadog.Evaluator }
	}
	if folder.ReadJSON(run.EvaluatorFile, &body) != nil {
		return nil
	}
	return body.Data.Attributes
}

// command is the publish command with every answer in it.
func (s *shipment) command(req PublishRequest) string {
	d, m := s.settings.Datadog, req.Models
	d.Scope, d.Filter = req.Scope, req.Filter
	if s.model != s.config.Final.Model {
		m.Model = s.model
	}
	return settings.PublishCommand(d, m, s.dir) + " --yes"
}

func errBuiltin() error {
	return problem.New(problem.Gate, "the built-in judge is not a language model, and is never published").Try("fit again with a language model, named by --model")
}
