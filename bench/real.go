package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/openai"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/score"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/trace"
)

// trial is one data set on one model.
type trial struct {
	bench                                 *bench
	set, label, question, framing, metric string
	judge, writer, baseURL, python        string
	fitRows, testRows                     int
	// fitFlags are more flags for the fit.
	fitFlags []string
	// dir holds the trial's rows, its fit and its predictions.
	dir string
}

// arm is one way to get a judge, what that cost, and the file of its answers on the test rows.
type arm struct {
	name          string
	calls, tokens int
	predictions   string
	quoted        string
}

// realModel sets judgefit beside the plain question and GEPA, on one data set and one server.
func realModel(ctx context.Context, b *bench, args []string) error {
	r := trial{bench: b}
	flags := flag.NewFlagSet("bench real", flag.ContinueOnError)
	required := map[string]*string{
		"set": &r.set, "label": &r.label, "question": &r.question, "framing": &r.framing, "metric": &r.metric, "model": &r.judge, "base-url": &r.baseURL,
	}
	for name, value := range required {
		flags.StringVar(value, name, "", "required; see docs/benchmarks.md")
	}
	flags.StringVar(&r.writer, "writer-model", "", "the writer's ID, if not the judge's")
	flags.StringVar(&r.python, "python", "", "a Python with bench/gepa/requirements.txt; without it GEPA is left out")
	flags.IntVar(&r.fitRows, "fit-rows", 100, "items to fit on")
	flags.IntVar(&r.testRows, "test-rows", 200, "items to test on")
	if err := flags.Parse(args); err != nil {
		return err
	}
	for name, value := range required {
		if *value == "" {
			return fmt.Errorf("-%s is required", name)
		}
	}
	r.writer, r.fitFlags = cmp.Or(r.writer, r.judge), flags.Args()
	r.dir = filepath.Join(b.work, fmt.Sprintf("%s-%x", filepath.Base(r.set), hashOf(r.label, r.question, r.framing, r.metric, r.judge, r.writer, r.baseURL, r.fitRows, r.testRows, r.fitFlags)))
	if err := errors.Join(os.MkdirAll(r.dir, 0o700), r.writeRows()); err != nil {
		return err
	}
	arms, err := r.arms(ctx)
	if err != nil {
		return err
	}
	return r.print(ctx, arms)
}

func hashOf(settings ...any) uint32 { return crc32.ChecksumIEEE(fmt.Appendln(nil, settings...)) }

func (r trial) path(name string) string { return filepath.Join(r.dir, name) }

// arms fits and tests each judge. All of it resumes from stored replies.
func (r trial) arms(ctx context.Context) ([]arm, error) {
	args := []string{"fit", r.path("labels.jsonl"), "--dir", r.path("run"), "--label", r.label, "--framing", r.framing, "--metric", r.metric,
		"--question", r.question, "--model", "openai/" + r.judge, "--writer-model", "openai/" + r.writer, "--base-url", r.baseURL, "--yes"}
	if _, err := r.bench.judgefit(ctx, nil, append(args, r.fitFlags...)...); err != nil {
		return nil, err
	}
	finished, err := run.Load(r.path("run"))
	if err != nil {
		return nil, err
	}
	defer finished.Close()
	c := finished.Config
	plainQuestion := *c.Judge
	plainQuestion.Rubric = judge.Rubric{Criteria: []judge.Criteria{judge.Blank(c.Labels[0].Schema, r.question)}}
	plain := arm{name: "The plain question", predictions: r.path("plain.jsonl")}
	quoted := c.Labels[0].Leading()
	ours := arm{
		name: "judgefit", calls: c.Calls.Judge + c.Calls.Writer, tokens: c.Calls.Usage.Prompt() + c.Calls.Usage.Output, predictions: r.path("judgefit.jsonl"),
		quoted: withInterval(quoted.Deployable, quoted.DeployableCI),
	}
	if err := errors.Join(r.test(ctx, c, plainQuestion, plain.predictions), r.test(ctx, c, *c.Judge, ours.predictions)); err != nil {
		return nil, err
	}
	if r.python == "" {
		return []arm{plain, ours}, nil
	}
	gepa, err := r.gepa(ctx, c.Source.Columns)
	return []arm{plain, gepa, ours}, err
}

// test gives each test row one pass by a judge.
func (r trial) test(ctx context.Context, c *run.Config, d judge.Definition, predictions string) error {
	prompt, err := judge.Compile(d)
	if err != nil {
		return err
	}
	ds, err := source.Read([]string{r.path("test.jsonl")}, c.Settings.Options)
	if err != nil {
		return err
	}
	config := model.Config{Name: c.Final.Model, BaseURL: r.baseURL, Getenv: os.Getenv}
	provider, err := openai.Open(ctx, config)
	if err != nil {
		return err
	}
	client, err := model.NewClient(provider, model.Options{Config: config, Replies: r.bench.results, Meter: model.NewMeter(model.Limits{}, nil)})
	if err != nil {
		return err
	}
	lines := make([]run.PassLine, len(ds.Rows))
	var g errgroup.Group
	for i, row := range ds.Rows {
		g.Go(func() error {
			payload, _ := prompt.Render(row.Content)
			pass, err := judge.Model{Caller: client.As(model.Judge)}.Judge(ctx, prompt, payload, 0)
			lines[i] = run.PassLine{ID: row.ID, Label: run.PerLabel[label.Value]{"": pass.Label(0)}, Unparseable: pass.Failure != ""}
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	return writeJSONL(predictions, lines)
}

// gepa runs bench/gepa on the columns that judgefit's judge could read.
func (r trial) gepa(ctx context.Context, columns []trace.Column) (arm, error) {
	args := []string{"bench/gepa/run.py", r.dir, r.baseURL, "--model", r.judge, "--writer-model", r.writer, "--label", r.label, "--question", r.question}
	for _, column := range columns {
		if slices.Contains([]trace.Role{trace.RoleInput, trace.RoleContext, trace.RoleSpans}, column.Role) || column.Role == trace.RoleOutput && r.framing != string(label.Replicator) {
			args = append(args, "--input", column.Name)
		}
	}
	cmd := exec.CommandContext(ctx, r.python, args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return arm{}, fmt.Errorf("bench/gepa/run.py: %w", err)
	}
	summary, err := os.ReadFile(r.path("gepa.json"))
	return arm{
		name: "`dspy.GEPA`, light", predictions: r.path("gepa.jsonl"),
		calls: int(gjson.GetBytes(summary, "calls").Int()), tokens: int(gjson.GetBytes(summary, "tokens").Int()),
	}, err
}

func (r trial) print(ctx context.Context, arms []arm) error {
	table("Set", "Judge", "Test "+r.metric+" (95% interval)", "Unanswered", "Calls to fit", "Tokens to fit", "The fit's own quote")
	for _, a := range arms {
		var scored score.Result
		if _, err := r.bench.judgefit(ctx, &scored, "score", "--corpus", r.path("test.jsonl"), "--label-field", r.label, "--pred", a.predictions, "--metric", r.metric); err != nil {
			return err
		}
		row(filepath.Base(r.set), a.name, withInterval(scored.Deployable, scored.DeployableCI), fmt.Sprint(scored.RowsUnanswered), fmt.Sprint(a.calls), fmt.Sprint(a.tokens), a.quoted)
	}
	return nil
}

func withInterval(score *float64, interval *[2]float64) string {
	if score == nil || interval == nil {
		return "none"
	}
	return fmt.Sprintf("%.3f (%.2f to %.2f)", *score, interval[0], interval[1])
}
