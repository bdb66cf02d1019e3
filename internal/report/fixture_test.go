package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	mdhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
	"github.com/judgefit/judgefit/internal/writer"
)

// planted is in every text that only the page may show.
const planted = "PLANTED"

// hostile is what a row, a class or a rule can hold.
const hostile = "a|b `c` </script><script>console.error(1)</script> <img src=pic.png> ![i](pic.png) [l](page.html) www.example.invalid https://example.invalid " +
	"**bold** _it_ ~~no~~ &amp; \\* \x1b[31m \u202eevil\n# head\n```\n- item"

// kind is a label whose n-th class, or number, is value(n).
type kind struct {
	schema label.Schema
	metric stats.Metric
	value  func(n int) label.Value
}

func boolean(name string) kind {
	return kind{label.Schema{Name: name, Type: label.Boolean}, stats.BalancedAccuracy, func(n int) label.Value { return label.Bool(n%2 == 0) }}
}

func choice(options ...string) kind {
	return kind{
		label.Schema{Name: "intent", Type: label.Categorical, Options: options}, stats.MacroF1,
		func(n int) label.Value { return label.Choice(options[n%len(options)]) },
	}
}

func multi(options ...string) kind {
	return kind{
		label.Schema{Name: "intents", Type: label.MultiSelect, Options: options}, stats.MeanCredit,
		func(n int) label.Value { return label.Set(options[n%len(options)], options[n/3%len(options)]) },
	}
}

func numeric(metric stats.Metric, values int) kind {
	return kind{
		label.Schema{Name: "quality", Type: label.Numeric, Scale: &label.Scale{Max: 100}}, metric,
		func(n int) label.Value { return label.Number(float64(n%values) * 100 / float64(values)) },
	}
}

func options(n int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprintf("card_problem_%02d", i)
	}
	return all
}

// newRun is a finished fit. The last three tenths of its rows are held out, the judge
// is wrong on every seventh row, and its last pass flips on every eleventh.
func newRun(tb testing.TB, rows int, kinds ...kind) *run.Run {
	tb.Helper()
	train := rows * 7 / 10
	r := &run.Run{Config: &run.Config{
		ID: "0123abcd", Status: run.Fitted, Started: time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC),
		Settings: settings.Settings{Runs: 3, Models: settings.Models{Model: "fake/judge"}},
		Source:   run.Source{Name: "labels.csv", Format: "csv"}, Rows: run.Counts{Train: train, Holdout: rows - train},
		ScoreBasis: run.OnHoldout, UnseenDescribesJudge: true,
		BestVersion: "v1", StopReason: "max_iterations", Iterations: iterations(kinds[0].schema.Name),
		Final: &run.Final{Model: "fake/judge", Temperature: new(0.0), CostPerThousand: new(2.04)},
		Calls: model.Totals{Judge: 1610, Writer: 24, Usage: model.Usage{Input: 500000, Output: 40000}, Cost: new(1.234)},
		Judge: &judge.Definition{Framing: label.Grader, Evidence: evidence.Map{
			Scope: evidence.SpanScope, ContentType: trace.Flat, Rationale: "The reply is what reviewers read.",
			Selectors: []evidence.Selector{{Name: "reply", Fields: []string{"output"}}},
		}},
	}, Prompts: map[string]string{"v0": "Rules:\n- Be fair.\n- Old rule.\n", "v1": "Rules:\n- Be fair.\n- Check the dates.\n"}}
	for n := range rows {
		r.Rows = append(r.Rows, newRow(n, n >= train, kinds))
	}
	for i, k := range kinds {
		l := run.Label{Schema: k.schema, MetricReason: "it suits the label", Balance: corpus.Balance{Usable: rows, Reasons: rows}}
		var truth []label.Value
		for _, row := range r.Rows {
			truth = append(truth, row.Truth[i].Value)
		}
		var err error
		if l.Scorer, err = stats.NewScorer(k.schema, truth, stats.Choice{Metric: k.metric}); err != nil {
			tb.Fatal(err)
		}
		l.Score = new(l.Scorer.Summarize(observe(r.Rows[train:], i, 3)))
		l.UnseenLeads = true
		l.Unseen = new(l.Scorer.SummarizePooled(observe(r.Rows, i, 1), train))
		bucket := writer.Bucket{Name: "misreads dates in " + k.schema.Name, Pattern: "It takes a past date for a future one."}
		for n := 0; n < train; n += 7 {
			bucket.Rows = append(bucket.Rows, writer.Note{ID: r.Rows[n].ID, Description: planted + " description"})
		}
		l.TrainErrors, l.Suspect = len(bucket.Rows), []string{"row-7"}
		l.FailureModes = []run.FailureMode{{Name: bucket.Name, Pattern: bucket.Pattern, Rows: len(bucket.Rows)}}
		r.Errors = append(r.Errors, writer.Diagnosis{Label: k.schema.Name, Errors: l.TrainErrors, Buckets: []writer.Bucket{bucket}})
		r.Labels, r.Judge.Labels = append(r.Labels, l), append(r.Judge.Labels, k.schema)
		r.Judge.Rubric.Criteria = append(r.Judge.Rubric.Criteria, judge.Criteria{Question: "Is it right?", Rules: []string{"Check the dates."}})
	}
	return r
}

func newRow(n int, holdout bool, kinds []kind) run.Row {
	row := run.Row{Row: corpus.Row{ID: fmt.Sprintf("row-%d", n)}, Holdout: holdout}
	row.Payload = fmt.Sprintf("Grade this.\n\n<evidence name=\"reply\">\n%s reply no. %d. %s\n</evidence>", planted, n, strings.Repeat("Some more of the reply. ", 40))
	for _, k := range kinds {
		row.Truth = append(row.Truth, corpus.Truth{Value: k.value(n), Reason: planted + " reason", Raters: []string{planted}})
	}
	for p := range 3 {
		off, confidence := 0, 95
		if n%7 == 0 || n%11 == 1 && p == 2 {
			off, confidence = 1, 65
		}
		pass := judge.Pass{Raw: planted, Reasoning: planted + " reasoning, which cites the evidence in a sentence or two", Confidence: &confidence}
		for _, k := range kinds {
			pass.Labels = append(pass.Labels, k.value(n+off))
		}
		row.Passes = append(row.Passes, pass)
	}
	return row
}

func observe(rows []run.Row, i, passes int) (all []stats.Observation) {
	for _, row := range rows {
		o := stats.Observation{Truth: row.Truth[i].Value}
		for _, pass := range row.Passes[:passes] {
			o.Passes = append(o.Passes, stats.Answer{Value: pass.Label(i), Confidence: pass.Confidence})
		}
		all = append(all, o)
	}
	return all
}

func iterations(name string) []run.Iteration {
	return []run.Iteration{
		{Version: "v0", Label: name, Change: "the first draft", Decision: fit.Baseline, Headline: new(0.71)},
		{
			Number: 1, Version: "v1", Parent: "v0", Label: name, Change: "reworded a rule: Check the dates.", Bucket: "misreads dates",
			Decision: fit.Kept, Basis: "significant", Headline: new(0.86), Delta: new(0.15), McNemarP: new(0.004), Why: "9 fixed, 0 broken",
		},
		{Number: 2, Version: "v2", Parent: "v1", Label: name, Change: "removed a rule", Decision: "discarded", Basis: fit.Curtailed, Bound: new(0.83), RowsScored: 31},
		{Number: 3, Version: "v3", Parent: "v1", Label: name, Decision: fit.NoChange, Why: "the writer gave no usable reply"},
	}
}

func markdownOf(tb testing.TB, r *run.Run) string {
	tb.Helper()
	var b strings.Builder
	if err := Markdown(&b, r); err != nil {
		tb.Fatal(err)
	}
	return b.String()
}

func pageOf(tb testing.TB, r *run.Run) string {
	tb.Helper()
	var b strings.Builder
	if err := Page(&b, r); err != nil {
		tb.Fatal(err)
	}
	return b.String()
}

// rendered is Markdown as a viewer with GitHub's extensions, and no filter on HTML, shows it.
func rendered(tb interface{ Fatal(...any) }, source string) string {
	var b strings.Builder
	viewer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(mdhtml.WithUnsafe()))
	if err := viewer.Convert([]byte(source), &b); err != nil {
		tb.Fatal(err)
	}
	return b.String()
}

// contains wants each text in got, or not in it when the text starts with "!".
func contains(t *testing.T, name, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if absent, negated := strings.CutPrefix(text, "!"); negated && strings.Contains(got, absent) {
			t.Errorf("%s has %q", name, absent)
		} else if !negated && !strings.Contains(got, text) {
			t.Errorf("%s lacks %q", name, text)
		}
	}
}
