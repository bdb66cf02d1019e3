package corpus

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

var (
	yes, no = label.Bool(true), label.Bool(false)

	boolean = label.Schema{Name: "ok", Type: label.Boolean}
	topic   = label.Schema{Name: "topic", Type: label.Categorical, Options: []string{"Refund", "Login", "Other"}}
	tags    = label.Schema{Name: "tags", Type: label.MultiSelect, Options: []string{"a", "b", "c"}}
	stars   = label.Schema{Name: "stars", Type: label.Numeric}
	note    = label.Schema{Name: "note", Type: label.Text}

	refund, login, other = label.Choice("Refund"), label.Choice("Login"), label.Choice("Other")
)

func dataset(schemas ...label.Schema) *trace.Dataset {
	return &trace.Dataset{Name: "labels.csv", Labels: schemas}
}

// add appends n distinct rows, each rated for the first label by one reviewer per value,
// and returns the last.
func add(ds *trace.Dataset, n int, values ...label.Value) *trace.Row {
	for range n {
		id := fmt.Sprint("row-", len(ds.Rows))
		row := trace.Row{ID: id, Content: trace.Content{Input: "text of " + id}, Ratings: map[string][]label.Rating{}}
		for i, v := range values {
			row.Ratings[ds.Labels[0].Name] = append(row.Ratings[ds.Labels[0].Name], label.Rating{Rater: fmt.Sprint("r", i), Value: v})
		}
		ds.Rows = append(ds.Rows, row)
	}
	return &ds.Rows[len(ds.Rows)-1]
}

type fataler interface{ Fatal(...any) }

func build(t fataler, ds *trace.Dataset, opts Options) *Corpus {
	c, err := Build(ds, opts)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, name string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %+v, want %+v", name, got, want)
	}
}

func wantProblem(t *testing.T, err error, want problem.Kind, text string) {
	t.Helper()
	if kind, hint := problem.Of(err); kind != want || hint == "" || !strings.Contains(err.Error()+"\n"+hint, text) {
		t.Errorf("got %v (kind %d, hint %q), want kind %d with %q", err, kind, hint, want, text)
	}
}

func roundTrip[T any](t fataler, v T) (back T) {
	data, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(data, &back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back
}

func TestSurvey(t *testing.T) {
	ds := dataset(boolean)
	add(ds, 10, yes).ExpectedOutput = "false"
	add(ds, 3, no).ExpectedOutput = "No"
	add(ds, 6)
	b := Survey(ds, boolean, Options{})
	equal(t, "line", b.String(), "13 labelled: 10 true, 3 false; 6 pending")
	equal(t, "findings", []int{b.ExpectedDisagrees, b.Raters, len(b.Warnings)}, []int{1, 1, 3})
	equal(t, "below the floor", b.ClassesBelowFloor, map[string]int{"false": 3})
	equal(t, "read back", roundTrip(t, b), b)
	data, _ := json.Marshal(b)
	want := `{"name":"ok","type":"boolean","usable":13,"classes":{"false":3,"true":10},"excluded":{"contested":0,"empty":0,"pending":6}`
	if !strings.HasPrefix(string(data), want) || !strings.Contains(string(data), `"alpha":null`) {
		t.Errorf("JSON is %s", data)
	}
}

func TestExclusions(t *testing.T) {
	ds := dataset(tags)
	add(ds, 1, label.Set("a", "b"), label.Set("b", "a"))
	add(ds, 1, label.Set("a"), label.Set("a"), label.Set("b")) // a majority does not settle it
	add(ds, 1, label.Set("c"), label.Set())
	add(ds, 1, label.Set())
	add(ds, 1, label.Value{})
	add(ds, 1).Missing = "expired"
	add(ds, 1, label.Set("a")).Missing = "expired"

	c := build(t, ds, Options{})
	equal(t, "truths", c.Truths(0), []label.Value{label.Set("a", "b"), label.Set("c")})
	equal(t, "excluded", c.Excluded, map[string]int{Pending: 1, Empty: 2, Contested: 1, Unresolvable: 1})
	equal(t, "the label's own count", c.Balances[0].Excluded, c.Excluded)
	equal(t, "raters", c.Rows[1].Truth[0].Raters, []string{"r0"})
	if alpha := c.Balances[0].Alpha; alpha == nil || *alpha != 0.5 {
		t.Errorf("alpha is %v, want 0.5 with the contested row in", alpha)
	}
	equal(t, "read back", roundTrip(t, c), c)

	c = build(t, ds, Options{EmptyIsNone: true})
	equal(t, "truths with none", c.Truths(0), []label.Value{label.Set("a", "b"), label.Set(), label.Set()})
	equal(t, "contested with none", c.Excluded[Contested], 2)
}

func TestTolerance(t *testing.T) {
	ds := dataset(stars)
	add(ds, 1, label.Number(0.3), label.Number(0.4), label.Number(0.4))
	add(ds, 1, label.Number(0.2), label.Number(0.3), label.Number(0.1))
	equal(t, "without", build(t, ds, Options{}).Excluded[Contested], 2)
	equal(t, "with", build(t, ds, Options{Tolerance: new(0.1)}).Truths(0), []label.Value{label.Number(0.4)})
	_, err := Build(ds, Options{Tolerance: new(-1.0)})
	wantProblem(t, err, problem.Usage, "tolerance")
}

func TestGate(t *testing.T) {
	ds := dataset(boolean)
	add(ds, 2)
	wantProblem(t, build(t, ds, Options{}).Gate(), problem.Gate, "no row has a usable label (0 labelled; 2 pending)")
	add(ds, 5, yes)
	wantProblem(t, build(t, ds, Options{}).Gate(), problem.Gate, "every row is labelled true")
	add(ds, 1, no)
	c := build(t, ds, Options{})
	equal(t, "gate with both classes", c.Gate(), nil)
	c.Drop(Unrenderable, func(row Row) bool { return row.Truth[0].Value == no })
	wantProblem(t, c.Gate(), problem.Gate, "--evidence")
	equal(t, "balance", c.Balances[0].String(), "5 labelled: 5 true; 2 pending, 1 unrenderable")
	equal(t, "dropped", c.Excluded[Unrenderable], 1)

	ds = dataset(stars)
	add(ds, 4, label.Number(1))
	add(ds, 4, label.Number(2))
	add(ds, 1, label.Number(5))
	wantProblem(t, build(t, ds, Options{}).Gate(), problem.Gate, "this has 9 and 3")
	add(ds, 1, label.Number(5))
	c = build(t, ds, Options{})
	equal(t, "numeric gate", c.Gate(), nil)
	equal(t, "numeric balance", c.Balances[0].String(), "10 labelled: from 1 to 5, mean 2.20")
}

func TestChoosingLabels(t *testing.T) {
	ds := dataset(boolean, topic, note)
	for _, name := range []string{"okay", "note"} {
		_, err := Build(ds, Options{Labels: []string{name}})
		wantProblem(t, err, problem.Usage, "ok, topic")
	}
	equal(t, "labels", build(t, ds, Options{Labels: []string{"topic"}}).Labels, []label.Schema{topic})
}

func TestJointRowsAndReasons(t *testing.T) {
	ds := dataset(boolean, topic, note)
	add(ds, 1, yes, no).Ratings["topic"] = []label.Rating{{Value: refund, Reason: "money"}, {Value: refund, Reason: "money "}}
	add(ds, 1, yes).Ratings["note"] = []label.Rating{{Value: label.Words("clear")}}
	add(ds, 1, yes, no)
	c := build(t, ds, Options{Labels: []string{"ok", "topic"}})
	equal(t, "first", c.Rows[0].Truth, []Truth{{Opinions: []label.Value{yes, no}}, {Value: refund, Reason: "money", Opinions: []label.Value{refund, refund}}})
	equal(t, "second", c.Rows[1].Truth, []Truth{{Value: yes, Reason: "clear", Raters: []string{"r0"}}, {}})
	equal(t, "excluded", c.Excluded, map[string]int{Pending: 0, Empty: 0, Contested: 1})
	equal(t, "reasons", c.Balances[0].Reasons, 1)
}

func TestAssessments(t *testing.T) {
	ds := dataset(topic)
	assess := func(v label.Value, a label.Assessment) { add(ds, 1, v).Ratings["topic"][0].Assessment = a }
	assess(refund, label.Pass)
	equal(t, "passing, with no failure seen", PassingValues(ds, topic), nil)
	assess(login, label.Fail)
	assess(other, "")
	equal(t, "passing", PassingValues(ds, topic), []label.Value{refund})

	c := build(t, ds, Options{Framing: label.Grader})
	equal(t, "schema", c.Labels[0], label.Schema{Name: "topic", Type: label.Boolean, TrueIsPass: true})
	equal(t, "grader's truth", c.Truths(0), []label.Value{yes, no})
	equal(t, "assessments", c.Balances[0].Assessments, map[string]int{"pass": 1, "fail": 1})
	equal(t, "replicator's truth", build(t, ds, Options{Framing: label.Replicator}).Truths(0), []label.Value{refund, login, other})

	ds.Rows = ds.Rows[:1]
	assess(refund, label.Fail)
	equal(t, "passing, when a value does both", PassingValues(ds, topic), nil)
	equal(t, "gate before a framing is chosen", Survey(ds, topic, Options{}).Gate, "")
	equal(t, "replicator's gate", Survey(ds, topic, Options{Framing: label.Replicator}).Gate, "every row is labelled Refund")
}

func TestReadLabel(t *testing.T) {
	for _, c := range []struct {
		schema       label.Schema
		output, path string
		want         label.Value
	}{
		{topic, " refund\n", "", refund},
		{topic, `"LOGIN"`, "", login},
		{topic, `{"Topic": "login", "why": "refund"}`, "", login},
		{topic, `{"result": {"top": ["other", "login"]}}`, "$.result.top[1]", login},
		{topic, `{"topic": "login"}`, "result", label.Value{}},
		{topic, `refund`, "result", label.Value{}},
		{topic, `["refund"]`, "[-1]", label.Value{}},
		{topic, "this is about a refund", "", label.Value{}},
		{tags, `["B", "a"]`, "", label.Set("a", "b")},
		{tags, `{"other": []}`, "", label.Value{}},
		{stars, `{"stars": 4}`, "", label.Number(4)},
	} {
		equal(t, c.output, readLabel(c.schema, c.output, c.path), c.want)
	}
}

func TestFramings(t *testing.T) {
	with := func(outputs ...string) *trace.Dataset {
		ds := dataset(topic)
		for i, output := range outputs {
			add(ds, 1, topic.Classes()[i]).Content.Output = output
		}
		return ds
	}
	labels, prose := with("refund", "refund", "sorry"), with("Hello", "Goodbye", "refund")
	for want, ds := range map[label.Framing]*trace.Dataset{label.Replicator: with("", ""), label.Corrector: labels, label.Grader: prose} {
		got, why := ProposeFraming(ds, ds.Labels)
		equal(t, why, got, want)
	}

	c := build(t, labels, Options{Framing: label.Corrector})
	equal(t, "the app's labels", []label.Value{c.Rows[1].Truth[0].App, c.Rows[2].Truth[0].App}, []label.Value{refund, {}})
	if !slices.Contains(c.Balances[0].Warnings, "the app's output does not read as a label on 1 of 3 rows") {
		t.Errorf("warnings: %q", c.Balances[0].Warnings)
	}
	_, err := Build(prose, Options{Framing: label.Corrector})
	wantProblem(t, err, problem.Usage, "only 1 of 3 rows")
}

func large() *trace.Dataset {
	ds := dataset(boolean)
	add(ds, 80000, yes, yes)
	add(ds, 20000, no, no)
	return ds
}

func BenchmarkSurvey(b *testing.B) {
	ds := large()
	for b.Loop() {
		Survey(ds, boolean, Options{})
	}
}

func BenchmarkBuildAndSplit(b *testing.B) {
	ds := large()
	for b.Loop() {
		build(b, ds, Options{}).Split(&Assignment{}, nil)
	}
}

func classCounts(rows []Row, labelIndex int) map[string]int {
	counts := map[string]int{}
	for _, row := range rows {
		counts[row.Truth[labelIndex].Value.String()]++
	}
	return counts
}

func ids(rows []Row) []string {
	set := map[string]bool{}
	for _, row := range rows {
		set[row.ID] = true
	}
	return slices.Sorted(maps.Keys(set))
}
