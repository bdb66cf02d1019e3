package fitting

import (
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/settings"
)

// typicalPayload is a train row of middling length. Nothing is learnt from the holdout, not even its size in tokens.
func (j *job) typicalPayload() string {
	var payloads []string
	for _, row := range j.split.Train[:min(len(j.split.Train), 101)] {
		payload, _ := j.plain.Render(row.Content)
		payloads = append(payloads, payload)
	}
	slices.SortStableFunc(payloads, func(a, b string) int { return len(a) - len(b) })
	return payloads[len(payloads)/2]
}

// rubricGrowth stands for the text that fitting adds to each label's criteria.
const rubricGrowth = 1800

// typicalCall is about what a judge's call will be, once the rubric is written.
func (j *job) typicalCall() model.Request {
	request := j.plain.Request(j.typicalPayload())
	request.System += strings.Repeat(" ", rubricGrowth*len(j.labels))
	return request
}

func (j *job) forecast() fit.Calls { return j.plan.Forecast(len(j.split.Train), len(j.finalRows())) }

// reserve keeps the final measurement's calls back from the limits, with a tenth more
// for second tries.
func (j *job) reserve(s settings.Settings) error {
	calls := j.forecast()
	final := calls.Final + calls.Final/10
	least := calls.Draft + len(j.labels) + final
	if !j.judge.Local() && s.MaxCalls > 0 && !s.PerLabel && s.MaxCalls < least {
		return problem.New(problem.Usage, "--max-calls %d cannot cover the draft and the final measurement", s.MaxCalls).
			Try("allow at least %d calls; fewer --runs need fewer", least)
	}
	return j.judge.Calls.Reserve(final, j.typicalCall())
}

// spend prices judge calls, and that many writer calls an iteration, within the limits.
func (j *job) spend(s settings.Settings, judgeCalls, writerCalls int) ask.Spend {
	call := j.typicalCall()
	// A writer's call carries about eight rows, and its reply is a few times a judge's.
	briefing := model.Request{System: call.System, User: strings.Repeat(call.User, 8), MaxTokens: 3 * call.MaxTokens}
	writerCalls = writerCalls*s.MaxIterations*s.Candidates + len(j.labels)*min(len(j.split.Train)/8+1, 30)
	if total := judgeCalls + writerCalls; s.MaxCalls > 0 && total > s.MaxCalls {
		writerCalls = writerCalls * s.MaxCalls / total
		judgeCalls = s.MaxCalls - writerCalls
	}
	spend := ask.Spend{
		Calls:       judgeCalls + writerCalls,
		InputTokens: judgeCalls*model.Tokens(call.System+call.User) + writerCalls*model.Tokens(briefing.System+briefing.User),
	}
	judging, writing := j.judge.Calls.Estimate(judgeCalls, call), j.writer.Calls.Estimate(writerCalls, briefing)
	if judging != nil && writing != nil {
		spend.Cost = new(*judging + *writing)
		if s.MaxCost > 0 {
			*spend.Cost = min(*spend.Cost, s.MaxCost)
		}
	}
	return spend
}
