package fitting_test

import (
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/app/apptest"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/report"
	"github.com/judgefit/judgefit/internal/run"
)

const threeModels = "--model openai/tiny --model openai/large --model openai/small --writer-model openai/large " +
	"--price openai/tiny=0.1,0.1 --price openai/small=1,1 --price openai/large=10,10 "

// fitThreeModels fits on a tiny model that passes every row whose number ends in 0 to 2. The other two are always right.
func fitThreeModels(t *testing.T, rows int) (*apptest.Rig, *fitting.Result) {
	r := apptest.New(t, datadog.API, datadogtest.Traces(2))
	r.Script = func(c apptest.Call) *model.Reply {
		for _, ending := range []string{"0.", "1.", "2."} {
			if c.Model == "openai/tiny" && strings.Contains(c.Request.User, ending) {
				return &model.Reply{Stop: model.Done, Text: `{"boolean_eval":true}`}
			}
		}
		return nil
	}
	r.Must(r.Fit(apptest.FitFlags+threeModels+"--max-iterations 0", r.File("labels.csv", apptest.Tickets(0, rows, 3, true))))
	return r, fitting.Summarize(r.Config(), r.Dir)
}

func TestTheCheapestModelThatHoldsIsProposed(t *testing.T) {
	r, result := fitThreeModels(t, 300)
	var outcomes []string
	for _, s := range result.Contenders {
		outcomes = append(outcomes, s.Name+" "+string(s.Outcome))
	}
	r.Want("the outcomes", outcomes, []string{"openai/large reference", "openai/tiny worse", "openai/small no_measurable_difference"})
	r.Want("the proposal", result.Proposed.Name, "openai/small")
	r.Mentions(r.Read("report.md"), "openai/small is the cheapest model that holds")
	r.Mentions(r.Config().DataNote, "openai/tiny and openai/large and openai/small")
	calls := map[string]int{}
	for _, call := range r.Calls {
		calls[call.Model]++
	}
	r.Want("calls to a model that is only measured", calls["openai/small"], 300)
	r.Want("openings of the holdout", r.Openings(), 3)

	folder, err := run.Open(r.Dir)
	r.Must(err)
	proposed, err := folder.Judge(result.Proposed.RunID)
	r.Must(err)
	r.Must(proposed.MakeCurrent())
	r.Must(folder.Close())
	r.Want("the model that is taken", r.Config().Final.Model, "openai/small")
	r.Want("its own score", r.Config().Labels[0].Leading().Deployable, 1)
}

func TestNoCheaperModelIsProposedOnTooFewLabels(t *testing.T) {
	r, result := fitThreeModels(t, 30)
	r.Want("the proposal", result.Proposed.Name, "openai/large")
	r.Mentions(report.Proposal(r.Config().ModelTables()), "too few")
	r.Mentions(r.Read("report.md"), "more labels would settle it")
}

func TestAFitFromAnEvaluator(t *testing.T) {
	r := apptest.New(t, datadog.API, datadogtest.Traces(60))
	r.Fake.AddEvaluator("theirs", true)
	r.Fake.AnswerWith(func(datadogtest.Inference) string { return `{"boolean_eval":true}` })
	const flags = apptest.FitFlags + "--backend api --no-publish "

	r.Fails(r.Fit(flags+"--from-evaluator nope", r.Queue.Name), "no evaluator named nope", "theirs")
	r.Fails(r.Fit(flags+"--from-evaluator theirs", r.File("flat.csv", apptest.Tickets(0, 60, 3, true))), "nothing in the rows fills {{spans[")
	r.Want("calls", len(r.Calls), 0)

	r.Must(r.Fit(flags+"--from-evaluator theirs", r.Queue.Name))
	c := r.Config()
	r.Want("the rubric", c.Judge.Rubric.Own, "Decide whether the reply is polite.")
	against := c.Labels[0].AgainstEvaluator
	r.Want("the evaluator's score, the judge's and the rows", []any{against.Before, against.After, against.Rows}, []any{0.5, 1, 60})
	r.Mentions(r.Read("report.md"), "the new judge is better than theirs")
	r.Want("writes", len(r.Fake.Writes()), 0)

	// A refit keeps its text.
	r.Must(r.Fit(flags+"--note brief", r.Queue.Name))
	r.Want("the rubric of the refit", r.Config().Judge.Rubric.Own, c.Judge.Rubric.Own)
}

func TestARowThatTheRubricQuotesIsNotScored(t *testing.T) {
	r := apptest.New(t, datadog.API, datadogtest.Traces(2))
	rubric := r.File("rubric.txt", "For example, -ticket7. is fine: "+datadogtest.CueGood)
	r.Must(r.Fit(apptest.FitFlags+"--rubric "+rubric, r.File("labels.csv", apptest.Tickets(0, 30, 3, true))))
	r.Want("rows scored", r.Config().Labels[0].Score.RowsScored, 29)
}
