// Package settings holds what a user can set: the values, the flags that set them, their
// limits, and the command line that repeats them. Start at Settings.
package settings

import (
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/source"
)

// DefaultDir is the run folder unless --dir names another.
const DefaultDir = ".build_eval_from_annotations"

// BuiltinModel is the --model of the word-count judge.
const BuiltinModel = "builtin"

// Settings are the user's answers, one for each flag of fit. A zero field is an answer not given.
type Settings struct {
	// Sources are files, or one queue.
	Sources []string `json:"sources"`
	// Options holds the chosen labels, and how to read a file.
	source.Options

	// EmptyIsUnlabelled is the other answer to the question that EmptyIsNone answers.
	EmptyIsUnlabelled bool `json:"empty_is_unlabelled,omitempty"`

	Joint       bool               `json:"joint,omitempty"`
	PerLabel    bool               `json:"per_label,omitempty"`
	Framing     label.Framing      `json:"framing,omitempty"`
	Tolerance   *float64           `json:"tolerance,omitempty"`
	Disputed    corpus.DisputeRule `json:"disputed,omitempty"`
	OutputPaths map[string]string  `json:"output_paths,omitempty"`
	Scales      ByLabel            `json:"scales,omitempty"`
	Questions   ByLabel            `json:"questions,omitempty"`
	Notes       []string           `json:"notes,omitempty"`

	Metrics        ByLabel `json:"metrics,omitempty"`
	Beta           float64 `json:"beta,omitempty"`
	PrecisionFloor float64 `json:"precision_floor,omitempty"`
	CostlyClass    string  `json:"costly_class,omitempty"`
	Match          string  `json:"match,omitempty"`
	GroupsFile     string  `json:"groups_file,omitempty"`

	MaxIterations int    `json:"max_iterations,omitempty"`
	Runs          int    `json:"runs,omitempty"`
	Candidates    int    `json:"candidates,omitempty"`
	RubricFile    string `json:"rubric_file,omitempty"`
	EvidenceFile  string `json:"evidence_file,omitempty"`
	Exhaustive    bool   `json:"exhaustive,omitempty"`
	Fresh         bool   `json:"fresh,omitempty"`
	// AcceptWeakEvidence goes on when the reviewers used something that the traces lack.
	AcceptWeakEvidence bool `json:"accept_weak_evidence,omitempty"`

	// FromEvaluator names the Datadog evaluator to start from, and Answers says what a hand-written judge's answers mean.
	FromEvaluator string            `json:"from_evaluator,omitempty"`
	Answers       map[string]string `json:"answers,omitempty"`
	// OtherModels are those that the judge is also measured on. Margin is the largest loss of score to accept, or nil for the usual one.
	OtherModels []string `json:"other_models,omitempty"`
	Margin      *float64 `json:"margin,omitempty"`

	WriterModel string `json:"writer_model,omitempty"`
	Models
	Datadog
}

// Passes is how many passes a judge makes on each row that it is scored on.
func (s Settings) Passes() int {
	if s.Runs == 0 && s.Exhaustive {
		return 3
	}
	return max(s.Runs, 1)
}

// Models says which model judges, and how much may be spent.
type Models struct {
	Model       string  `json:"model,omitempty"`
	BaseURL     string  `json:"base_url,omitempty"`
	Concurrency int     `json:"concurrency,omitempty"`
	MaxCalls    int     `json:"max_calls,omitempty"`
	MaxCost     float64 `json:"max_cost,omitempty"`
	// Prices are values of the form MODEL=IN,OUT.
	Prices []string `json:"prices,omitempty"`
}

// Datadog says how to reach Datadog, and what to publish there.
type Datadog struct {
	Backend   string  `json:"backend,omitempty"`
	MLApp     string  `json:"ml_app,omitempty"`
	ProjectID string  `json:"project_id,omitempty"`
	EvalName  string  `json:"eval_name,omitempty"`
	Scope     string  `json:"scope,omitempty"`
	Filter    string  `json:"filter,omitempty"`
	Sampling  float64 `json:"sampling,omitempty"`
	// PassWhen holds the passing side.
	PassWhen ByLabel `json:"pass_when,omitempty"`
	// Placeholders gives the template path of each file column that is neither input nor output.
	Placeholders map[string]string `json:"placeholders,omitempty"`
	Replace      bool              `json:"replace,omitempty"`
	NoPublish    bool              `json:"no_publish,omitempty"`
}
