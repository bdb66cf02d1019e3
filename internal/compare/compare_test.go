package compare_test

import (
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/app/apptest"
	"github.com/judgefit/judgefit/internal/compare"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
)

func TestAnEarlierJudgeIsScoredOnlyOnRowsThatShapedNeither(t *testing.T) {
	r, _ := apptest.Fitted(t, 3)
	earlier := r.Config().ShortID()
	more := r.File("more.csv", apptest.Tickets(0, 120, 3, true))
	r.Must(r.Fit(apptest.FitFlags+"--model openai/next", more))
	r.Script = func(c apptest.Call) *model.Reply {
		if c.Model == "anthropic/simulated" {
			return &model.Reply{Stop: model.Done, Text: `{"boolean_eval":true}`}
		}
		return nil
	}
	r.Calls = nil
	openings := r.Openings()
	result, err := r.App.Compare(t.Context(), compare.Request{Common: r.On(more), Runs: []string{earlier}})
	r.Must(err)
	r.Want("rows", result.Rows, r.Config().Rows.Holdout)
	r.Want("its model", result.Contenders[1].Model, "anthropic/simulated")
	r.Want("its outcome", result.Contenders[1].Outcome, "worse")
	r.Want("calls, since both fits have stored their own holdouts' replies", len(r.Calls), 18)
	r.Want("new openings", r.Openings()-openings, 1)

	_, err = r.App.Compare(t.Context(), compare.Request{Common: r.On(more), Runs: []string{"zz"}})
	r.Fails(err, `has no run "zz"`, earlier)
}

func TestAJointJudgeIsComparedOnOneLabel(t *testing.T) {
	r := apptest.New(t, datadog.API, datadogtest.Traces(2))
	rows := strings.NewReplacer("output,ok", "output,ok,topic", "0.,", "0. Topic: login.,", "2.,", "2. Topic: login.,", ".,The", ". Topic: billing.,The").Replace(apptest.Tickets(0, 90, 3, true))
	var text strings.Builder
	for line := range strings.Lines(rows) {
		switch {
		case strings.Contains(line, "login"):
			line = strings.Replace(line, "\n", ",login\n", 1)
		case strings.Contains(line, "billing"):
			line = strings.Replace(line, "\n", ",billing\n", 1)
		}
		text.WriteString(line)
	}
	labels := r.File("labels.csv", text.String())
	r.Must(r.Fit(apptest.FitFlags+"--label ok --label topic --joint", labels))

	req := compare.Request{Common: r.On(labels), Models: []string{"openai/next"}}
	_, err := r.App.Compare(t.Context(), req)
	r.Fails(err, "--label ok")
	req.Common.Flags.Labels = []string{"topic"}
	result, err := r.App.Compare(t.Context(), req)
	r.Must(err)
	r.Want("the label", result.Label, "topic")
	r.Want("the score", result.Contenders[1].Score, 1)
}

func TestCostIsOfTheTokensUsedAndTheLimitIsShared(t *testing.T) {
	r, _ := apptest.Fitted(t, 3)
	r.Script = func(apptest.Call) *model.Reply {
		return &model.Reply{Stop: model.Done, Text: `{"boolean_eval":true}`, Usage: model.Usage{Input: 200, Output: 10}}
	}
	req := compare.Request{Common: r.On(r.File("new.csv", apptest.Tickets(100, 130, 3, true))), Models: []string{"openai/small"}}
	req.Common.Flags.Prices, req.Common.Flags.MaxCalls = []string{"openai/small=1,5"}, 45
	_, err := r.App.Compare(t.Context(), req)
	r.Fails(err, "the limit on calls")
	r.Want("calls", len(r.Calls), 45)

	result, err := r.App.Compare(t.Context(), req)
	r.Must(err)
	r.Want("calls", len(r.Calls), 60)
	r.Want("the cost with no price", result.Contenders[0].CostPer1000, nil)
	r.Want("the cost of 200,000 tokens in and 10,000 out", float32(*result.Contenders[1].CostPer1000), 0.25)
}

func TestAnEvaluatorIsSentWhatThePublishedJudgeWas(t *testing.T) {
	queue := datadogtest.Traces(60)
	r := apptest.New(t, datadog.API, queue)
	r.Must(r.Fit(apptest.FitFlags+"--backend api --ml-app support-bot --eval-name ours --pass-when true", queue.Name))
	measured, sent := map[string]bool{}, make(chan string, 60)
	for _, call := range r.Calls {
		measured[call.Request.System+call.Request.User] = true
	}
	r.Fake.AnswerWith(func(call datadogtest.Inference) string {
		sent <- call.System + call.User
		return datadogtest.Simulate(call)
	})
	result, err := r.App.Compare(t.Context(), compare.Request{Common: r.On(queue.Name), Evaluators: []string{"ours"}})
	r.Must(err)
	close(sent)
	r.Want("calls through Datadog", len(sent), result.Rows)
	for messages := range sent {
		r.Want("the messages were measured", measured[messages], true)
	}
	r.Want("the difference", result.Contenders[1].Difference, 0)
	r.Want("writes", len(r.Fake.Writes()), 1)
}
