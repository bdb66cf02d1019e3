package compare

import (
	"context"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/written"
)

// CurrentName is the contender that is the folder's current judge.
const CurrentName = "current"

// findJudges reads the prompts and the folder's judges. With a fitted judge among them, it settles the label.
func (c *contest) findJudges(ctx context.Context) (err error) {
	for _, path := range c.req.Prompts {
		text, err := settings.ReadFile("--prompt", path)
		if err != nil {
			return err
		}
		file, err := written.ParseFile(path, string(text))
		if err != nil {
			return err
		}
		c.files = append(c.files, file)
	}
	c.current, err = c.folder.Current()
	if err != nil {
		return err
	}
	for _, id := range c.req.Runs {
		judge, err := c.folder.Judge(id)
		if err != nil {
			return err
		}
		c.earlier = append(c.earlier, judge)
	}
	flags := &c.req.Common.Flags
	if judges := c.judges(); flags.Labels == nil && len(judges) > 0 {
		flags.Labels, err = c.chooseLabel(ctx, label.Names(judges[0].Prompt.Labels))
		if err != nil {
			return err
		}
	}
	if c.current != nil && labelIndex(c.current.Prompt.Labels, flags.Labels[0]) < 0 {
		c.warn("The current judge takes no part, since it does not answer %s.", flags.Labels[0])
		c.current = nil
	}
	if len(c.judges())+len(c.files)+len(c.req.Evaluators) == 0 {
		return problem.New(problem.Usage, "--model needs a judge to run, and %s has none for this label", c.folder.Path("")).
			Try("add --prompt FILE or --evaluator NAME, or run judgefit fit first")
	}
	for n, judge := range c.earlier {
		if labelIndex(judge.Prompt.Labels, flags.Labels[0]) < 0 {
			return problem.New(problem.Usage, "the judge %s does not answer %s", c.req.Runs[n], flags.Labels[0]).
				Try("it answers %s", strings.Join(label.Names(judge.Prompt.Labels), ", "))
		}
	}
	return nil
}

// judges lists the fitted contenders, the current one first.
func (c *contest) judges() []*run.Finished {
	if c.current == nil {
		return c.earlier
	}
	return append([]*run.Finished{c.current}, c.earlier...)
}

// chooseLabel gives the one label to compare on, and asks where there are several.
func (c *contest) chooseLabel(ctx context.Context, names []string) ([]string, error) {
	switch len(names) {
	case 0:
		return nil, problem.New(problem.Usage, "the source has no column that reads as a label").Try("name it with --label")
	case 1:
		return names, nil
	}
	name, err := c.host.Interview.One(ctx, labelQuestion(names))
	return []string{name}, c.host.Interview.Unanswered(c.result.Command+" "+phrase.Shell("--label", name), err)
}

func labelIndex(labels []label.Schema, name string) int {
	return slices.IndexFunc(labels, func(s label.Schema) bool { return label.Fold(s.Name) == label.Fold(name) })
}

// lineUp opens every contender's model, and pays for nothing. The first is the current
// judge or, with none, the first of the evaluators, the prompts and the earlier judges.
func (c *contest) lineUp(ctx context.Context) (err error) {
	limits := c.req.Common.Flags.Models
	for _, judge := range c.judges() {
		limits.Prices = slices.Concat(judge.Config.Settings.Prices, limits.Prices)
	}
	c.budget, err = roles.OpenBudget(c.folder, limits, c.host.Events)
	if err != nil {
		return err
	}
	if c.current != nil {
		if err := c.addFitted(ctx, CurrentName, c.current, ""); err != nil {
			return err
		}
	}
	for _, name := range c.req.Evaluators {
		if err := c.addEvaluator(ctx, name); err != nil {
			return err
		}
	}
	for n, file := range c.files {
		if err := c.addPrompt(ctx, c.req.Prompts[n], file); err != nil {
			return err
		}
	}
	for n, judge := range c.earlier {
		if err := c.addFitted(ctx, c.req.Runs[n], judge, ""); err != nil {
			return err
		}
	}
	if judge := c.portableJudge(); judge != nil {
		for _, name := range c.req.Models {
			if err := c.addFitted(ctx, name, judge, name); err != nil {
				return err
			}
		}
	} else if len(c.req.Models) > 0 && len(c.files)+len(c.req.Evaluators) == 0 {
		return problem.New(problem.Usage, "the built-in judge and a language model cannot read each other's rubrics").Try("fit again with --model %s", c.req.Models[0])
	}
	return nil
}

// portableJudge is the fitted judge that --model moves to other models, if there is one.
func (c *contest) portableJudge() *run.Finished {
	if judges := c.judges(); len(judges) > 0 && !judges[0].Config.Builtin() {
		return judges[0]
	}
	return nil
}

// addFitted adds a fitted judge on the named model, or on its own.
func (c *contest) addFitted(ctx context.Context, name string, judge *run.Finished, modelName string) error {
	answers := judge.Prompt.Labels[labelIndex(judge.Prompt.Labels, c.terms.Label.Name)]
	if answers.Type != c.terms.Label.Type {
		return problem.New(problem.Usage, "the answer of %s is %s, and the label is %s", name, answers.Type, c.terms.Label.Type).Try("leave that judge out")
	}
	if err := c.unseen.CheckFields(judge.Prompt); err != nil {
		return err
	}
	m, err := c.reopen(ctx, judge, modelName)
	if err != nil {
		return err
	}
	c.contenders = append(c.contenders, Fitted(name, judge.Prompt, m))
	return nil
}

func (c *contest) reopen(ctx context.Context, judge *run.Finished, name string) (*roles.Model, error) {
	flags := settings.Models{Model: name}
	if name != "" {
		flags.BaseURL = c.baseURL(name)
	}
	return judging.StartModel(ctx, c.host, c.budget, judge.Config, flags)
}

// baseURL gives --base-url to the OpenAI-compatible models or, with none, to all.
func (c *contest) baseURL(name string) string {
	anyServer := func(name string) bool { return catalog.Of(name).AnyServer }
	if anyServer(name) || !slices.ContainsFunc(c.req.Models, anyServer) {
		return c.req.Common.Flags.BaseURL
	}
	return ""
}

func (c *contest) open(ctx context.Context, name, baseURL string) (*roles.Model, error) {
	if name == settings.BuiltinModel {
		return nil, problem.New(problem.Usage, "the built-in judge counts words, and cannot follow a prompt").Try("name a language model with --model")
	}
	endpoint, err := roles.Open(ctx, c.host, name, baseURL)
	if err != nil {
		return nil, err
	}
	return c.budget.Start(endpoint)
}

// promptModels gives the models for a prompt that has none of its own: the fitted judge's,
// those of --model, or the one that this machine is set up for.
func (c *contest) promptModels(ctx context.Context) (models []*roles.Model, err error) {
	if judge := c.portableJudge(); judge != nil {
		m, err := c.reopen(ctx, judge, "")
		return []*roles.Model{m}, err
	}
	names := c.req.Models
	if len(names) == 0 {
		name, err := roles.DefaultModel(c.host, c.req.Common.Flags.Models)
		if err != nil {
			return nil, err
		}
		names = []string{name}
	}
	for _, name := range names {
		m, err := c.open(ctx, name, c.baseURL(name))
		if err != nil {
			return nil, err
		}
		models = append(models, m)
	}
	return models, nil
}

func (c *contest) addWritten(name string, prompt *written.Prompt, models []*roles.Model) {
	for _, m := range models {
		if len(models) > 1 {
			c.contenders = append(c.contenders, Written(name+" on "+m.Endpoint.Name, prompt, m))
		} else {
			c.contenders = append(c.contenders, Written(name, prompt, m))
		}
	}
}

func (c *contest) addPrompt(ctx context.Context, name string, file *written.File) error {
	prompt, err := file.Bind(c.unseen.Source.Dataset.Columns, corpus.Contents(c.unseen.Corpus.Rows), c.terms)
	if err != nil {
		return err
	}
	models, err := c.promptModels(ctx)
	if err != nil {
		return err
	}
	c.addWritten(name, prompt, models)
	return nil
}

// addEvaluator adds an evaluator on its own model, and on those of --model where nothing else takes them.
func (c *contest) addEvaluator(ctx context.Context, name string) error {
	var used string
	if c.current != nil {
		used = c.current.Config.BackendUsed
	}
	evaluator, prompt, err := ReadEvaluator(ctx, c.host, used, name, c.unseen.Corpus.Rows, c.terms)
	if err != nil {
		return err
	}
	var models []*roles.Model
	if evaluator.Model != "" {
		own, err := c.open(ctx, evaluator.Model, "")
		if err != nil {
			return err
		}
		models = append(models, own)
	}
	if evaluator.Model == "" || len(c.req.Models) > 0 && c.portableJudge() == nil && len(c.files) == 0 {
		others, err := c.promptModels(ctx)
		if err != nil {
			return err
		}
		models = append(models, others...)
	}
	if evaluator.Model == "" {
		c.warn("Datadog serves the model of %s itself, and it cannot be called from here. Its prompt is run on %s instead.", name, models[0].Endpoint.Name)
	}
	c.addWritten(name, prompt, models)
	return nil
}
