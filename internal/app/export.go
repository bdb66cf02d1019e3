package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/export"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// ExportRequest is the export command. What it leaves zero of Datadog is as the run has it.
type ExportRequest struct {
	settings.Datadog
	Dir, Format, Output string
}

// ExportResult is what was written, and how it differs from the judge that was measured.
type ExportResult struct {
	Format string   `json:"format"`
	Files  []string `json:"files"`
	export.Notes
	Warnings []string `json:"warnings,omitempty"`
}

// Export writes a finished run's judge in another tool's form. It calls no model and no
// service, and changes nothing of the run.
func (a *App) Export(ctx context.Context, req ExportRequest) (*ExportResult, error) {
	if err := req.check(); err != nil {
		return nil, err
	}
	in := &intake{App: a, interview: interview{asker: a.Asker}, dir: cmp.Or(req.Dir, run.DefaultDir), origin: &origin{}}
	defer in.close()
	j := &job{intake: in}
	if err := j.reopen(PublishRequest{Datadog: req.Datadog}); err != nil {
		return nil, err
	}
	if j.config.Builtin() {
		return nil, problem.New(problem.Gate, "the built-in judge is not a language model, so it has no prompt to export").Try("fit again with a language model, named by --model")
	}
	result := &ExportResult{Format: req.Format}
	if err := scoreGate(j.labels); err != nil && req.Format == export.Datadog {
		return nil, err
	} else if err != nil {
		result.Warnings = append(result.Warnings, phrase.Sentence(err.Error()))
	}
	spec, err := j.exportSpec(ctx, req.Format)
	if err = j.unanswered(j.exportCommand(req), err); err != nil {
		return nil, err
	}
	bundle, err := export.Build(req.Format, spec, j.config)
	if err != nil {
		return nil, err
	}
	result.Notes = bundle.Notes
	result.Files, err = bundle.Write(req.Output)
	return result, err
}

func (req ExportRequest) check() error {
	formats := strings.Join(export.Formats, ", ")
	switch {
	case req.Format == "" || req.Output == "":
		return problem.New(problem.Usage, "export needs --format and -o").Try("name one of %s, and a folder, as in --format json -o judge", formats)
	case !slices.Contains(export.Formats, req.Format):
		return problem.New(problem.Usage, "%q is not a format", req.Format).Try("use one of %s", formats)
	case req.Output == "-":
		return problem.New(problem.Usage, "an export is a folder of files, and cannot go to standard output").Try("name a folder with -o")
	case req.Format != export.Datadog && (req.MLApp != "" || req.EvalName != "" || req.Sampling != 0 || req.Placeholders != nil):
		return problem.New(problem.Usage, "--ml-app, --eval-name, --sampling and --placeholder describe a Datadog evaluator").Try("leave them out, or use --format datadog")
	}
	return nil
}

// exportSpec asks what the format needs, and returns the judge as it is to ship.
func (j *job) exportSpec(ctx context.Context, format string) (spec publish.Spec, err error) {
	d, final := *j.config.Judge, j.config.Final
	switch format {
	case export.Datadog:
		err = j.askExportedEvaluator(ctx, &d)
	case export.Promptfoo:
		// Only a boolean has a passing side to propose. For the rest, the format's refusal says what to give.
		if j.asker != nil || slices.ContainsFunc(d.Labels, func(s label.Schema) bool { return s.Type == label.Boolean }) {
			err = j.askSides(ctx)
		}
	}
	if err != nil {
		return spec, err
	}
	spec = publish.Spec{Name: j.evalName(), MLApp: j.settings.MLApp, Sampling: j.settings.Sampling, Route: publish.RouteOf(final.Model), Temperature: final.Temperature}
	if spec.Sides, err = j.sides(); err == nil {
		spec.Prompt, err = judge.Compile(d)
	}
	return spec, err
}

func (j *job) askExportedEvaluator(ctx context.Context, d *judge.Definition) (err error) {
	if d.Evidence, err = j.askPlaceholders(ctx, d.Evidence); err != nil {
		return err
	}
	if err := j.askSides(ctx); err != nil {
		return err
	}
	if err := j.askApp(ctx, j.config.Source.MLApps); err != nil || j.settings.EvalName != "" {
		return err
	}
	return j.askName(ctx, "")
}

// exportCommand is the export command with every answer in it.
func (j *job) exportCommand(req ExportRequest) string {
	s := j.settings
	answers := settings.Datadog{PassWhen: s.PassWhen}
	if req.Format == export.Datadog {
		answers.MLApp, answers.EvalName, answers.Sampling, answers.Placeholders = s.MLApp, s.EvalName, s.Sampling, s.Placeholders
	}
	bind := func(d settings.Datadog) func(*pflag.FlagSet) {
		return func(fs *pflag.FlagSet) { settings.BindPublish(fs, &d) }
	}
	return settings.CommandLine([]string{"export", "--format", req.Format, "-o", req.Output}, bind(answers), bind(settings.Datadog{}), j.dir)
}
