package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/openai"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/score"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/store"
	"github.com/judgefit/judgefit/internal/trace"
)

const (
	fitRows  = 100
	testRows = 200
)

// task is a data set and how every arm is set up for it. bench/gepa has the same.
type task struct{ set, label, framing, metric, question string }

var tasks = []task{
	{"card-intents", "intent", "replicator", "macro_f1", "Which of ten card problems does the customer describe?"},
	{"trivia-correctness", "correct", "grader", "balanced_accuracy", "Does the answer correctly answer the question, given the reference?"},
}

// arm is one way to get a judge, what that cost, and the judge's answers on the test rows.
type arm struct {
	Calls, Tokens int
	Seconds       float64
	Predictions   string
	// Outcome is the fit's own account: its winner and its holdout score.
	Outcome string
}

// realModel compares judgefit with the peers that bench/gepa has measured, on a real model.
func realModel(ctx context.Context, b *bench, args []string) error {
	if len(args) < 4 {
		return errors.New("usage: bench real DATASETS MODEL BASE_URL PEERS [SET...], where PEERS is the output folder of bench/gepa/run.py")
	}
	r := trial{bench: b, datasets: args[0], model: model.Config{Name: args[1], BaseURL: args[2], Getenv: os.Getenv}, peers: args[3]}
	table("Set", "Judge", "Test score (95% interval)", "Unanswered", "Calls to fit", "Tokens", "Time", "The fit's own report")
	for _, r.task = range tasks {
		if sets := args[4:]; len(sets) > 0 && !slices.Contains(sets, r.set) {
			continue
		}
		if err := r.compare(ctx); err != nil {
			return err
		}
	}
	return nil
}

type trial struct {
	*bench
	task
	datasets, peers string
	model           model.Config
}

func (r trial) path(name string) string { return filepath.Join(r.work, r.set, name) }

func (r trial) compare(ctx context.Context) error {
	if err := r.writeRows(); err != nil {
		return err
	}
	oneLine, err := r.peer("one-line")
	if err != nil {
		return err
	}
	gepa, err := r.peer("gepa")
	if err != nil {
		return err
	}
	half := []string{"--runs", "1", "--max-calls", fmt.Sprint(gepa.Calls / 2)}
	arms := []struct {
		name string
		get  func() (arm, error)
	}{
		{"One-line prompt", func() (arm, error) { return oneLine, nil }},
		{"`dspy.GEPA`, light", func() (arm, error) { return gepa, nil }},
		{"judgefit, `--runs 1` and half of GEPA's calls", func() (arm, error) { return r.fit(ctx, "half", half...) }},
		{"judgefit, v0 of that fit", func() (arm, error) { return r.draft(ctx, "half") }},
		{"judgefit, defaults", func() (arm, error) { return r.fit(ctx, "default") }},
	}
	for _, each := range arms {
		a, err := once(r.bench, r.set+each.name, each.get)
		if err != nil {
			return err
		}
		var scored score.Result
		if _, err := r.judgefit(ctx, &scored, "score", "--corpus", r.path("test.jsonl"), "--label-field", r.label, "--pred", a.Predictions, "--metric", r.metric); err != nil {
			return err
		}
		row(r.set, each.name, fmt.Sprintf("%.2f (%.2f to %.2f)", *scored.Deployable, scored.DeployableCI[0], scored.DeployableCI[1]), fmt.Sprint(scored.RowsUnanswered),
			fmt.Sprint(a.Calls), fmt.Sprint(a.Tokens), (time.Duration(a.Seconds) * time.Second).String(), a.Outcome)
	}
	return nil
}

// writeRows takes the first rows of the set's two files.
func (r trial) writeRows() error {
	head := func(name string, n int) ([][]byte, error) {
		data, err := os.ReadFile(filepath.Join(r.datasets, r.set, name))
		lines := slices.Collect(bytes.Lines(data))
		return lines[:min(n, len(lines))], err
	}
	labelled, err := head("labels.jsonl", fitRows)
	if err != nil {
		return err
	}
	test, err := head("test.jsonl", testRows)
	if err != nil {
		return err
	}
	return errors.Join(
		os.MkdirAll(r.path(""), 0o700),
		os.WriteFile(r.path("labels.jsonl"), slices.Concat(labelled...), 0o600),
		os.WriteFile(r.path("test.jsonl"), slices.Concat(test...), 0o600),
	)
}

func (r trial) peer(name string) (arm, error) {
	type spent struct {
		Calls  int
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
	var record struct {
		Fit struct {
			Task, Reflection spent
			Seconds          float64
		}
	}
	base := filepath.Join(r.peers, r.set, name)
	data, err := os.ReadFile(base + ".json")
	if err != nil {
		return arm{}, fmt.Errorf("%w; run bench/gepa/run.py first", err)
	}
	err = json.Unmarshal(data, &record)
	t, f := record.Fit.Task, record.Fit.Reflection
	return arm{Calls: t.Calls + f.Calls, Tokens: t.Input + t.Output + f.Input + f.Output, Seconds: record.Fit.Seconds, Predictions: base + ".predictions.jsonl"}, err
}

// fit runs the built command with these flags, and puts its winner to the test.
func (r trial) fit(ctx context.Context, name string, flags ...string) (arm, error) {
	seconds, err := once(r.bench, r.set+name+" fit", func() (float64, error) {
		args := []string{"fit", r.path("labels.jsonl"), "--dir", r.path(name), "--label", r.label, "--framing", r.framing, "--metric", r.metric, "--question", r.question, "--yes"}
		took, err := r.judgefit(ctx, nil, slices.Concat(args, []string{"--model", r.model.Name, "--base-url", r.model.BaseURL}, flags)...)
		return took.Seconds, err
	})
	if err != nil {
		return arm{}, err
	}
	a, c, err := r.test(ctx, name, "")
	if err != nil {
		return a, err
	}
	used, score := c.Calls.Usage, c.Labels[0].Score
	a.Calls, a.Tokens, a.Seconds = c.Calls.Judge+c.Calls.Writer, used.Input+used.CacheRead+used.Output, seconds
	a.Outcome = fmt.Sprintf("%s; holdout %.2f (%.2f to %.2f); %s", c.BestVersion, *score.Deployable, score.DeployableCI[0], score.DeployableCI[1], c.Status)
	return a, nil
}

// draft puts a finished fit's v0 to the test.
func (r trial) draft(ctx context.Context, name string) (arm, error) {
	a, _, err := r.test(ctx, name, "v0")
	return a, err
}

// test gives each test row one pass by a version of a finished fit, or by its winner.
func (r trial) test(ctx context.Context, name, version string) (arm, *run.Config, error) {
	finished, err := run.Load(r.path(name))
	if err != nil {
		return arm{}, nil, err
	}
	folder, c := finished.Folder, finished.Config
	defer folder.Close()
	rows, err := source.Read([]string{r.path("test.jsonl")}, c.Settings.Options)
	if err != nil {
		return arm{}, nil, err
	}
	d := *c.Judge
	if version != "" {
		d.Evidence = evidence.Default([]trace.Content{rows.Rows[0].Content}, d.Framing)
	}
	prompt, err := judge.Compile(d)
	if err != nil {
		return arm{}, nil, err
	}
	if version != "" {
		if prompt.System, err = systemMessage(folder, version); err != nil {
			return arm{}, nil, err
		}
	}
	lines, err := r.judgeAll(ctx, prompt, rows.Rows)
	if err != nil {
		return arm{}, nil, err
	}
	file := "test-" + cmp.Or(version, "winner") + ".jsonl"
	return arm{Predictions: folder.Path(file)}, c, store.WriteLines(folder.Store, file, slices.Values(lines))
}

func systemMessage(folder run.Folder, version string) (string, error) {
	text, err := folder.ReadFile("prompts/" + version + ".md")
	_, rest, _ := strings.Cut(string(text), "-->")
	system, _, _ := strings.Cut(rest, "<!-- user message -->")
	return strings.TrimSpace(system), err
}

// judgeAll keeps its replies with the results, so a judge that two arms share is tested once.
func (r trial) judgeAll(ctx context.Context, prompt *judge.Prompt, rows []trace.Row) ([]run.PassLine, error) {
	provider, err := openai.Open(ctx, r.model)
	if err != nil {
		return nil, err
	}
	client, err := model.NewClient(provider, model.Options{Config: r.model, Replies: r.results, Meter: model.NewMeter(model.Limits{}, nil)})
	if err != nil {
		return nil, err
	}
	lines := make([]run.PassLine, len(rows))
	var g errgroup.Group
	for i, row := range rows {
		g.Go(func() error {
			payload, _ := prompt.Render(row.Content)
			pass, err := judge.Model{Caller: client.As(model.Judge)}.Judge(ctx, prompt, payload, 0)
			lines[i] = run.PassLine{ID: row.ID, Label: run.PerLabel[label.Value]{"": pass.Label(0)}, Unparseable: pass.Failure != ""}
			return err
		})
	}
	return lines, g.Wait()
}
