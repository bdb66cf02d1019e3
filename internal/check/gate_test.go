package check_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/app/apptest"
	"github.com/judgefit/judgefit/internal/check"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
)

func gate(r *apptest.Rig, rows, least string) (*check.Result, error) {
	return r.App.Check(r.T.Context(), check.Request{Common: r.On(r.File("new.csv", rows)), Min: []string{least}})
}

// fittedTo has fitted a judge to these rows, by accuracy.
func fittedTo(t *testing.T, rows, flags string) *apptest.Rig {
	r := apptest.New(t, datadog.API, datadogtest.Traces(2))
	r.Must(r.Fit(apptest.FitFlags+"--metric accuracy "+flags, r.File("labels.csv", rows)))
	r.Calls = nil
	return r
}

var ticketNumber = regexp.MustCompile(`ticket(\d+)\.`)

// ticketOf is the number of the call's row, or 0 for a call with none.
func ticketOf(c apptest.Call) (n int) {
	if match := ticketNumber.FindStringSubmatch(c.Request.User); match != nil {
		n, _ = strconv.Atoi(match[1])
	}
	return n
}

func TestAGateCountsAnUnansweredRowAsWrong(t *testing.T) {
	r := fittedTo(t, apptest.Tickets(0, 60, 3, true), "")
	r.Script = func(c apptest.Call) *model.Reply {
		if ticketOf(c) < 111 {
			return &model.Reply{Stop: model.Done, Text: "It depends."}
		}
		return nil
	}
	result, err := gate(r, apptest.Tickets(100, 160, 3, true), "0.95")
	r.Fails(err, "is 0.817, under the minimum of 0.95, with 11 unanswered rows counted as wrong")
	r.Want("passed", result.Passed, false)
	r.Want("the gate's score", result.Labels[0].GateScore, 49.0/60)
	_, err = gate(r, apptest.Tickets(100, 160, 3, true), "0.8")
	r.Must(err)
}

func TestAGateNeedsRowsThatTellAJudgeFromAConstant(t *testing.T) {
	r := fittedTo(t, apptest.Tickets(0, 60, 3, true), "")
	for _, rows := range []string{apptest.Tickets(100, 101, 3, true), apptest.Tickets(101, 103, 3, true), apptest.Tickets(101, 160, 1000, true)} {
		result, err := gate(r, rows, "0.95")
		r.Fails(err, "could not be told from a constant")
		r.Want("passed", result.Passed, false)
	}
	r.Script = func(apptest.Call) *model.Reply { return &model.Reply{Stop: model.Done, Text: `{"boolean_eval":true}`} }
	_, err := gate(r, apptest.Tickets(100, 200, 10, true), "0.85")
	r.Fails(err, "is 0.900, and always answering true scores 0.900")
}

// withColumn adds a column, whose cell comes from the row's number.
func withColumn(rows, name string, cell func(n int) string) string {
	lines := strings.Split(strings.TrimSpace(rows), "\n")
	lines[0] += "," + name
	for n := range lines[1:] {
		lines[n+1] += "," + cell(n)
	}
	return strings.Join(lines, "\n")
}

func TestTrainRowsUnderNewIDsAreNotNew(t *testing.T) {
	rows := apptest.Tickets(0, 60, 3, true)
	r := fittedTo(t, rows, "")
	renumbered := withColumn(withColumn(rows, "id", func(n int) string { return fmt.Sprint("new", n) }), "reference", func(n int) string { return fmt.Sprint("page ", n) })
	result, err := gate(r, renumbered, "0.8")
	r.Must(err)
	r.Want("rows skipped", result.Skipped["in_train"], r.Config().Rows.Train)
	r.Want("new rows", result.Rows-result.Holdout, 0)
}

func TestAnOutageOfTheContextIsScored(t *testing.T) {
	passage := func(n int) string { return fmt.Sprint("passage", n) }
	r := fittedTo(t, withColumn(apptest.Tickets(0, 60, 3, true), "context", passage), "")
	result, err := gate(r, withColumn(apptest.Tickets(300, 360, 3, true), "context", func(n int) string {
		if n%3 == 0 {
			return ""
		}
		return passage(n)
	}), "0.8")
	r.Must(err)
	r.Want("rows", result.Rows, 60)
	read := 0
	for _, call := range r.Calls {
		read += strings.Count(call.Request.User, "passage")
	}
	r.Want("calls with their passage", read, 40)
}

func TestClassesInOtherWords(t *testing.T) {
	spelt := func(rows, yes, no string) string {
		return strings.NewReplacer(",true\n", ","+yes+"\n", ",false\n", ","+no+"\n").Replace(rows)
	}
	r := apptest.New(t, datadog.API, datadogtest.Traces(2))
	r.Script = func(c apptest.Call) *model.Reply {
		if strings.Contains(c.Request.User, datadogtest.CueBad) {
			return &model.Reply{Stop: model.Done, Text: `{"categorical_eval":"N"}`}
		}
		return &model.Reply{Stop: model.Done, Text: `{"categorical_eval":"Y"}`}
	}
	r.Must(r.Fit(apptest.FitFlags+"--type categorical", r.File("labels.csv", spelt(apptest.Tickets(0, 60, 3, true), "Y", "N"))))
	fresh := apptest.Tickets(100, 130, 3, true)
	for _, words := range [][2]string{{"yes", "no"}, {"TRUE", "FALSE"}, {"y", "n"}} {
		result, err := gate(r, spelt(fresh, words[0], words[1]), "1")
		r.Must(err)
		r.Want("the score on "+words[0], result.Labels[0].Score.Deployable, 1)
	}

	r.Calls = nil
	_, err := gate(r, spelt(fresh, "fine", "poor"), "1")
	r.Fails(err, `has the class "fine", which the judge does not know`, "--spelling fine=")
	r.Want("calls", len(r.Calls), 0)
	req := check.Request{Common: r.On(r.File("new.csv", spelt(fresh, "fine", "poor"))), Min: []string{"1"}}
	req.Common.Flags.Aliases = map[string]string{"fine": "Y", "poor": "N"}
	_, err = r.App.Check(t.Context(), req)
	r.Must(err)
}

func TestRatingsOnAnotherScaleAreRefused(t *testing.T) {
	rated := func(from, times int) string {
		rows := "input,quality\n"
		for n := from; n < from+50; n++ {
			rows += fmt.Sprintf("ticket%d. Quality: %d of 5.,%d\n", n, 1+n%5, times*(1+n%5))
		}
		return rows
	}
	r := fittedTo(t, rated(0, 1), "--framing replicator --metric mae")
	_, err := gate(r, rated(100, 20), "1")
	r.Fails(err, "50 of the 50 ratings of quality are outside the judge's scale, 1 to 5")
}

func TestBothModelsCountTowardsTheYes(t *testing.T) {
	r, _ := apptest.Fitted(t, 3)
	req := check.Request{Common: r.On(r.File("new.csv", apptest.Tickets(100, 700, 3, true)))}
	req.Common.Flags.Model, req.Common.Yes = "openai/next", false
	_, err := r.App.Check(t.Context(), req)
	r.Fails(err, "This takes 1,200 calls")
	r.Want("calls", len(r.Calls), 0)
}

func TestACheckAfterAnOutageAsksAnew(t *testing.T) {
	r, _ := apptest.Fitted(t, 3)
	rows := apptest.Tickets(100, 130, 3, true)
	r.Script = func(apptest.Call) *model.Reply { return &model.Reply{Stop: model.Refused} }
	_, err := gate(r, rows, "0.9")
	r.Fails(err, "could not be measured")
	r.Script = nil
	_, err = gate(r, rows, "0.9")
	r.Must(err)
}

func TestDriftIsFromTheScoreOnAllUnseenRows(t *testing.T) {
	r := apptest.New(t, datadog.API, datadogtest.Traces(2))
	r.Script = func(c apptest.Call) *model.Reply {
		if ticketOf(c) < 12 {
			return &model.Reply{Stop: model.Done, Text: `{"boolean_eval":true}`}
		}
		return nil
	}
	r.Must(r.Fit(apptest.FitFlags+"--metric accuracy --max-iterations 0", r.File("labels.csv", apptest.Tickets(0, 60, 3, true))))
	result, err := gate(r, apptest.Tickets(100, 130, 3, true), "0.9")
	r.Must(err)
	r.Want("the stored score, with 4 of all 60 rows wrong", float32(*result.Labels[0].Drift.Stored), float32(56.0/60))
}
