// Package run is the format of the run folder: what a fit writes, and what the report,
// publishing and every later command read. Start at Config and Folder.
//
// Config quotes no row and no reviewer, and is safe to commit. Rows, predictions and
// error descriptions do, and the folder's .gitignore keeps them out.
package run

import (
	"math"
	"slices"
	"time"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
)

// Format is the version of the folder's layout. Every later release must open it.
const Format = 2

// DefaultDir is the run folder unless --dir names another.
const DefaultDir = settings.DefaultDir

// Config is config.json.
type Config struct {
	Format int `json:"format"`
	// ID names the run, and Inputs is a hash of the rows and settings that it was fitted from.
	ID     string `json:"run_id"`
	Inputs string `json:"inputs,omitempty"`
	// Previous is the id of the run that was current before, and StartedFrom that of the run whose judge this one started from.
	Previous    string `json:"previous_run,omitempty"`
	StartedFrom string `json:"started_from,omitempty"`
	Status      Status `json:"status"`
	Reason      string `json:"reason,omitempty"`
	// DataNote says where the rows came from, and where they were sent.
	DataNote string    `json:"data_note"`
	Started  time.Time `json:"started"`

	Settings settings.Settings `json:"settings"`
	Source   Source            `json:"source"`
	// Labels is parallel to the judge's labels and to each row's truth.
	Labels []Label `json:"labels"`

	SplitMode string `json:"split_mode"`
	// SplitWhy says why there is no holdout, when there is none.
	SplitWhy string `json:"split_reason,omitempty"`
	Rows     Counts `json:"rows"`

	Iterations    []Iteration `json:"iteration_results"`
	BestVersion   string      `json:"best_version,omitempty"`
	BestIteration int         `json:"best_iteration"`
	// BestHeadline is the score by which the best version was picked, on the first label.
	BestHeadline *float64       `json:"best_headline"`
	StopReason   fit.StopReason `json:"stop_reason,omitempty"`
	// Judge is the winner, and Final its measurement. Both are nil until the fit is done.
	Judge *judge.Definition `json:"judge,omitempty"`
	Final *Final            `json:"final,omitempty"`
	// ScoreBasis says which rows each label's Score rests on.
	ScoreBasis string `json:"score_basis,omitempty"`
	// UnseenDescribesJudge is set when each label's Unseen is about the judge. Otherwise the train
	// rows have picked an edit, and it is about the draft.
	UnseenDescribesJudge bool `json:"unseen_describes_judge"`
	// ShipsPlain is set when the draft was measurably worse than the plain question, which took its place.
	ShipsPlain bool `json:"ships_plain_question,omitempty"`

	// Calls is what the run has spent over all of its attempts.
	Calls    model.Totals `json:"calls"`
	Warnings []string     `json:"warnings,omitempty"`
	// FidelityGap lists how the deployed judge can differ from the measured one.
	FidelityGap []string `json:"fidelity_gap,omitempty"`

	BackendUsed     string     `json:"backend_used,omitempty"`
	BackendFallback bool       `json:"backend_fallback,omitempty"`
	Evaluator       *Evaluator `json:"published_evaluator"`
	// Publications lists every name that the run was published under.
	Publications []Publication `json:"publications,omitempty"`

	// unsealed is set for a config that was read from a format with no seal.
	unsealed bool
}

// The bases of a score.
const (
	OnHoldout      = "holdout"
	CrossValidated = "cross_validation"
	OnTrainRows    = "in_sample" // only in format 1
)

// Source describes what was read.
type Source struct {
	Name      string         `json:"name"`
	Format    string         `json:"format"`
	QueueID   string         `json:"queue_id,omitempty"`
	ProjectID string         `json:"project_id,omitempty"`
	Columns   []trace.Column `json:"columns,omitempty"`
	// Skipped counts entries that are not human labels, by cause.
	Skipped map[string]int `json:"skipped,omitempty"`
	// ContentRoutes counts a queue's rows by the route that gave their content.
	ContentRoutes map[string]int `json:"content_routes,omitempty"`
	// MLApps counts the labelled rows by the application that sent them, where they say.
	MLApps map[string]int `json:"ml_apps,omitempty"`
}

// Counts gives the rows on each side, and those left out by cause.
type Counts struct {
	Train    int            `json:"train"`
	Holdout  int            `json:"holdout"`
	Excluded map[string]int `json:"excluded"`
}

// Label is one fitted label: how it was scored, and how the winner did.
type Label struct {
	// Schema is the label as the judge predicts it.
	Schema       label.Schema   `json:"schema"`
	Balance      corpus.Balance `json:"balance"`
	Scorer       stats.Scorer   `json:"scorer"`
	MetricReason string         `json:"metric_reason,omitempty"`
	// NotMeasured names the classes that were kept whole in train.
	NotMeasured []string `json:"not_measured,omitempty"`
	// Passing holds the values that reviewers assessed as pass, where the labels say.
	Passing  []label.Value `json:"passing_values,omitempty"`
	MinDelta float64       `json:"min_delta"`

	// Train is the winner's score in the exhaustive loop, which overstates its quality.
	Train *stats.Summary `json:"train_score,omitempty"`
	// Score is the holdout's or, with none, the cross-validated one.
	Score *stats.Summary `json:"score,omitempty"`
	// Unseen pools all labelled rows, each judged by a judge that had not read it. UnseenLeads is set when it is the figure to quote.
	Unseen      *stats.Summary `json:"unseen_score,omitempty"`
	UnseenLeads bool           `json:"unseen_score_leads,omitempty"`
	// PassFail is, for a corrector, the final score on whether the app's own label was right.
	PassFail *stats.Summary `json:"pass_fail_score,omitempty"`
	// WordCount is the built-in judge's score on the holdout, or cross-validated with none.
	WordCount *stats.Summary `json:"word_count_score,omitempty"`
	// Improvement compares the winner with v0 in the final measurement. It is nil when v0 won.
	Improvement *Improvement `json:"against_v0,omitempty"`
	// These set the judge, as After, against a baseline on rows that neither had read. Where the
	// plain question ships, After in AgainstPlain is the draft that it replaced.
	AgainstDraft     *stats.Paired `json:"against_draft,omitempty"`
	AgainstPlain     *stats.Paired `json:"against_plain,omitempty"`
	AgainstApp       *stats.Paired `json:"against_app,omitempty"`
	AgainstPrevious  *stats.Paired `json:"against_previous,omitempty"`
	AgainstWordCount *stats.Paired `json:"against_word_count,omitempty"`
	AgainstEvaluator *stats.Paired `json:"against_evaluator,omitempty"`
	// BesideEvaluator has the evaluator that the fit started from, and Models the judge on each model that was tried.
	BesideEvaluator *measure.Table `json:"beside_evaluator,omitempty"`
	Models          *measure.Table `json:"models,omitempty"`
	// AgainstReviewers is set where some rows have several reviewers.
	AgainstReviewers *stats.ReviewerAgreement `json:"against_reviewers,omitempty"`

	// TrainErrors counts the errors on train rows that were read for the report. FailureModes groups
	// them, or a sample of them, and then the holdout's by direction.
	TrainErrors  int           `json:"train_errors"`
	FailureModes []FailureMode `json:"failure_modes,omitempty"`
	// Suspect lists the train rows whose label looks like a slip.
	Suspect []string `json:"labels_that_look_wrong,omitempty"`
}

// Leading is the score to quote first, and the one that gates go by.
func (l Label) Leading() *stats.Summary {
	if l.UnseenLeads && l.Unseen != nil {
		return l.Unseen
	}
	return l.Score
}

// LabelsNeeded is about how many more labels, drawn at random, would narrow the leading
// interval to ±halfWidth of the metric's scale. It is 0 when it is that narrow, or has no score.
func (l Label) LabelsNeeded(halfWidth float64) int {
	s := l.Leading()
	more, _ := stats.LabelsNeeded(*s, halfWidth)
	if more == 0 || s.CrossValidated > 0 {
		return more
	}
	// Only the holdout's share of them is scored.
	return int(math.Ceil(float64(more) * max(1, float64(l.Balance.Usable)/float64(s.RowsScored))))
}

// FailureMode is one way in which the winner still goes wrong.
type FailureMode struct {
	Name    string `json:"name"`
	Pattern string `json:"pattern,omitempty"`
	Rows    int    `json:"rows"`
}

// Final describes the final measurement, which is on the holdout or, with none, cross-validated.
type Final struct {
	// Seal is a hash of the judge and the model that were measured.
	Seal string `json:"judge_hash,omitempty"`
	// Model is the model that was measured, and Temperature what it was sent, if any.
	Model       string   `json:"model"`
	Temperature *float64 `json:"temperature"`
	// MaxTokens is the limit on a reply, where the model needed or took another than the usual one.
	MaxTokens int `json:"max_tokens,omitempty"`
	// SchemaInWords is set where the server enforced no schema, so that the system message held it.
	SchemaInWords bool `json:"schema_in_words,omitempty"`
	// URL is where its requests went, and BaseURL the --base-url that sent them there, if any.
	URL     string `json:"url,omitempty"`
	BaseURL string `json:"base_url,omitempty"`
	// Reused counts the earlier openings of this holdout, for other judges.
	Reused int `json:"holdout_reused"`
	// CostPerThousand is the US dollars for judging 1,000 such rows, from measured usage, or nil with no price.
	CostPerThousand *float64 `json:"cost_per_1000,omitempty"`
	// RowsRepeated is how many rows the flip rate rests on, where only a few got a second pass.
	RowsRepeated int `json:"rows_repeated,omitempty"`
	// JointMatch is the share of single passes that get every label of a joint judge right.
	JointMatch *float64 `json:"joint_match,omitempty"`
	// Unanswered counts rows with no usable pass, and ConfidenceIssues passes with no
	// usable confidence, each by cause.
	Unanswered       map[judge.Failure]int `json:"unanswered,omitempty"`
	ConfidenceIssues map[string]int        `json:"confidence_issues,omitempty"`
}

// Evaluator is a published evaluator, as it was read back.
type Evaluator struct {
	Name    string `json:"name"`
	URL     string `json:"url"`
	MLApp   string `json:"ml_app"`
	Scope   string `json:"scope"`
	Enabled bool   `json:"enabled"`
	Listed  bool   `json:"listed"`
	// Deployable is the final single-pass score of the judge as it shipped.
	Deployable *float64 `json:"deployable"`
	// Notes say what the user should know: the schema form that shipped, an app with no traffic.
	Notes []string `json:"notes,omitempty"`
}

// Publication says where and when a run became an evaluator. Someone may have changed or deleted it since.
type Publication struct {
	Name  string    `json:"name"`
	MLApp string    `json:"ml_app"`
	URL   string    `json:"url"`
	Model string    `json:"model"`
	Time  time.Time `json:"time,omitzero"`
}

// RecordEvaluator makes e the run's evaluator. Finding the same one again is no new publication.
func (c *Config) RecordEvaluator(e Evaluator) {
	c.Evaluator = &e
	now := Publication{Name: e.Name, MLApp: e.MLApp, URL: e.URL, Model: c.Final.Model, Time: time.Now().UTC()}
	i := slices.IndexFunc(c.Publications, func(p Publication) bool { return p.Name == now.Name && p.URL == now.URL })
	switch {
	case i < 0:
		c.Publications = append(c.Publications, now)
	case c.Publications[i].Model != now.Model || c.Publications[i].MLApp != now.MLApp:
		c.Publications[i] = now
	}
}

// ModelTables lists each label's table of models. It is empty where only one was tried.
func (c *Config) ModelTables() (tables []measure.Table) {
	for _, l := range c.Labels {
		if l.Models != nil {
			tables = append(tables, *l.Models)
		}
	}
	return tables
}

// Finished reports whether the run has a measured winner.
func (c *Config) Finished() bool { return c.Judge != nil && c.Final != nil }

// InSample reports whether the final score comes from the rows that the judge was fitted on.
func (c *Config) InSample() bool { return c.ScoreBasis == OnTrainRows }

// Builtin reports whether the judge is the word counter, and not a language model.
func (c *Config) Builtin() bool { return c.Settings.Model == settings.BuiltinModel }
