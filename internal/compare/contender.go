package compare

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/trace"
	"github.com/judgefit/judgefit/internal/written"
)

// Contender is a judge on a model, ready to be scored.
type Contender struct {
	Name  string
	Model *roles.Model
	// One of the two prompts is set.
	fitted  *judge.Prompt
	written *written.Prompt
	// standIns has, by row id, the judge that answers for a fitted prompt on a row that shaped it.
	standIns map[string]*judge.Prompt
}

// Fitted is a contender whose prompt is one of ours.
func Fitted(name string, prompt *judge.Prompt, m *roles.Model) Contender {
	return Contender{Name: name, Model: m, fitted: prompt}
}

// Written is a contender whose prompt somebody wrote by hand. Its model must not be Local.
func Written(name string, prompt *written.Prompt, m *roles.Model) Contender {
	return Contender{Name: name, Model: m, written: prompt}
}

// ReadEvaluator reads a Datadog evaluator, and binds its prompt to rows like these. backend is the one to assume, or empty.
func ReadEvaluator(ctx context.Context, h *host.Host, backend, name string, rows []corpus.Row, terms written.Terms) (*publish.Existing, *written.Prompt, error) {
	h.AssumeBackend(backend)
	client, err := h.Datadog(ctx, "")
	if err != nil {
		return nil, nil, err
	}
	evaluator, err := publish.Read(ctx, client, name)
	if err != nil {
		return nil, nil, err
	}
	prompt, err := written.FromEvaluator(evaluator, corpus.Contents(rows), terms)
	return evaluator, prompt, err
}

// prompt is what both kinds have in common.
type prompt interface {
	Render(trace.Content) (string, bool)
	Request(payload string) model.Request
	Hash() string
}

func (c Contender) prompt() prompt {
	if c.written != nil {
		return c.written
	}
	return c.fitted
}

// Hash identifies what the contender's model is sent.
func (c Contender) Hash() string { return c.prompt().Hash() }

// payload is empty where the contender finds nothing to read.
func (c Contender) payload(row corpus.Row) string {
	payload, _ := c.prompt().Render(row.Content)
	return payload
}

// Work is what that many passes on each row will take.
func (c Contender) Work(rows []corpus.Row, passes int) roles.Work {
	calls, tokens := 0, 0
	for _, row := range rows {
		if payload := c.payload(row); payload != "" {
			calls++
			tokens += model.Tokens(payload)
		}
	}
	if c.fitted != nil {
		passes = measure.Calls(c.fitted.Framing, passes)
	}
	return roles.Work{Model: c.Model, Calls: calls * passes, Like: c.prompt().Request(strings.Repeat("word", tokens/max(calls, 1)))}
}

// Measure makes that many passes of the series on each row.
func (c Contender) Measure(ctx context.Context, rows []corpus.Row, series measure.Series, passes int) (measure.Entry, error) {
	verdicts, err := c.judge(ctx, "Scoring "+c.Name, rows, series, passes)
	if err != nil {
		return measure.Entry{}, err
	}
	return NewEntry(c.Name, c.Model, verdicts), nil
}

func (c Contender) judge(ctx context.Context, phase string, rows []corpus.Row, series measure.Series, passes int) (measure.Verdicts, error) {
	runner := c.Model.Runner.In(series)
	if c.fitted != nil {
		verdicts, err := c.judgeFitted(ctx, runner, phase, rows, measure.Exactly(passes))
		if errors.Is(err, judge.ErrFieldRefused) {
			err = judging.Explain(err, c.Model)
		}
		return verdicts, err
	}
	runner.Model = c.written.On(c.Model.Caller)
	tasks := make([]measure.Task[corpus.Row], len(rows))
	for n, row := range rows {
		tasks[n] = measure.Task[corpus.Row]{Item: row, Payload: c.payload(row), Schedule: measure.Exactly(passes)}
	}
	var verdicts measure.Verdicts
	err := measure.Stream(ctx, runner, phase, len(tasks), measure.Listed(tasks), func(t measure.Task[corpus.Row]) error {
		verdicts = append(verdicts, measure.Verdict{Row: t.Item, Passes: t.Passes})
		return nil
	})
	return verdicts, err
}

func (c Contender) judgeFitted(ctx context.Context, runner measure.Runner, phase string, rows []corpus.Row, schedule measure.Schedule) (measure.Verdicts, error) {
	var own, stoodIn measure.Verdicts
	for _, v := range measure.Pending(c.fitted, rows) {
		if standIn := c.standIns[v.Row.ID]; standIn != nil {
			stoodIn = append(stoodIn, measure.Verdict{Row: v.Row, Prompt: standIn, StandIn: true})
		} else {
			own = append(own, v)
		}
	}
	own, err := runner.Complete(ctx, phase, own, schedule)
	if err != nil || stoodIn == nil {
		return own, err
	}
	stoodIn, err = runner.In(measure.Fitting).Complete(ctx, phase, stoodIn, schedule) // the fit has stored those replies
	return append(own, stoodIn...), err
}

// copies reports whether a hand-written contender holds words that a fit wrote, as its published evaluator does.
func (c Contender) copies(fitted *judge.Prompt) bool {
	for _, criteria := range fitted.Rubric.Criteria {
		texts := append([]string{criteria.Question}, criteria.Rules...)
		for _, class := range criteria.Classes {
			texts = append(texts, class.Meaning)
		}
		if c.written != nil && slices.ContainsFunc(texts, c.written.Holds) {
			return true
		}
	}
	return false
}

// NewEntry prices verdicts that the model gave, by the tokens that they took.
func NewEntry(name string, m *roles.Model, verdicts measure.Verdicts) measure.Entry {
	var usage model.Usage
	passes := 0
	for _, v := range verdicts {
		for _, pass := range v.Passes {
			if pass.Failure != judge.Unrenderable && pass.Failure != judge.Unreachable {
				usage = usage.Plus(pass.Usage)
				passes++
			}
		}
	}
	e := measure.Entry{Name: name, Model: m.Endpoint.Name, Verdicts: verdicts}
	if cost := m.Calls.Cost(usage); cost != nil && passes > 0 {
		e.CostPer1000 = new(*cost * 1000 / float64(passes))
	}
	return e
}

// Probe has a hand-written contender judge its first row, and refuses an answer that is no
// value of the label. Measure reuses the reply.
func (c Contender) Probe(ctx context.Context, rows []corpus.Row, series measure.Series, terms written.Terms) error {
	first := slices.IndexFunc(rows, func(row corpus.Row) bool { return c.payload(row) != "" })
	if first < 0 {
		return problem.New(problem.Usage, "%s finds nothing to read in any of the %d rows", c.Name, len(rows)).
			Try("give rows that are like those it was written for, and that its filter picks")
	}
	if c.written == nil {
		return nil
	}
	verdicts, err := c.judge(ctx, "Trying "+c.Name, rows[first:first+1], series, 1)
	if err != nil {
		return err
	}
	if unknown := c.unknownAnswers(verdicts); len(unknown) > 0 {
		return problem.New(problem.Usage, "%s answers %.200q, which is no value of %s", c.Name, unknown[0], terms.Label.Name).
			Try("%s; the label's values are %s", answerHint(unknown[0]), terms.Values())
	}
	return nil
}

// unknownAnswers lists a hand-written contender's answers that have no meaning yet.
func (c Contender) unknownAnswers(verdicts measure.Verdicts) (texts []string) {
	for _, v := range verdicts {
		if c.written == nil || v.Passes[0].Failure != judge.Unparseable {
			continue
		}
		if answer := c.written.Read(v.Passes[0].Raw); !answer.Known {
			texts = append(texts, answer.Written)
		}
	}
	return texts
}

func answerHint(answer string) string {
	const mostWords = 4
	if words := len(strings.Fields(answer)); words == 0 || words > mostWords {
		return `have the prompt ask for a last line such as "Verdict: PASS"`
	}
	return "say what it means with --answer " + phrase.Shell(answer+"=VALUE") + ", or that it is no answer with --answer " + phrase.Shell(answer+"=")
}
