package datadog

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	_ "github.com/judgefit/judgefit/internal/seeded"
	"github.com/judgefit/judgefit/internal/trace"
)

func tally(ds *trace.Dataset, name string) map[string]int {
	counts := map[string]int{}
	for _, row := range ds.Rows {
		if len(row.Ratings) == 0 {
			counts["pending"]++
		}
		for _, rating := range row.Ratings[name] {
			counts[rating.Value.String()]++
		}
	}
	return counts
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestReadQueue(t *testing.T) {
	onEach(t, func(t *testing.T, backend string) {
		queues := datadogtest.Samples()
		c, _ := connect(t, backend, queues...)
		ds := read(t, c, strings.ToUpper(queues[0].ID))
		equal(t, tally(ds, "follows_feedback"), map[string]int{"true": 10, "false": 3, "pending": 6})
		equal(t, []string{ds.Name, ds.ProjectID, ds.Rows[0].ID}, []string{"Support review", datadogtest.ProjectID, queues[0].Rows[0].ID})
		if backend != MCP {
			equal(t, c.ProjectName(ds), datadogtest.ProjectName)
		}
		equal(t, tally(read(t, c, " experiment REVIEW"), "follows_feedback"), map[string]int{"true": 60, "false": 29})

		ds = read(t, c, "Full review")
		var types []label.Type
		for _, schema := range ds.Labels {
			types = append(types, schema.Type)
		}
		equal(t, types, []label.Type{label.Boolean, label.Categorical, label.MultiSelect, label.Numeric, label.Text})
		equal(t, ds.Labels[3].Scale, &label.Scale{Min: 1, Max: 5, Integer: true})
		equal(t, ds.Rows[1].Ratings["issues"][0].Value, label.Set("vague", "slow"))
		both := ds.Rows[10].Ratings["follows_feedback"]
		equal(t, both[0].Rater, "reviewer-1")
		equal(t, both[0].Assessment, label.Pass)
		equal(t, both[1].Rater, "reviewer-2")
		equal(t, both[1].Assessment, label.Fail)
	})
}

func TestUnknownAndAmbiguousQueues(t *testing.T) {
	twin := datadogtest.SpanReview()
	twin.ID, twin.ProjectID = "twin/..?#", "elsewhere"
	c, fake := connect(t, API, append(datadogtest.Samples(), twin, &datadogtest.Queue{ID: "bare", Name: "Bare"})...)
	_, err := c.ReadQueue(t.Context(), "Sesion reviw")
	says(t, err, `the nearest are "Session review"`)
	_, err = c.ReadQueue(t.Context(), "Span review")
	says(t, err, "2 queues", twin.ID, datadogtest.SpanReview().ID)
	_, err = c.ReadQueue(t.Context(), "Bare")
	says(t, err, "has no labels")
	equal(t, len(read(t, c, twin.ID).Rows), 18)
	c = open(t, Config{Backend: API, Getenv: fake.Getenv, ProjectID: datadogtest.ProjectID})
	equal(t, read(t, c, "Span review").QueueID, datadogtest.SpanReview().ID)
}

func TestProjectIsChecked(t *testing.T) {
	for _, project := range []string{"", "deleted"} {
		traces, experiments := datadogtest.SupportReview(), datadogtest.ExperimentReview()
		traces.ProjectID, experiments.ProjectID = project, project
		c, fake := connect(t, API, traces, experiments)
		equal(t, len(read(t, c, traces.Name).Warnings), 1)
		_, err := c.ReadQueue(t.Context(), experiments.Name)
		says(t, err, "--project-id")
		if kind(err) != problem.Usage {
			t.Errorf("%v is not a usage problem", err)
		}
		c = open(t, Config{Backend: API, Getenv: fake.Getenv, ProjectID: datadogtest.ProjectID})
		equal(t, read(t, c, experiments.Name).ProjectID, datadogtest.ProjectID)
	}
}

func kind(err error) problem.Kind {
	k, _ := problem.Of(err)
	return k
}

// rated reads a queue of one label, with a row for each saved value.
func rated(t *testing.T, schema datadogtest.Label, values ...any) (*trace.Dataset, []label.Value) {
	schema.ID, schema.Name = "id1", "l"
	q := first(len(values), datadogtest.SupportReview())
	q.Labels = []datadogtest.Label{schema}
	for i, v := range values {
		q.Rows[i].Annotations[0].Values = []datadogtest.Value{{LabelID: "id1", Value: v}, {LabelID: "deleted", SavedName: "l", Value: "x"}}
	}
	c, _ := connect(t, API, q)
	ds := read(t, c, q.Name)
	var got []label.Value
	for _, row := range ds.Rows {
		for _, rating := range row.Ratings["l"] {
			got = append(got, rating.Value)
		}
	}
	return ds, got
}

func TestSavedValues(t *testing.T) {
	ds, got := rated(t, datadogtest.Label{Type: "categorical", Values: []string{"a", "b"}}, []string{"a", "a"}, "retired", []string{}, nil)
	equal(t, got, []label.Value{label.Choice("a"), label.Choice("retired"), {}, {}})
	equal(t, ds.Labels[0], label.Schema{Name: "l", Type: label.Categorical, Options: []string{"a", "b", "retired"}})
	equal(t, ds.Skipped, map[string]int{"value of a label that the queue no longer has": 4})

	_, got = rated(t, datadogtest.Label{Type: "categorical"}, []string{"b", "a"}, "a", []string{})
	equal(t, got, []label.Value{label.Set("a", "b"), label.Set("a"), label.Set()})

	ds, got = rated(t, datadogtest.Label{Type: "numeric", Min: new(1.0), Max: new(5.0), IsInteger: true}, 0, 7.5, "")
	equal(t, got, []label.Value{label.Number(0), label.Number(7.5), {}})
	equal(t, ds.Labels[0].Scale, &label.Scale{Min: 0, Max: 7.5})

	ds, got = rated(t, datadogtest.Label{Type: "boolean", IsAssessment: true}, false, nil, "maybe")
	equal(t, got, []label.Value{label.Bool(false), {}})
	equal(t, ds.Labels[0].TrueIsPass, true)
	equal(t, ds.Skipped["value that does not fit its label's type"], 1)
}

func TestChoicesKeepEveryRating(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		option := rapid.SampledFrom([]string{"a", "A", "b + c", "é"})
		saved := rapid.SliceOf(rapid.SliceOfN(option, 0, 3)).Draw(t, "saved")
		ds, rows := &trace.Dataset{Rows: make([]trace.Row, len(saved))}, make([]interaction, len(saved))
		for i, options := range saved {
			list := []any{}
			for _, o := range options {
				list = append(list, o)
			}
			rows[i].Annotations = []annotation{{Values: []labelValue{{SchemaID: "1", Value: list}}}}
		}
		joinLabels(ds, []labelSchema{{ID: "1", Name: "l", Type: "categorical", Values: []string{"a"}}}, rows)
		for i, options := range saved {
			v := ds.Rows[i].Ratings["l"][0].Value
			if label.Set(v.Options()...) != label.Set(options...) {
				t.Fatalf("%q reads as %v", options, v)
			}
			if !v.IsZero() && v.Type() != ds.Labels[0].Type {
				t.Fatalf("%q is %s in a %s label", options, v.Type(), ds.Labels[0].Type)
			}
			if slices.ContainsFunc(options, func(o string) bool { return !slices.Contains(ds.Labels[0].Options, o) }) {
				t.Fatalf("one of %q is not among the label's options %q", options, ds.Labels[0].Options)
			}
		}
	})
}
