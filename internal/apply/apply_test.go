package apply_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/app/apptest"
	"github.com/judgefit/judgefit/internal/apply"
	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/suggest"
)

func TestApplyCountsWhatItCannotAnswer(t *testing.T) {
	r, _ := apptest.Fitted(t, 3)
	r.Script = func(c apptest.Call) *model.Reply {
		if strings.Contains(c.Request.User, "ticket101.") {
			return &model.Reply{Stop: model.Done, Text: "It depends."}
		}
		return nil
	}
	out := filepath.Join(t.TempDir(), "out.csv")
	result, err := r.App.Apply(t.Context(), apply.Request{Common: r.On(r.File("backlog.csv", apptest.Tickets(100, 121, 4, false))), Output: out})
	r.Must(err)
	r.Want("unanswered", result.Unanswered, map[string]int{"unparseable": 1})
	bad := result.Labels[0].Classes[1]
	r.Want("the share of false among the answered", []any{bad.Class, bad.Rows, bad.Observed}, []any{false, 6, 0.3})
	r.Mentions(strings.Split(r.Read(out), "\n")[2], ",'-ticket101.,"+datadogtest.CueGood+",,,,,unparseable,v")
}

func TestApplyPaysForNothingThatItCannotDeliver(t *testing.T) {
	r, _ := apptest.Fitted(t, 3)
	backlog := r.File("backlog.csv", apptest.Tickets(100, 105, 4, false)+"long,"+strings.Repeat("x", 32_768)+",\n")
	_, err := r.App.Apply(t.Context(), apply.Request{Common: r.On(backlog), Output: backlog + ".xlsx"})
	r.Fails(err, `32,767 characters, and "output" has 32768`)
	r.App.Asker = &apptest.Person{Replies: map[string][]string{"pay for": {"no"}}}
	_, err = r.App.Apply(t.Context(), apply.Request{Common: r.On(backlog), Output: backlog + ".csv"})
	r.Fails(err, ask.ErrDeclined.Error())
	r.Want("model calls", len(r.Calls), 0)
}

func applyTo(r *apptest.Rig, source, out string) (*apply.Result, error) {
	return r.App.Apply(r.T.Context(), apply.Request{Common: r.On(source), Output: out})
}

func TestARowCountsOnceHoweverManyReviewersItHas(t *testing.T) {
	r, _ := apptest.Fitted(t, 3)
	good, bad := datadogtest.CueGood, datadogtest.CueBad
	for name, c := range map[string]struct {
		text           string
		rows, labelled int
	}{
		"ids":       {"id,input,output,ok\na,x," + bad + ",\nb,y," + good + ",\na,x," + bad + ",\na,x," + bad + ",\n", 2, 0},
		"reviewers": {"input,output,ok,reviewer\nx," + bad + ",,ana\nx," + bad + ",,bo\ny," + good + ",,ana\nz," + good + ",true,ana\nz," + good + ",,bo\n", 2, 1},
		"traffic":   {"input,output\nx," + bad + "\nx," + bad + "\ny," + good + "\ny," + good + "\n", 4, 0},
	} {
		out := filepath.Join(t.TempDir(), "out.csv")
		result, err := applyTo(r, r.File("backlog.csv", c.text), out)
		r.Must(err)
		r.Want(name+": rows", result.Rows, c.rows)
		r.Want(name+": labelled rows", result.Labelled, c.labelled)
		r.Want(name+": lines written", strings.Count(r.Read(out), "\n")-1, c.rows)
		r.Want(name+": the share", result.Labels[0].Classes[0].Observed, 0.5)
	}
}

func TestEarlierVerdictsAreNeverLost(t *testing.T) {
	r, labels := apptest.Fitted(t, 3)
	for _, ending := range []string{".csv", ".jsonl", ".xlsx"} {
		out := filepath.Join(t.TempDir(), "judged"+ending)
		_, err := applyTo(r, r.File("backlog.csv", apptest.Tickets(100, 110, 3, false)), out)
		r.Must(err)
		before := r.Read(out)
		r.Calls = nil

		_, err = applyTo(r, r.File("backlog.csv", apptest.Tickets(105, 120, 3, false)), out)
		r.Fails(err, "holds rows that are not in backlog.csv")
		_, err = applyTo(r, labels, out)
		r.Fails(err, "an empty file would replace")
		_, err = r.App.Suggest(t.Context(), suggest.Request{Common: r.On(labels), Count: 1, Output: out})
		r.Fails(err, "holds the judge's verdicts")
		r.Want("calls", len(r.Calls), 0)
		r.Want(ending+" is unchanged", r.Read(out) == before, true)

		// Some rows have been labelled since, and others have come in ahead of them.
		grown := r.File("grown.csv", apptest.Tickets(110, 120, 3, false)+
			strings.TrimPrefix(apptest.Tickets(100, 104, 3, true), "input,output,ok\n")+strings.TrimPrefix(apptest.Tickets(104, 110, 3, false), "input,output,ok\n"))
		result, err := applyTo(r, grown, out)
		r.Must(err)
		r.Want("rows", result.Rows, 16)
	}
}

func TestAQueuesVerdictsAreReplacedOnlyByItsOwn(t *testing.T) {
	r := apptest.New(t, datadog.API, datadogtest.SupportReview())
	r.Must(r.Fit(apptest.FitFlags+"--backend api --no-publish", r.Queue.Name))
	out := filepath.Join(t.TempDir(), "judged.csv")
	for range 2 {
		_, err := applyTo(r, r.Queue.Name, out)
		r.Must(err)
	}
	r.Fake.Edit(func() { r.Queue.Rows = r.Queue.Rows[:len(r.Queue.Rows)-1] })
	_, err := applyTo(r, r.Queue.Name, out)
	r.Fails(err, "their verdicts would be lost")
}

func TestTheUsersOwnColumnsAreKept(t *testing.T) {
	r, _ := apptest.Fitted(t, 3)
	out := filepath.Join(t.TempDir(), "out.csv")
	_, err := applyTo(r, r.File("backlog.csv", "id,input,output,judge,Judge Label,judge_label_old,judge_reasoning\na,x,y,Ana,mine,older,because\n"), out)
	r.Must(err)
	const own = "id,input,output,judge,source_Judge Label,judge_label_old,source_judge_reasoning,judge_label,judge_confidence,judge_reasoning,judge_error,judge_version\na,x,y,Ana,mine,older,because,true,"
	r.Mentions(r.Read(out), own)

	again := filepath.Join(t.TempDir(), "again.csv")
	_, err = applyTo(r, out, again)
	r.Must(err)
	r.Mentions(r.Read(again), own)
}
