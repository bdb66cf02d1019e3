package judge

import (
	"context"
	"errors"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
)

// Judge gives one pass on one rendered row. The same prompt, payload and pass number
// give the same pass; another number is a fresh one.
//
// It returns an error only when further calls are pointless. Trouble with this one
// row is reported in Pass.Failure. It is safe for concurrent use.
type Judge interface {
	Judge(ctx context.Context, prompt *Prompt, payload string, pass int) (Pass, error)
}

// Pass is one verdict, or the cause of there being none.
type Pass struct {
	Raw string
	// Labels has a value for each of the prompt's labels, and is nil on a failure.
	Labels    []label.Value
	Reasoning string
	// Confidence is nil when the reply gave no usable one, and ConfidenceIssue says why.
	Confidence      *int
	ConfidenceIssue string
	Failure         Failure
	// Swapped marks a pairwise judge's pass on the two outputs in each other's place. Labels
	// are in terms of the row's own order, but Raw and Reasoning are as the model wrote them.
	Swapped bool
	// Temperature, MaxTokens and SchemaInWords are those of the model.Reply.
	Temperature   *float64
	MaxTokens     int
	SchemaInWords bool
	// Usage and Seconds are what the pass took, with its retry.
	Usage   model.Usage
	Seconds float64
}

// Label returns the answer to the label at index i, which is zero on a failure.
func (p Pass) Label(i int) label.Value {
	if p.Labels == nil {
		return label.Value{}
	}
	return p.Labels[i]
}

// Answers returns each pass's answer to the label at index i.
func Answers(passes []Pass, i int) []label.Value {
	answers := make([]label.Value, len(passes))
	for n, pass := range passes {
		answers[n] = pass.Label(i)
	}
	return answers
}

// Failure is why a pass has no verdict.
type Failure string

// The failures.
const (
	Unparseable  Failure = "unparseable"
	Refused      Failure = "refused"
	CutOff       Failure = "cut_off"
	TooLong      Failure = "too_long"
	Unreachable  Failure = "unreachable"
	Unrenderable Failure = "unrenderable"
)

// ErrFieldRefused says that the judge needs Form.EvidenceField on this model. Once the
// model has given a verdict, such a refusal is only that of one row.
var ErrFieldRefused = errors.New(`the model refuses a reply field named "reasoning"`)

// Model is the Judge that asks a language model.
type Model struct {
	Caller model.Caller
	// First, if not nil, watches the first replies.
	First *FirstReplies
}

// Request is what the model is sent for one rendered row.
func (p *Prompt) Request(payload string) model.Request {
	return model.Request{System: p.System, User: payload, Schema: p.Schema, SchemaName: p.SchemaName(), MaxTokens: p.MaxTokens()}
}

// MaxTokens is room for the reply: several times what two sentences and the labels need.
func (p *Prompt) MaxTokens() int {
	tokens := 256
	for _, schema := range p.Labels {
		tokens += 128
		if schema.Type == label.MultiSelect {
			tokens += 12 * min(len(schema.Options), 100)
		}
	}
	return tokens
}

// attempts is the first try and the one retry that an unreadable reply gets.
const attempts = 2

// Sample is the model.Caller sample number of a pass's first attempt.
func Sample(pass int) int { return pass * attempts }

// Judge implements the interface of that name.
func (m Model) Judge(ctx context.Context, prompt *Prompt, payload string, number int) (Pass, error) {
	var pass Pass
	for attempt := range attempts {
		asked := sampled{prompt.Request(payload), Sample(number) + attempt}
		reply, err := m.Caller.Call(ctx, asked.request, asked.sample)
		if err != nil {
			return Pass{}, err
		}
		if reply.Stop == model.FieldRefused && !prompt.Form.EvidenceField && !m.First.gaveVerdict() {
			return Pass{}, ErrFieldRefused
		}
		usage, seconds := pass.Usage.Plus(reply.Usage), pass.Seconds+reply.Seconds
		pass = prompt.fromReply(reply)
		pass.Usage, pass.Seconds = usage, seconds
		if err := m.First.note(asked, pass); err != nil {
			return Pass{}, err
		}
		if pass.Failure != Unparseable && pass.Failure != CutOff {
			break
		}
	}
	return pass, nil
}

// FailureOf is why a reply that ended so has no verdict. It is empty for one that is worth reading.
func FailureOf(stop model.Stop) Failure {
	switch stop {
	case model.Done:
		return ""
	case model.CutOff:
		return CutOff
	case model.TooLong:
		return TooLong
	case model.Unreachable:
		return Unreachable
	}
	return Refused
}

func (p *Prompt) fromReply(reply model.Reply) Pass {
	pass := Pass{Raw: reply.Text, Failure: FailureOf(reply.Stop)}
	if pass.Failure == "" {
		pass = p.Read(reply.Text)
	}
	pass.Temperature, pass.MaxTokens, pass.SchemaInWords = reply.Temperature, reply.MaxTokens, reply.SchemaInWords
	return pass
}
