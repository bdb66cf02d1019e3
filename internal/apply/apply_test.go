package apply_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/app/apptest"
	"github.com/judgefit/judgefit/internal/apply"
	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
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
