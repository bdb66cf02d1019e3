package suggest_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/judgefit/judgefit/internal/app/apptest"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/suggest"
	"github.com/judgefit/judgefit/internal/trace"
)

func TestSuggestedRowsGoBackIntoTrain(t *testing.T) {
	r, labels := apptest.Fitted(t, 6)
	before, form := r.Config().Rows, filepath.Join(t.TempDir(), "suggested.csv")
	result, err := r.App.Suggest(t.Context(), suggest.Request{Common: r.On(r.File("backlog.csv", apptest.Tickets(100, 1100, 10, false))), Count: 12, Teach: new(12), Output: form})
	r.Must(err)
	// The rare class fills the list, so no row is read twice.
	r.Want("rows read, and calls", []int{result.Read, len(r.Calls)}, []int{240, 240})

	data, err := os.ReadFile(form)
	r.Must(err)
	blank := datadogtest.CueBad + ",," + string(rank.Rare) + ",\n"
	r.Want("blank rare rows", strings.Count(string(data), blank), 12)
	filled := strings.ReplaceAll(string(data), blank, datadogtest.CueBad+",FALSE,"+string(rank.Rare)+",it was ignored\n")
	r.Must(os.WriteFile(form, []byte(filled), 0o600))

	refit := r.Config().Settings
	refit.Sources = []string{labels, form}
	r.Want("the command", result.Refit, settings.FitCommand(refit, r.Dir))
	r.Must(r.Fit(apptest.FitFlags, labels, form))
	found := 0
	for line := range strings.Lines(r.Read(run.RowsFile)) {
		if strings.Contains(line, "it was ignored") {
			found++
			r.Mentions(line, `"split":"train"`, `"input":"-ticket`)
		}
	}
	after := r.Config().Rows
	r.Want("new rows", []int{found, after.Train + after.Holdout - before.Train - before.Holdout}, []int{12, 12})
}

func TestSuggestFindsPassesThatDisagree(t *testing.T) {
	r, _ := apptest.Fitted(t, 2)
	var passes atomic.Int64
	r.Script = func(c apptest.Call) *model.Reply {
		switch {
		case strings.Contains(c.Request.User, "ticket103."):
			return &model.Reply{Stop: model.Done, Text: `{"boolean_eval":true,"confidence":40}`}
		case strings.Contains(c.Request.User, "ticket105.") && passes.Add(1) == 1:
			return &model.Reply{Stop: model.Done, Text: `{"boolean_eval":false,"confidence":85}`}
		}
		return nil
	}
	// The first 60 are the labelled rows again, which teach nothing.
	result, err := r.App.Suggest(t.Context(), suggest.Request{Common: r.On(r.File("backlog.csv", apptest.Tickets(0, 110, 2, false))), Count: 2, Teach: new(2)})
	r.Must(err)
	r.Want("reasons", []rank.Reason{result.Rows[0].Because, result.Rows[1].Because}, []rank.Reason{rank.Disputed, rank.Unsure})
	r.Want("skipped", result.Skipped["related_to_the_holdout"], 18)
	r.Want("calls beyond the first look", result.Calls.Judge+result.Calls.Cached-result.Read, 8)
}

func TestAQueuesPicksAreRemembered(t *testing.T) {
	r := apptest.New(t, datadog.API, datadogtest.SupportReview())
	r.Must(r.Fit(apptest.FitFlags+"--backend api --no-publish", r.Queue.Name))
	result, err := r.App.Suggest(t.Context(), suggest.Request{Common: r.On(r.Queue.Name), Count: 1, Teach: new(1)})
	r.Must(err)
	folder, err := run.Open(r.Dir)
	r.Must(err)
	defer folder.Close()
	ds := &trace.Dataset{Rows: []trace.Row{{ID: r.Queue.Rows[0].ID}, {ID: result.Rows[0].ID}}}
	r.Must((&origin.Source{Dataset: ds}).MarkSuggested(folder))
	r.Want("marked", []bool{ds.Rows[0].Suggested, ds.Rows[1].Suggested}, []bool{false, true})
	r.Want("writes", len(r.Fake.Writes()), 0)
}

func TestOnlyTheRandomShareMayBeMeasuredOn(t *testing.T) {
	r, _ := apptest.Fitted(t, 6)
	form := filepath.Join(t.TempDir(), "suggested.csv")
	backlog := r.File("backlog.csv", apptest.Tickets(100, 1100, 10, false))
	result, err := r.App.Suggest(t.Context(), suggest.Request{Common: r.On(backlog), Count: 30, Output: form})
	r.Must(err)
	written, err := source.Read([]string{form}, source.Options{})
	r.Must(err)
	var random []string
	for i, row := range written.Rows {
		r.Want("marked as picked: "+row.ID, row.Suggested, !result.Rows[i].Random)
		if !row.Suggested {
			random = append(random, row.ID)
		}
	}
	r.Want("rows, and random ones", []int{len(written.Rows), len(random)}, []int{30, 20})

	// What the judge says has no part in which rows those are.
	plain, err := r.App.Suggest(t.Context(), suggest.Request{Common: r.On(backlog), Count: 20, Teach: new(0)})
	r.Must(err)
	r.Want("calls for random rows alone", plain.Calls.Judge+plain.Calls.Cached, 0)
	for i, row := range plain.Rows {
		r.Want("a random row", row.ID, random[i])
	}
}
