package app

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
)

func TestSuggestedRowsGoBackIntoTrain(t *testing.T) {
	r, labels := fittedRig(t, 6)
	before, form := r.config().Rows, filepath.Join(t.TempDir(), "suggested.csv")
	result, err := r.Suggest(t.Context(), SuggestRequest{UseRequest: r.on(r.file("backlog.csv", tickets(100, 1100, 10, false))), Count: 12, Output: form})
	r.must(err)
	// The rare class fills the list, so no row is read twice.
	r.want("rows read, and calls", []int{result.Read, len(r.calls)}, []int{240, 240})

	data, err := os.ReadFile(form)
	r.must(err)
	blank := datadogtest.CueBad + ",," + string(rank.Rare) + ",\n"
	r.want("blank rare rows", strings.Count(string(data), blank), 12)
	filled := strings.ReplaceAll(string(data), blank, datadogtest.CueBad+",FALSE,"+string(rank.Rare)+",it was ignored\n")
	r.must(os.WriteFile(form, []byte(filled), 0o600))

	req := FitRequest{Settings: r.config().Settings, Dir: r.dir, Yes: true}
	req.Sources = []string{labels, form}
	r.want("the command", result.Refit, settings.FitCommand(req.Settings, r.dir))
	_, err = r.Fit(t.Context(), req)
	r.must(err)
	found := 0
	for line := range strings.Lines(r.read(run.RowsFile)) {
		if strings.Contains(line, "it was ignored") {
			found++
			r.mentions(line, `"split":"train"`, `"input":"-ticket`)
		}
	}
	after := r.config().Rows
	r.want("new rows", []int{found, after.Train + after.Holdout - before.Train - before.Holdout}, []int{12, 12})
}

func TestSuggestFindsPassesThatDisagree(t *testing.T) {
	r, _ := fittedRig(t, 2)
	var passes atomic.Int64
	r.script = func(c sentCall) *model.Reply {
		switch {
		case strings.Contains(c.User, "ticket103."):
			return &model.Reply{Stop: model.Done, Text: `{"boolean_eval":true,"confidence":40}`}
		case strings.Contains(c.User, "ticket105.") && passes.Add(1) == 1:
			return &model.Reply{Stop: model.Done, Text: `{"boolean_eval":false,"confidence":85}`}
		}
		return nil
	}
	// The first 60 are the labelled rows again, which teach nothing.
	result, err := r.Suggest(t.Context(), SuggestRequest{UseRequest: r.on(r.file("backlog.csv", tickets(0, 110, 2, false))), Count: 2})
	r.must(err)
	r.want("reasons", []rank.Reason{result.Rows[0].Because, result.Rows[1].Because}, []rank.Reason{rank.Disputed, rank.Unsure})
	r.want("skipped", result.Skipped["related_to_the_holdout"], 18)
	r.want("calls beyond the first look", result.Calls.Judge+result.Calls.Cached-result.Read, 8)
}

func TestAQueuesPicksAreRemembered(t *testing.T) {
	r := apiRig(t, datadogtest.SupportReview())
	_, err := r.fit("--no-publish")
	r.must(err)
	result, err := r.Suggest(t.Context(), SuggestRequest{UseRequest: r.on(r.queue.Name), Count: 1})
	r.must(err)
	folder, err := run.Open(r.dir)
	r.must(err)
	defer folder.Close()
	ds := &trace.Dataset{Rows: []trace.Row{{ID: r.queue.Rows[0].ID}, {ID: result.Rows[0].ID}}}
	r.must(markSuggested(folder, ds))
	r.want("marked", []bool{ds.Rows[0].Suggested, ds.Rows[1].Suggested}, []bool{false, true})
	r.want("writes", len(r.fake.Writes()), 0)
}

func TestLabelsNeededAllowsForTheSplit(t *testing.T) {
	c := &run.Config{Rows: run.Counts{Train: 70, Holdout: 30}, Labels: []run.Label{{
		Schema: label.Schema{Name: "ok"}, Score: &stats.Summary{RowsScored: 30, DeployableCI: &[2]float64{0.75, 0.9375}},
	}}}
	c.Labels[0].Balance.Usable = 100
	// ±0.094 on 30 rows takes 106 rows for ±0.05, which is 30% of 354.
	if got := labelsNeeded(c)[0]; got != (LabelsNeeded{"ok", 0, 254}) {
		t.Errorf("got %+v", got)
	}
}
