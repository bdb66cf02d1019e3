package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/report"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

func fitCommand(in *invocation) *cobra.Command {
	req := fitting.Request{Settings: settings.Defaults()}
	cmd := &cobra.Command{
		Use:   "fit SOURCE",
		Short: "Fit a judge, measure it and report",
		Long: "Fits a judge to the labels of a file or a Datadog annotation queue, measures it on rows that it never saw, and writes a report. " +
			"A queue ends with a disabled evaluator in Datadog.\n\n" +
			"At a terminal it asks what it needs, and shows the cost before it starts. Elsewhere it names the flags that are missing. " +
			"Run again, it resumes, and pays for no call twice.",
		Example: `# Be asked
judgefit fit labels.csv
# In a script, with a limit on cost
judgefit fit labels.csv --label correct --framing grader --metric balanced_accuracy --max-cost 5 --yes
# With a local model
judgefit fit labels.jsonl --model ollama/qwen3
# Which of these is the cheapest that does the job?
judgefit fit labels.csv --model anthropic/claude-sonnet-5-5 --model ollama/qwen3
# From a Datadog queue to a disabled evaluator
judgefit fit "Support review" --backend api`,
		Run: in.action(func(ctx context.Context, args []string) (output, error) {
			req.Sources, req.Dir, req.Yes = args, in.dir, in.yes
			result, err := in.app.Fit(ctx, req)
			out := output{result: result, resume: cmp.Or(result.Command, settings.FitCommand(in.withAnswers(req.Settings), req.Dir))}
			out.text = func(p *printer) {
				printFit(p, result)
				if in.forms != nil && result.Command != "" && !errors.Is(in.err, context.Canceled) {
					p.blank()
					p.suggest("The same fit, with no questions:", result.Command)
				}
				if err == nil && !result.EvaluatorWanted {
					printNextSteps(p, runsOf(result)[0])
				}
			}
			if result.EvaluatorWanted {
				out.closing = func(p *printer) { printEvaluators(p, runsOf(result), in.err) }
			}
			return out, err
		}),
	}
	settings.BindFit(cmd.Flags(), &req.Settings)
	return cmd
}

// withAnswers adds the forms' answers to the settings, so that they outlast an interruption.
func (in *invocation) withAnswers(s settings.Settings) settings.Settings {
	if in.forms == nil {
		return s
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.BindFit(flags, &s)
	for _, q := range in.forms.answered {
		if q.Flag != "" || !q.Optional {
			_ = flags.Parse(q.Args()) // an answer that is no flag is asked again
		}
	}
	return s
}

// printFit shows each judge that was measured, and what was spent.
func printFit(p *printer, result *fitting.Result) {
	var pages []string
	for _, r := range runsOf(result) {
		if r.Config != nil {
			printVerdict(p, r.Config)
			printComparisons(p, r)
			pages = append(pages, filepath.Join(r.Dir, run.PageFile))
		}
	}
	spent := spending(result.Calls)
	if spent != "" || pages != nil {
		p.blank()
	}
	if spent != "" {
		p.item(plain, "Spent:  ", spent)
	}
	for _, page := range pages {
		p.line(plain, "Report: "+page)
	}
}

func printVerdict(p *printer, c *run.Config) {
	p.heading("The judge for " + oneLine(strings.Join(label.Names(c.Schemas()), ", ")))
	verdict := report.Verdict(c)
	p.text(accent, "  "+verdict[0])
	for _, sentence := range verdict[1 : len(verdict)-1] {
		p.item(plain, "  · ", sentence)
	}
	p.item(accent, "  → ", verdict[len(verdict)-1])
	if modes := report.FailureModes(c); len(modes) > 0 {
		p.heading("Where it still goes wrong")
		for _, mode := range modes {
			p.item(plain, "  · ", mode)
		}
	}
	if len(c.Warnings) > 0 {
		p.blank()
		p.warnings(c.Warnings)
	}
}

func printNextSteps(p *printer, r *fitting.Result) {
	dir := filepath.Clean(r.Dir)
	p.heading("Next")
	p.suggest("  Read the report, and the rows that it gets wrong:", settings.Command(dir, "report", "--open"))
	if sources := r.Config.Settings.Sources; r.Rows.Excluded[corpus.Pending] > 0 && !slices.Contains(sources, "-") {
		p.suggest("  Have it label the rows that are still unlabelled:", settings.Command(dir, slices.Concat([]string{"apply"}, sources, []string{"-o", "judged.csv"})...))
	}
	if !r.Config.Builtin() {
		p.suggest("  Create it in Datadog, as a disabled evaluator:", settings.Command(dir, "publish"))
	}
}

// runsOf lists the runs of a --per-label fit, or else the one.
func runsOf(result *fitting.Result) []*fitting.Result {
	if len(result.Runs) > 0 {
		return result.Runs
	}
	return []*fitting.Result{result}
}
