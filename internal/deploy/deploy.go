// Package deploy takes a measured judge to a disabled Datadog evaluator: it settles the
// evaluator's settings, measures any change to the judge, writes it and records the result.
// Start at Republish, which is the publish command. A fit calls Publisher.Settle before it
// pays for anything, and Publisher.Publish at its end.
package deploy

import (
	"cmp"
	"context"
	"slices"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/trace"
)

// Publisher serves one command. A method that takes settings returns them with the answers
// that it got, even with an error, so that the caller can write the command that repeats them.
type Publisher struct {
	host   *host.Host
	chosen []label.Schema
	// offer is the organisation's models, once something has needed them.
	offer *publish.Offer
	// replacing holds, by name, the evaluators that the user has agreed to overwrite.
	replacing map[string]datadog.Evaluator
}

// New returns the publisher for a fit of the chosen labels.
func New(h *host.Host, chosen []label.Schema) *Publisher {
	return &Publisher{host: h, chosen: chosen, replacing: map[string]datadog.Evaluator{}}
}

func (p *Publisher) answers(s settings.Settings) *Answers {
	return &Answers{Settings: s, interview: p.host.Interview, chosen: p.chosen}
}

// Planned is a judge that is about to be fitted, and the folder of its run.
type Planned struct {
	Labels []run.Label
	Folder run.Folder
}

// Settle finds, before anything is paid for, whatever could stop the evaluators afterwards.
// The user may take another model, or choose to have no evaluator.
func (p *Publisher) Settle(ctx context.Context, s settings.Settings, judges []Planned, apps map[string]int) (settings.Settings, error) {
	if s.NoPublish || s.Model == settings.BuiltinModel {
		return s, nil
	}
	s, err := p.settleModel(ctx, s)
	if err != nil || s.NoPublish {
		return s, err
	}
	s, err = p.Propose(ctx, s, judges, apps)
	if err != nil {
		return s, err
	}
	for _, planned := range judges {
		s, err = p.CheckName(ctx, s, planned, "")
		if err != nil {
			return s, err
		}
		if err := p.checkWritable(ctx, s, planned.Labels); err != nil {
			return s, err
		}
	}
	return s, nil
}

const connectAccount = "connect a provider's account in Datadog's settings for LLM Observability"

func (p *Publisher) settleModel(ctx context.Context, s settings.Settings) (settings.Settings, error) {
	if s.Model == "" {
		return s, nil
	}
	served, err := p.serves(ctx, s.Model)
	if err != nil || served {
		return s, err
	}
	if len(p.offer.Models()) == 0 {
		return s, problem.New(problem.Usage, "%s, or any other model", notServed(s.Model)).Try("%s, or fit with --no-publish", connectAccount)
	}
	choice, err := p.host.Interview.One(ctx, substituteOrDropQuestion(p.offer.Models(), s.Model, p.host.Interview.Attended()))
	switch {
	case err != nil:
		return s, err
	case choice == chooseNoEvaluator:
		s.NoPublish = true
	case s.WriterModel == "":
		s.Model, s.BaseURL = choice, ""
	default:
		s.Model = choice
	}
	return s, nil
}

// Propose asks for the application and the passing sides, and does not reach Datadog.
// A person is asked for the name last, once the score is known.
func (p *Publisher) Propose(ctx context.Context, s settings.Settings, judges []Planned, apps map[string]int) (settings.Settings, error) {
	a := p.answers(s)
	if err := a.AskApp(ctx, apps); err != nil {
		return a.Settings, err
	}
	for _, planned := range judges {
		if err := a.AskSides(ctx, planned.Labels); err != nil {
			return a.Settings, err
		}
	}
	if p.host.Interview.Attended() {
		return a.Settings, nil
	}
	err := a.AskName(ctx, "")
	return a.Settings, err
}

// Place asks where a live span holds each column that the map reads.
func (p *Publisher) Place(ctx context.Context, s settings.Settings, m evidence.Map) (settings.Settings, error) {
	a := p.answers(s)
	_, err := a.AskPlaceholders(ctx, m)
	return a.Settings, err
}

// CheckSides refuses a --pass-when that does not fit the labels.
func (p *Publisher) CheckSides(s settings.Settings, labels []run.Label) error {
	_, err := p.answers(s).sides(labels)
	return err
}

// CheckName makes sure before a fit that its name will be free. The evaluator that the run
// with this id sent does not count, nor, before the id is known, that of any run in the folder.
func (p *Publisher) CheckName(ctx context.Context, s settings.Settings, planned Planned, runID string) (settings.Settings, error) {
	earlier, err := planned.Folder.Config()
	if err != nil {
		return s, err
	}
	var sent datadog.Evaluator
	if earlier != nil && (runID == "" || earlier.ID == runID) {
		sent = lastSent(planned.Folder)
	}
	a := p.answers(s)
	err = p.freeName(ctx, a, planned.Labels, func(string) datadog.Evaluator { return sent })
	return a.Settings, err
}

// freeName asks until the name is unused, holds the evaluator that own gives for it, or may be replaced.
func (p *Publisher) freeName(ctx context.Context, a *Answers, labels []run.Label, own func(name string) datadog.Evaluator) error {
	client, err := p.host.Datadog(ctx, "")
	if err != nil {
		return err
	}
	interview := p.host.Interview
	for a.Settings.EvalName != "" {
		name := a.name(labels)
		agreed := a.Settings.Replace || p.replacing[name] != nil
		delete(p.replacing, name)
		holder, err := client.Evaluator(ctx, name)
		if err != nil || holder == nil || publish.Same(holder, own(name)) {
			return err
		}
		if !holder.Enabled() && !agreed {
			choice, err := interview.One(ctx, replaceQuestion(holder))
			if err != nil {
				return err
			}
			agreed = choice == chooseReplace
			// A person's answer is about this one name; a proposal goes into the command.
			a.Settings.Replace = agreed && !interview.Attended()
		}
		if !holder.Enabled() && agreed {
			p.replacing[name] = holder
			return nil
		}
		interview.Withdraw("eval-name")
		base, number := splitNumber(a.Settings.EvalName)
		a.Settings.EvalName = joinNumber(base, number+1)
		if err := a.rename(ctx, takenLead(holder)); err != nil {
			return err
		}
	}
	return nil
}

// checkWritable asks the backend about an evaluator of the shape that a fit of these labels will have.
func (p *Publisher) checkWritable(ctx context.Context, s settings.Settings, labels []run.Label) error {
	d := judge.Definition{Framing: s.Framing}
	d.Evidence = evidence.Default([]trace.Content{{Type: trace.Flat, Input: "-", Output: "-"}}, s.Framing)
	for _, l := range labels {
		d.Labels = append(d.Labels, l.Schema)
		d.Rubric.Criteria = append(d.Rubric.Criteria, judge.Blank(l.Schema, ""))
	}
	d.Form = judge.FormFor(d.Labels)
	route, err := p.route(ctx, s.Model, func() (roles.Endpoint, error) { return roles.Open(ctx, p.host, s.Model, s.BaseURL) })
	if err != nil {
		return err
	}
	spec, err := p.answers(s).Spec(labels, d, route, &run.Final{})
	if err != nil {
		return err
	}
	return p.canWrite(spec)
}

// route finds the way to the named model. Where the region matters, open tells where the model is measured.
func (p *Publisher) route(ctx context.Context, name string, open func() (roles.Endpoint, error)) (publish.Route, error) {
	if err := p.readOffer(ctx); err != nil {
		return publish.Route{}, err
	}
	route, _ := p.offer.Find(name)
	if !route.Regional() {
		return route, nil
	}
	endpoint, err := open()
	route.MeasuredAt = endpoint.URL
	return route, err
}

func (p *Publisher) canWrite(spec publish.Spec) error {
	return cmp.Or(spec.Route.CheckPlace(), p.host.Connected().CanWrite(spec.Over(p.replacing[spec.Name])))
}

// Models lists the organisation's models that need no key but Datadog's. It is empty if they cannot be read.
func (p *Publisher) Models(ctx context.Context) []string {
	if p.readOffer(ctx) != nil {
		return nil
	}
	return slices.DeleteFunc(p.offer.Models(), func(name string) bool { return catalog.Of(name) != catalog.Datadog })
}

// serves reports whether an evaluator can call the named model.
func (p *Publisher) serves(ctx context.Context, name string) (bool, error) {
	if err := p.readOffer(ctx); err != nil {
		return false, err
	}
	_, found := p.offer.Find(name)
	return found, nil
}

func (p *Publisher) readOffer(ctx context.Context) error {
	if p.offer != nil {
		return nil
	}
	client, err := p.host.Datadog(ctx, "")
	if err != nil {
		return err
	}
	p.offer, err = publish.ReadOffer(ctx, client)
	return err
}
