package run

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/store"
	"github.com/judgefit/judgefit/internal/writer"
)

// The files of one run.
const (
	ConfigFile    = "config.json"
	EvidenceFile  = "evidence_map.json"
	RowsFile      = "corpus/rows.jsonl"
	ScoresFile    = "scores.json"
	MarkdownFile  = "report.md"
	PageFile      = "report.html"
	EvaluatorFile = "evaluator_config.json"
	fittedOnFile  = "fitted_on.json"
	standInsFile  = "stand_ins.json"
)

// The files that all runs of a folder share.
const (
	RepliesFile  = "replies.jsonl"
	ContentFile  = "content.jsonl"
	splitFile    = "split.json"
	checksFile   = "checks.json"
	openingsFile = "holdout_log.json"
	// ReplacedDir holds copies of what was replaced: evaluators, and configs of a judge that was then changed.
	ReplacedDir = "replaced"
)

// The names of the final measurement's predictions and scores, for the winner and for v0, and those of all rows pooled.
const (
	FinalName   = "final"
	FinalV0Name = "final-v0"
	UnseenName  = "unseen"
)

// Folder reads and writes the files of a run.
type Folder struct{ *store.Store }

// Open holds the run folder at dir, creating it if need be.
func Open(dir string) (Folder, error) {
	if err := checkFormat(dir); err != nil {
		return Folder{}, err
	}
	s, err := store.Open(dir)
	return Folder{s}, err
}

// checkFormat refuses a folder with a newer release's run in it, before anything there is touched.
func checkFormat(dir string) error {
	perLabel, _ := fs.Glob(os.DirFS(dir), "*/"+ConfigFile)
	for _, name := range append(perLabel, ConfigFile) {
		path := filepath.Join(dir, name)
		data, _ := os.ReadFile(path) // Config says what is wrong with any other file
		var head struct{ Format int }
		if json.Unmarshal(data, &head) == nil && head.Format > Format {
			return problem.New(problem.Failed, "%s has format %d, and this judgefit reads up to format %d", path, head.Format, Format).
				Try("upgrade judgefit, or use another folder with --dir")
		}
	}
	return nil
}

// Config reads config.json. It is nil in a new folder.
func (f Folder) Config() (*Config, error) {
	data, err := f.ReadFile(ConfigFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	c, err := parseConfig(data)
	if err != nil {
		return nil, problem.New(problem.Failed, "%s is damaged: %w", f.Path(ConfigFile), err).
			Try("restore it, or delete it and run the same fit again; the stored replies are kept, so nothing is paid for twice")
	}
	return c, nil
}

// check refuses a config whose parts do not fit together.
func (c *Config) check() error {
	switch {
	case c.Format < 1 || c.ID == "" || len(c.Labels) == 0:
		return errors.New("it lacks its format, run_id or labels")
	case !c.Finished():
		return nil
	case c.ScoreBasis == "":
		return errors.New("it lacks its score_basis")
	case len(c.Judge.Labels) != len(c.Labels) || slices.ContainsFunc(c.Labels, func(l Label) bool { return l.Score == nil }):
		return errors.New("its judge, labels and scores do not match")
	case !slices.ContainsFunc(c.Iterations, func(it Iteration) bool { return it.Version == c.BestVersion }):
		return errors.New("its best_version is not among its iteration_results")
	}
	_, err := judge.Compile(*c.Judge)
	return err
}

// Save writes config.json, and seals its judge. That judge must be the one that its scores are about.
func (f Folder) Save(c *Config) error {
	if c.Finished() {
		prompt, err := judge.Compile(*c.Judge)
		if err != nil {
			return err
		}
		c.Final.Seal = seal(prompt, c.Final)
	}
	return f.WriteJSON(ConfigFile, c)
}

// OpenLog opens a log that all runs of the folder share.
func (f Folder) OpenLog(name string) (*store.Log, error) { return f.Home().Store.OpenLog(name) }

// Peek reads the config of the finished run in dir, or of the first label's in a --per-label
// folder, without holding the folder. It is nil if there is none that can be read.
func Peek(dir string) *Config {
	perLabel, _ := fs.Glob(os.DirFS(dir), "*/"+ConfigFile)
	for _, name := range append([]string{ConfigFile}, perLabel...) {
		data, _ := os.ReadFile(filepath.Join(dir, name)) // whoever holds the folder will say what is wrong
		c, err := parseConfig(data)
		if err == nil && c.Finished() && (name == ConfigFile || c.Settings.PerLabel) {
			return c
		}
	}
	return nil
}

func parseConfig(data []byte) (*Config, error) {
	c := &Config{}
	if err := json.Unmarshal(data, c); err != nil {
		return nil, err
	}
	c.migrate()
	return c, c.check()
}

// SaveSuperseded keeps a copy of a finished config whose judge is about to be changed.
func (f Folder) SaveSuperseded(c *Config) error {
	return f.WriteJSON(ReplacedDir+time.Now().UTC().Format("/config.2006-01-02-150405.000")+".json", c)
}

// OfLabel returns the subfolder of one label of a --per-label fit. all holds every label of the source.
func (f Folder) OfLabel(name string, all []label.Schema) Folder {
	keys := judge.Keys{runsDir: true, "corpus": true, "prompts": true, "predictions": true, "errors": true, ReplacedDir: true}
	for _, schema := range all {
		if schema.Name == name {
			break
		}
		keys.New(schema.Name)
	}
	return Folder{f.Sub(keys.New(name))}
}

// Split reads the stored split, which is empty in a new folder.
func (f Folder) Split() (*corpus.Assignment, error) {
	a := &corpus.Assignment{}
	return a, f.Home().readMemory(splitFile, a)
}

// SplitOfJudges is Split for a command that scores a judge. A folder that has had one must remember its rows.
func (f Folder) SplitOfJudges() (*corpus.Assignment, error) {
	split, err := f.Split()
	if err != nil || len(split.Sides) > 0 {
		return split, err
	}
	judges, err := f.Judges()
	if len(judges) > 0 {
		return nil, problem.New(problem.Failed, "%s has no stored split, so the rows that the judge was fitted on are not known", f.Path("")).
			Try("restore split.json, and commit it with the rest of the run folder; or start over with another --dir")
	}
	return split, err
}

// SaveSplit stores the split.
func (f Folder) SaveSplit(a *corpus.Assignment) error { return f.Home().WriteJSON(splitFile, a) }

type checks struct {
	Finished int `json:"finished"`
}

// Checks counts the checks that have run to their end here.
func (f Folder) Checks() (int, error) {
	var c checks
	err := f.Home().readIfPresent(checksFile, &c)
	return c.Finished, err
}

// SaveChecks stores that count.
func (f Folder) SaveChecks(n int) error { return f.Home().WriteJSON(checksFile, checks{n}) }

// readMemory reads a file that no rerun can make again, so its hint does not offer to do without it.
func (f Folder) readMemory(name string, v any) error {
	if err := f.readIfPresent(name, v); err != nil {
		return problem.New(problem.Failed, "%w", err).
			Try("restore it, from git if it was committed; without it, rows that have shaped or chosen a judge could pass for unseen ones")
	}
	return nil
}

func (f Folder) readIfPresent(name string, v any) error {
	if err := f.ReadJSON(name, v); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// SaveRows writes the corpus as the prompt renders it, and the prompt's evidence map.
func (f Folder) SaveRows(c *Config, prompt *judge.Prompt, train corpus.Train, holdout corpus.Holdout) error {
	err := store.WriteLines(f.Store, RowsFile, func(yield func(RowLine) bool) {
		for i, row := range slices.Concat([]corpus.Row(train), holdout) {
			side := TrainSide
			if i >= len(train) {
				side = HoldoutSide
			}
			if !yield(rowLine(c.Labels, row, prompt, side)) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	return f.WriteJSON(EvidenceFile, prompt.Evidence)
}

func promptFile(version string) string   { return "prompts/" + version + ".md" }
func predictionsFile(name string) string { return "predictions/" + name + ".jsonl" }
func errorsFile(version string) string   { return "errors/" + version + ".json" }

// SavePrompt writes a version's messages.
func (f Folder) SavePrompt(version string, prompt *judge.Prompt) error {
	return f.WriteFile(promptFile(version), []byte(prompt.Markdown()))
}

// SaveVerdicts writes a finished scoring's predictions, and its entry in scores.json.
func (f Folder) SaveVerdicts(c *Config, name string, verdicts measure.Verdicts, summaries measure.Scores) error {
	lines := func(yield func(PassLine) bool) {
		for _, v := range verdicts {
			for n, pass := range v.Passes {
				if !yield(passLine(c.Labels, v.Row.ID, n, pass)) {
					return
				}
			}
		}
	}
	if err := store.WriteLines(f.Store, predictionsFile(name), lines); err != nil {
		return err
	}
	scores := map[string]json.RawMessage{}
	if err := f.readIfPresent(ScoresFile, &scores); err != nil {
		return err
	}
	var entry any = summaries[0]
	if len(c.Labels) > 1 {
		entry = perLabel(c.Labels, func(i int) stats.Summary { return summaries[i] })
	}
	var err error
	if scores[name], err = json.Marshal(entry); err != nil {
		return err
	}
	return f.WriteJSON(ScoresFile, scores)
}

// SaveDiagnoses writes the reading of a version's errors.
func (f Folder) SaveDiagnoses(version string, all []writer.Diagnosis) error {
	return f.WriteJSON(errorsFile(version), all)
}
