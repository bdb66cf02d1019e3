// Package written runs a judge that somebody wrote by hand, as it is written: a prompt in a
// file, or an evaluator in Datadog. Nothing is added to its messages, and its answers are
// read as values of a label. Start at ParseFile or FromEvaluator.
package written

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/trace"
)

// replyTokens leaves room for a prompt that asks for its reasoning step by step.
const replyTokens = 2048

// Prompt is a hand-written judge of one label. It is safe for concurrent use.
type Prompt struct {
	system, user string
	schema       json.RawMessage
	schemaName   string
	render       func(trace.Content) (string, bool)
	read         func(reply string) Answer
	// words is both messages, with single spaces.
	words string
}

// Render returns the user message for a row. It reports false when no placeholder finds anything in it.
func (p *Prompt) Render(c trace.Content) (string, bool) { return p.render(c) }

// Request is what the model is sent for one rendered row.
func (p *Prompt) Request(payload string) model.Request {
	return model.Request{System: p.system, User: payload, Schema: p.schema, SchemaName: p.schemaName, MaxTokens: replyTokens}
}

// Read finds the answer in a reply.
func (p *Prompt) Read(reply string) Answer { return p.read(reply) }

// Hash identifies what the model is sent.
func (p *Prompt) Hash() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", p.system, p.user, p.schema))
	return hex.EncodeToString(sum[:8])
}

// Quotes reports whether the prompt holds a row's input and output, as an example would.
func (p *Prompt) Quotes(c trace.Content) bool { return holdsRow(p.words, c) }

// Holds reports whether the prompt has a text in it that is too long to be there by chance.
func (p *Prompt) Holds(text string) bool { return holdsAll(p.words, text) }

// Holding is Prompt.Holds for any text.
func Holding(text string) func(string) bool { return (&Prompt{words: singleSpaced(text)}).Holds }

// Quoted is Prompt.Quotes for any text.
func Quoted(text string) func(trace.Content) bool {
	words := singleSpaced(text)
	return func(c trace.Content) bool { return words != "" && holdsRow(words, c) }
}

func holdsRow(words string, c trace.Content) bool {
	texts := []string{c.Input, c.AppOutput()}
	if c.Input == "" && c.AppOutput() == "" {
		for _, field := range c.Fields {
			texts = append(texts, field.Text)
		}
	}
	return holdsAll(words, texts...)
}

func holdsAll(words string, texts ...string) bool {
	const shortest = 20 // less could be the prompt's own words
	absent := func(text string) bool { return !strings.Contains(words, singleSpaced(text)) }
	return utf8.RuneCountInString(strings.Join(texts, "")) >= shortest && !slices.ContainsFunc(texts, absent)
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

// On returns the judge that asks this model. It sends its own messages, and needs no judge.Prompt.
func (p *Prompt) On(caller model.Caller) judge.Judge { return asking{p, caller} }

type asking struct {
	prompt *Prompt
	caller model.Caller
}

func (a asking) Judge(ctx context.Context, _ *judge.Prompt, payload string, number int) (judge.Pass, error) {
	reply, err := a.caller.Call(ctx, a.prompt.Request(payload), judge.Sample(number))
	if err != nil {
		return judge.Pass{}, err
	}
	pass := judge.Pass{Raw: reply.Text, Failure: judge.FailureOf(reply.Stop), Usage: reply.Usage, Seconds: reply.Seconds}
	if pass.Failure != "" {
		return pass, nil
	}
	if value := a.prompt.Read(reply.Text).Value; value.IsZero() {
		pass.Failure = judge.Unparseable
	} else {
		pass.Labels = []label.Value{value}
	}
	return pass, nil
}
