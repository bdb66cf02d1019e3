package run

import (
	"reflect"
	"slices"
	"testing"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
)

func TestANewMeasurementKeepsNothingOfTheLast(t *testing.T) {
	schema := label.Schema{Name: "ok", Type: label.Boolean}
	old := Label{Schema: schema, Scorer: stats.Scorer{Metric: stats.Accuracy}, TrainErrors: 3, FailureModes: []FailureMode{{Name: "misreads dates", Rows: 3}}}
	fields := reflect.ValueOf(&old).Elem()
	for i := range fields.NumField() {
		if field := fields.Field(i); field.Kind() == reflect.Pointer {
			field.Set(reflect.New(field.Type().Elem()))
		}
	}
	prompt, err := judge.Compile(judge.Definition{
		Framing: label.Grader, Labels: []label.Schema{schema}, Rubric: judge.Rubric{Criteria: []judge.Criteria{judge.Blank(schema, "Is it right?")}},
		Evidence: evidence.Default([]trace.Content{{Input: "a", Output: "b"}}, label.Grader),
	})
	if err != nil {
		t.Fatal(err)
	}
	m := &Measurement{Prompt: prompt, Final: &Final{}}
	for _, truth := range []bool{true, true, false} {
		row := corpus.Row{Truth: []corpus.Truth{{Value: label.Bool(truth)}}}
		m.Holdout = append(m.Holdout, measure.Verdict{Row: row, Prompt: prompt, Passes: []judge.Pass{{Labels: []label.Value{label.Bool(true)}}}})
	}

	now := (&Finished{Config: &Config{Labels: []Label{old}}}).With(m).Config.Labels[0]

	if want := []FailureMode{{Name: "said true where the reviewers said false", Rows: 1}}; !slices.Equal(now.FailureModes, want) {
		t.Errorf("the failure modes are %v, want %v", now.FailureModes, want)
	}
	for i := range fields.NumField() {
		name, was := fields.Type().Field(i).Name, fields.Field(i)
		// The word counter's score is of the rows, whatever the judge.
		if was.Kind() == reflect.Pointer && name != "WordCount" && reflect.ValueOf(now).Field(i).Equal(was) {
			t.Errorf("%s is still that of the last measurement", name)
		}
	}
}
