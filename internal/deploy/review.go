package deploy

import (
	"cmp"
	"context"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// deployment takes one measured judge to a verified evaluator.
type deployment struct {
	publisher *Publisher
	host      *host.Host
	answers   *Answers
	run       *run.Finished
	budget    *roles.Budget
	request   Request
	// judge and model are what is to ship.
	judge judge.Definition
	model string
	// remeasured is nil unless the judge was changed and measured again. It becomes the run's once the evaluator exists.
	remeasured *measurement
	// shownDiff is the last difference from a predecessor that the user was shown.
	shownDiff string
}

// measured is the run as it will be recorded if the last judge to be measured ships.
func (d *deployment) measured() *run.Finished {
	if d.remeasured != nil {
		return d.remeasured.run
	}
	return d.run
}

func (d *deployment) describeScore() string {
	if d.remeasured != nil {
		return describeScore("Measured as it will ship, the judge", d.remeasured.run.Config)
	}
	return describeScore("The fitted judge", d.run.Config)
}

func (p *Publisher) start(a *Answers, r *run.Finished, budget *roles.Budget, req Request) *deployment {
	d := &deployment{
		publisher: p, host: p.host, answers: a, run: r, budget: budget, request: req,
		judge: r.Prompt.Definition, model: cmp.Or(req.Model, r.Config.Final.Model),
	}
	if losses := d.judge.Evidence.Losses(); len(losses) > 0 {
		p.host.Events.Notice("A Datadog template cannot express all of the evidence map, so the form that can ship is the one that counts: " + strings.Join(losses, "; ") + ".")
		d.judge.Evidence = d.judge.Evidence.Deployable()
	}
	return d
}

// command is the publish command with every answer in it.
func (d *deployment) command() string {
	flags, models := d.answers.Settings.Datadog, d.request.Models
	flags.Backend, flags.Scope, flags.Filter = d.host.Backend, d.request.Scope, d.request.Filter
	if d.model != d.run.Config.Final.Model {
		models.Model = d.model
	}
	return settings.PublishCommand(flags, models, d.request.Dir) + " --yes"
}

// spec is the evaluator as things stand.
func (d *deployment) spec(ctx context.Context) (publish.Spec, error) {
	final := d.measured().Config.Final
	route, err := d.publisher.route(ctx, d.model, func() (roles.Endpoint, error) {
		if d.model == final.Model {
			return roles.Endpoint{URL: final.URL}, nil
		}
		return d.openModel(ctx)
	})
	if err != nil {
		return publish.Spec{}, err
	}
	return d.answers.Spec(d.run.Config.Labels, d.judge, route, final)
}

// settle asks all that a fit asks about its evaluator before it starts.
func (d *deployment) settle(ctx context.Context) error {
	c, req := d.run.Config, d.request
	// Another model, scope or filter may pass a gate that the fitted judge did not.
	if d.model == c.Final.Model && req.Scope == "" && req.Filter == "" {
		if err := run.Gate(c.Labels); err != nil {
			return err
		}
	}
	m, err := d.judge.Evidence.WithScope(req.Scope, req.Filter)
	if err != nil {
		return err
	}
	d.judge.Evidence, err = d.answers.AskPlaceholders(ctx, m)
	if err != nil {
		return err
	}
	if err := d.answers.AskSides(ctx, c.Labels); err != nil {
		return err
	}
	if _, err := d.host.Datadog(ctx, ""); err != nil {
		return err
	}
	d.answers.Settings.Backend = d.host.Backend
	err = d.answers.AskApp(ctx, c.Source.MLApps)
	if err != nil || d.host.Interview.Attended() {
		return err
	}
	if err := d.agree(ctx); err != nil {
		return err
	}
	_, err = d.mayMeasure(ctx)
	return err
}

// mayMeasure reports whether the judge has changed. With nobody to ask, measuring it needs --yes.
func (d *deployment) mayMeasure(ctx context.Context) (changed bool, err error) {
	changed, err = d.changed()
	if changed && !d.request.Yes && !d.host.Interview.Attended() {
		_, err = d.host.Interview.Ask(ctx, remeasureQuestion())
	}
	return changed, err
}

// agree settles the model and the name, and checks that the backend can write the evaluator.
func (d *deployment) agree(ctx context.Context) error {
	c := d.run.Config
	if err := d.agreeOnModel(ctx); err != nil {
		return err
	}
	if err := d.answers.AskName(ctx, d.describeScore()+" "); err != nil {
		return err
	}
	spec, err := d.spec(ctx)
	if err != nil {
		return err
	}
	err = d.publisher.freeName(ctx, d.answers, c.Labels, func(name string) datadog.Evaluator {
		spec.Name = name
		return spec.Build()
	})
	if err != nil {
		return err
	}
	spec.Name = d.answers.name(c.Labels)
	return d.publisher.canWrite(spec)
}

func (d *deployment) agreeOnModel(ctx context.Context) error {
	served, err := d.publisher.serves(ctx, d.model)
	if err != nil || served {
		return err
	}
	models := d.publisher.offer.Models()
	if len(models) == 0 {
		return problem.New(problem.Usage, "%s, or any other model", notServed(d.model)).Try("%s", connectAccount)
	}
	d.model, err = d.host.Interview.One(ctx, substituteQuestion(models, d.model))
	return err
}

// review ends with a measured judge whose score, settings and template a person has agreed to.
func (d *deployment) review(ctx context.Context) (err error) {
	d.judge.Evidence, err = d.answers.AskPlaceholders(ctx, d.judge.Evidence)
	if err != nil {
		return err
	}
	for {
		changed, choice, err := d.present(ctx)
		switch {
		case err != nil:
			return err
		case choice == chooseStop || choice == "":
			return ask.ErrDeclined
		case choice != chooseCreate:
			err = d.change(ctx, choice)
		case changed:
			err = judging.ExplainBudget(d.remeasure(ctx))
		default:
			return run.Gate(d.measured().Config.Labels)
		}
		if err != nil {
			return err
		}
	}
}

// present shows the evaluator as things stand, and returns what the user wants done.
func (d *deployment) present(ctx context.Context) (changed bool, choice string, err error) {
	interview := d.host.Interview
	err = d.agree(ctx)
	if err == nil {
		changed, err = d.mayMeasure(ctx)
	}
	if err := interview.Unanswered(d.command(), err); err != nil {
		return false, "", err
	}
	spec, err := d.spec(ctx)
	if err == nil && !changed {
		err = d.showChange(ctx, spec)
	}
	if err != nil || !interview.Attended() || d.request.Yes {
		return changed, chooseCreate, err
	}
	choice, err = interview.One(ctx, reviewQuestion(spec, d.describeScore(), changed))
	return changed, choice, err
}

// change asks for one setting again.
func (d *deployment) change(ctx context.Context, setting string) (err error) {
	s, m := &d.answers.Settings, d.judge.Evidence
	switch setting {
	case changeName:
		s.Replace = false
		return d.answers.rename(ctx, "")
	case changeApplication:
		s.MLApp = ""
		return d.answers.AskApp(ctx, d.run.Config.Source.MLApps)
	case changeModel:
		d.model, err = d.host.Interview.One(ctx, changeModelQuestion(d.publisher.offer.Models(), d.model))
	case changeScope:
		d.judge.Evidence, err = askParsed(ctx, d.host.Interview, setting, m.Scope, func(scope string) (evidence.Map, error) {
			return m.WithScope(scope, "")
		})
	case changeFilter:
		unfiltered := m
		unfiltered.Query = ""
		d.judge.Evidence, err = askParsed(ctx, d.host.Interview, setting, m.Query, func(filter string) (evidence.Map, error) {
			return unfiltered.WithScope("", filter)
		})
	case changeSampling:
		s.Sampling, err = askParsed(ctx, d.host.Interview, setting, percentage(s.Sampling), func(text string) (sampling float64, err error) {
			err = settings.Percentage{To: &sampling}.Set(text)
			return sampling, err
		})
	}
	return err
}

// askParsed asks for a setting until parse takes the answer.
func askParsed[T any](ctx context.Context, interview *ask.Interview, setting, present string, parse func(string) (T, error)) (value T, err error) {
	answer, err := interview.One(ctx, changeQuestion(setting, present, func(text string) error {
		_, err := parse(text)
		return err
	}))
	if err != nil {
		return value, err
	}
	return parse(answer)
}
