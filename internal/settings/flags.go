package settings

import (
	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/source"
)

// Each Bind function takes the settings' present values as the defaults.

// Defaults returns the defaults of a fit.
func Defaults() Settings {
	return Settings{MaxIterations: 10, Candidates: 1}
}

// BindFit defines every flag of fit.
func BindFit(fs *pflag.FlagSet, s *Settings) {
	BindLabels(fs, s)
	BindColumns(fs, &s.Options)
	fs.BoolVar(&s.Joint, "joint", s.Joint, "fit one judge that answers all chosen labels in one call")
	fs.BoolVar(&s.PerLabel, "per-label", s.PerLabel, "fit one judge for each chosen label")
	fs.StringVar((*string)(&s.Framing), "framing", string(s.Framing), "what the judge sees and predicts: replicator, grader, corrector or pairwise")
	fs.Var(&s.Scales, "scale", "the ends of a numeric label's scale where the guess is wrong, as `MIN..MAX`; LABEL=MIN..MAX with several labels")
	fs.Var(&s.Questions, "question", "what the label means, in your words; LABEL=TEXT with several labels")
	fs.StringArrayVar(&s.Notes, "note", s.Notes, "a fact about the product that the rows do not show (repeatable)")
	fs.Var(pairs[string]{to: &s.OutputPaths}, "output-path", "where a corrector finds the app's own label in its JSON output, as `LABEL=PATH`")

	fs.Var(&s.Metrics, "metric", "the score to climb; LABEL=METRIC with several labels")
	BindScoring(fs, s)
	fs.Float64Var(&s.PrecisionFloor, "precision-floor", s.PrecisionFloor, "the precision on the costly class that a kept change may not breach")

	fs.IntVar(&s.MaxIterations, "max-iterations", s.MaxIterations, "the most changes to try, up to 20; 0 only measures the draft or your rubric")
	fs.Var(passes{&s.Runs}, "runs", "passes on every row, which then vote: 1, 3, 5 or 7 (default: one, and a second on a few rows)")
	fs.IntVar(&s.Candidates, "candidates", s.Candidates, "with --exhaustive, changes to try in each iteration, 1 to 5; the best is kept")
	fs.StringVar(&s.RubricFile, "rubric", s.RubricFile, "start from the rubric in this text `FILE`")
	fs.StringVar(&s.FromEvaluator, "from-evaluator", s.FromEvaluator, "start from the Datadog evaluator of this `NAME`, and report against it")
	fs.Var(pairs[string]{to: &s.Answers}, "answer", "what a prompt's or an evaluator's answer means, as `WRITTEN=VALUE` (repeatable)")
	fs.StringVar(&s.EvidenceFile, "evidence", s.EvidenceFile, "start from the evidence map in this `FILE`")
	fs.BoolVar(&s.AcceptWeakEvidence, "accept-weak-evidence", s.AcceptWeakEvidence, "go on when the reviewers used something that the traces lack")
	fs.BoolVar(&s.Exhaustive, "exhaustive", s.Exhaustive, "score each change on every train row, three times, at many times the calls")
	fs.BoolVar(&s.Fresh, "fresh", s.Fresh, "draft anew, and do not start from the folder's current judge")

	BindModels(fs, &s.Models)
	model := fs.Lookup("model")
	model.Value = &modelList{first: &s.Model, others: &s.OtherModels}
	model.Usage = "the `MODEL`: " + model.Usage + "; repeat it to find the cheapest that does the job"
	fs.Var(optionalFloat{&s.Margin}, "margin", "the largest loss of score that you would accept (default: 0.05 of the metric's scale)")
	fs.StringVar(&s.WriterModel, "writer-model", s.WriterModel, "the model that drafts and revises the judge (default: the judge's)")
	BindQueue(fs, &s.Datadog)
	BindPublish(fs, &s.Datadog)
	fs.BoolVar(&s.NoPublish, "no-publish", s.NoPublish, "fit on a queue without creating an evaluator")
}

// BindLabels defines the flags that choose labels and settle their truth.
func BindLabels(fs *pflag.FlagSet, s *Settings) {
	fs.StringArrayVar(&s.Labels, "label", s.Labels, "the label to use (repeatable)")
	fs.Var(pairs[label.Type]{to: &s.Types, bare: true, parse: label.ParseType}, "type", "the label's `TYPE` where the guess is wrong: boolean, categorical, multi_select or numeric; LABEL=TYPE with several")
	fs.Var(pairs[string]{to: &s.Aliases}, "spelling", "what a rare spelling of a value means, as `WRITTEN=MEANT`")
	fs.Var(optionalFloat{&s.Tolerance}, "tolerance", "how far apart numeric ratings may be and still agree")
	fs.Var(disputeRule{&s.Disputed}, "disputed", "the `RULE` for rows on which reviewers disagree: leave-out (the default), or majority, which takes the mean of numbers")
	fs.BoolVar(&s.EmptyIsNone, "empty-is-none", s.EmptyIsNone, `read an empty multi-select as "none of these"`)
	fs.BoolVar(&s.EmptyIsUnlabelled, "empty-is-unlabelled", s.EmptyIsUnlabelled, "leave out rows with an empty multi-select")
}

// BindColumns defines the flags that say how to read a file.
func BindColumns(fs *pflag.FlagSet, o *source.Options) {
	fs.StringVar(&o.IDColumn, "id-column", o.IDColumn, "the column of row ids")
	fs.StringVar(&o.InputColumn, "input-column", o.InputColumn, "the column of the app's input")
	fs.StringVar(&o.OutputColumn, "output-column", o.OutputColumn, "the column of the app's output")
	fs.StringVar(&o.ReasonColumn, "reason-column", o.ReasonColumn, "the column of reviewers' reasons")
	fs.StringVar(&o.RaterColumn, "rater-column", o.RaterColumn, "the column of reviewers' names")
	fs.StringVar(&o.GroupColumn, "group-column", o.GroupColumn, "the column that ties rows of one conversation together")
	fs.StringArrayVar(&o.ContextColumns, "context-column", o.ContextColumns, "a further column to show the judge (repeatable)")
	fs.StringArrayVar(&o.ExcludeColumns, "exclude-column", o.ExcludeColumns, "a column to ignore (repeatable)")
	fs.StringVar(&o.Sheet, "sheet", o.Sheet, "the sheet of a workbook")
	fs.StringVar(&o.Content, "content", o.Content, "a `FILE` with the traces that the labels point to")
}

// BindScoring defines the flags that qualify a metric.
func BindScoring(fs *pflag.FlagSet, s *Settings) {
	fs.Float64Var(&s.Beta, "beta", s.Beta, "for fbeta_minority, how many times more recall matters than precision")
	fs.StringVar(&s.CostlyClass, "costly-class", s.CostlyClass, "the class that F-beta and the precision floor are about (default: the rarer)")
	fs.StringVar(&s.Match, "match", s.Match, "what a near miss earns under mean_credit: exact, jaccard or groups")
	fs.StringVar(&s.GroupsFile, "groups", s.GroupsFile, "a JSON `FILE` of options that are near misses for each other")
}

// BindModels defines the flags that choose the judge's model and limit spending.
func BindModels(fs *pflag.FlagSet, m *Models) {
	fs.StringVar(&m.Model, "model", m.Model, "PROVIDER/ID (anthropic, openai, bedrock, vertex, azure, gemini, ollama, claude-cli), datadog/PROVIDER/ID or builtin")
	fs.StringVar(&m.BaseURL, "base-url", m.BaseURL, "the `URL` of an OpenAI-compatible server, for openai/ID")
	BindLimits(fs, m)
}

// BindLimits defines the flags that limit spending.
func BindLimits(fs *pflag.FlagSet, m *Models) {
	fs.IntVar(&m.Concurrency, "concurrency", m.Concurrency, "the most calls at once (default: the provider's limit, found as it goes)")
	fs.IntVar(&m.MaxCalls, "max-calls", m.MaxCalls, "a hard limit on model calls")
	fs.Float64Var(&m.MaxCost, "max-cost", m.MaxCost, "a hard limit on cost, in US dollars")
	fs.StringArrayVar(&m.Prices, "price", m.Prices, "a model's price in dollars per million tokens, as MODEL=IN,OUT")
}

// BindQueue defines the flags that say how to reach Datadog.
func BindQueue(fs *pflag.FlagSet, d *Datadog) {
	fs.StringVar(&d.Backend, "backend", d.Backend, "how to reach Datadog: api, pup or mcp")
	fs.StringVar(&d.ProjectID, "project-id", d.ProjectID, "the Datadog project, where the queue's own is not set")
}

// BindPublish defines the flags that describe the evaluator.
func BindPublish(fs *pflag.FlagSet, d *Datadog) {
	fs.StringVar(&d.MLApp, "ml-app", d.MLApp, "the application that the evaluator scores")
	fs.StringVar(&d.EvalName, "eval-name", d.EvalName, "the evaluator's name")
	fs.StringVar(&d.Scope, "scope", d.Scope, "what the evaluator reads: span, trace or session (default: derived from the evidence)")
	fs.StringVar(&d.Filter, "filter", d.Filter, "a Datadog search filter that narrows what the evaluator scores")
	fs.Var(Percentage{&d.Sampling}, "sampling", "the percentage of traffic to score once enabled (default 10)")
	fs.Var(&d.PassWhen, "pass-when", "the passing side: a value, >=N, <=N or none; LABEL=SIDE with several labels (repeatable)")
	fs.Var(pairs[string]{to: &d.Placeholders}, "placeholder", "where the evaluator finds a file's column, as `COLUMN=PATH`")
	fs.BoolVar(&d.Replace, "replace", d.Replace, "replace a disabled evaluator of the same name")
}

// BindSome defines the named flags of fit, with the same meaning and help.
func BindSome(fs *pflag.FlagSet, s *Settings, names ...string) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	BindFit(all, s)
	for _, name := range names {
		fs.AddFlag(all.Lookup(name))
	}
}
