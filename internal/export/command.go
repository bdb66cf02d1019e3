package export

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// Request is the export command. What it leaves zero of Datadog is as the run has it.
type Request struct {
	settings.Datadog
	Dir, Format, Output string
}

// Result is what was written, and how it differs from the judge that was measured.
type Result struct {
	Format string   `json:"format"`
	Files  []string `json:"files"`
	Notes
	Warnings []string `json:"warnings,omitempty"`
}

// Check refuses flags that cannot be right, before anything is read.
func (req Request) Check() error {
	formats := strings.Join(Formats, ", ")
	switch {
	case req.Format == "" || req.Output == "":
		return problem.New(problem.Usage, "export needs --format and -o").Try("name one of %s, and a folder, as in --format json -o judge", formats)
	case !slices.Contains(Formats, req.Format):
		return problem.New(problem.Usage, "%q is not a format", req.Format).Try("use one of %s", formats)
	case req.Output == "-":
		return problem.New(problem.Usage, "an export is a folder of files, and cannot go to standard output").Try("name a folder with -o")
	case req.Format != Datadog && (req.MLApp != "" || req.EvalName != "" || req.Sampling != 0 || req.Placeholders != nil):
		return problem.New(problem.Usage, "--ml-app, --eval-name, --sampling and --placeholder describe a Datadog evaluator").Try("leave them out, or use --format datadog")
	}
	return req.Datadog.Check()
}

// Run writes the judge in another tool's form. It calls no model and no service, and changes nothing of the run.
func Run(ctx context.Context, h *host.Host, r *run.Finished, req Request) (*Result, error) {
	if r.Config.Builtin() {
		return nil, problem.New(problem.Gate, "the built-in judge is not a language model, so it has no prompt to export").Try("fit again with a language model, named by --model")
	}
	result := &Result{Format: req.Format}
	if err := run.Gate(r.Config.Labels); err != nil {
		if req.Format != JSON { // which only describes the judge, and holds its score
			return nil, err
		}
		result.Warnings = append(result.Warnings, phrase.Sentence(err.Error()))
	}
	answers := deploy.Reopen(h.Interview, r.Config, req.Datadog)
	spec, err := settle(ctx, answers, r.Config, req.Format, h.Interview.Attended())
	if err := h.Interview.Unanswered(req.command(answers.Settings.Datadog), err); err != nil {
		return nil, err
	}
	sideGiven := func(name string) bool { return answers.Settings.PassWhen.For(name, r.Config.Schemas()) != nil }
	bundle, err := buildBeside(req.Output, req.Format, spec, r.Config, sideGiven)
	if err != nil {
		return nil, err
	}
	result.Notes = bundle.Notes
	result.Files, err = bundle.Write(req.Output)
	return result, err
}

// settle asks what the format needs, and returns the judge as it is to ship.
func settle(ctx context.Context, answers *deploy.Answers, c *run.Config, format string, attended bool) (spec publish.Spec, err error) {
	d := *c.Judge
	// Only a boolean has a passing side to propose. For the rest, the format's refusal says what to give.
	proposable := slices.ContainsFunc(d.Labels, func(s label.Schema) bool { return s.Type == label.Boolean })
	switch {
	case format == Datadog:
		d.Evidence, err = askEvaluator(ctx, answers, c)
	case format == Promptfoo && (attended || proposable):
		err = answers.AskSides(ctx, c.Labels)
	}
	if err != nil {
		return spec, err
	}
	route := publish.RouteOf(c.Final.Model)
	route.MeasuredAt = c.Final.URL
	return answers.Spec(c.Labels, d, route, c.Final)
}

// askEvaluator asks for all of an evaluator's settings, and returns the evidence with its placeholders.
func askEvaluator(ctx context.Context, answers *deploy.Answers, c *run.Config) (evidence.Map, error) {
	m, err := answers.AskPlaceholders(ctx, c.Judge.Evidence)
	if err != nil {
		return m, err
	}
	if err := answers.AskSides(ctx, c.Labels); err != nil {
		return m, err
	}
	if err := answers.AskApp(ctx, c.Source.MLApps); err != nil {
		return m, err
	}
	return m, answers.AskName(ctx, "")
}

// command is the export command with every answer in it.
func (req Request) command(answers settings.Datadog) string {
	flags := settings.Datadog{PassWhen: answers.PassWhen}
	if req.Format == Datadog {
		flags.MLApp, flags.EvalName, flags.Sampling, flags.Placeholders = answers.MLApp, answers.EvalName, answers.Sampling, answers.Placeholders
	}
	bind := func(d settings.Datadog) func(*pflag.FlagSet) {
		return func(fs *pflag.FlagSet) { settings.BindPublish(fs, &d) }
	}
	return settings.CommandLine([]string{"export", "--format", req.Format, "-o", req.Output}, bind(flags), bind(settings.Datadog{}), req.Dir)
}
