package fitting

import (
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/writer"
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

// rubricGrowth stands for the text that a draft adds to each label's criteria. The writer is asked for under 200 words.
const rubricGrowth = 1200

// typicalCall is about what a judge's call will be, once the rubric is written.
func (j *job) typicalCall() model.Request {
	request := j.plain.Request(j.typicalPayload())
	request.System += strings.Repeat(" ", rubricGrowth*len(j.labels))
	return request
}

func (j *job) forecast() fit.Forecast {
	f, disputed := j.plan.Forecast(j.split.Train, len(j.split.Holdout)), len(j.disputedSample())*measure.Calls(j.plan.Framing, 1)
	f.Expected.Judge += disputed
	f.Highest.Judge += disputed
	keepsPrevious := j.plan.Earlier != nil && !j.plan.Earlier.Revise
	if j.previous == nil || keepsPrevious || !j.judge.Endpoint.Measured(j.previous.Config.Final) {
		return f
	}
	// The previous judge answers every row too. Most of those replies are stored, but not in a checkout.
	previous := len(j.corpus.Rows) * measure.Calls(j.plan.Framing, 1)
	f.Highest.Judge += previous
	if !j.folder.HasRows() {
		f.Expected.Judge += previous
		f.Least += previous
		f.Final += previous
	}
	return f
}

// reserve keeps the final measurement's calls back from the limits, with a tenth more
// for second tries.
func (j *job) reserve(s settings.Settings) error {
	if j.settled() {
		return nil
	}
	calls := j.forecast()
	spare := calls.Final / 10
	if !j.judge.Local() && j.plan.Earlier == nil && s.MaxCalls > 0 && !s.PerLabel && s.MaxCalls < calls.Least+spare {
		return problem.New(problem.Usage, "--max-calls %d cannot cover the draft and its measurement", s.MaxCalls).
			Try("allow at least %d calls", calls.Least+spare)
	}
	return j.judge.Calls.Reserve(calls.Final+spare, j.typicalCall())
}

// spend prices calls, within the limits.
func (j *job) spend(s settings.Settings, calls fit.Calls) ask.Spend {
	if total := calls.Judge + calls.Writer; s.MaxCalls > 0 && total > s.MaxCalls {
		calls.Writer = calls.Writer * s.MaxCalls / total
		calls.Judge = s.MaxCalls - calls.Writer
	}
	call := j.typicalCall()
	spend := roles.Quote(append(j.comparisonWork(),
		roles.Work{Model: j.judge, Calls: calls.Judge, Like: call},
		roles.Work{Model: j.writer, Calls: calls.Writer, Like: writer.TypicalDraft(call.User, len(j.split.Train))},
	)...)
	if s.MaxCalls > 0 {
		spend.Calls = min(spend.Calls, s.MaxCalls)
	}
	if spend.Cost != nil && s.MaxCost > 0 {
		*spend.Cost = min(*spend.Cost, s.MaxCost)
	}
	return spend
}
