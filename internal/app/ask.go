package app

import (
	"context"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/problem"
)

type (
	Asker        = ask.Asker
	Question     = ask.Question
	Choice       = ask.Choice
	MissingError = ask.MissingError
	Recap        = ask.Recap
	Setting      = ask.Setting
	Spend        = ask.Spend
	Event        = event.Event
)

// interview asks questions or, with nobody to ask, goes on with their proposals so
// that all the missing ones can be named at once.
type interview struct {
	asker   Asker
	missing []Question
}

func (v *interview) ask(ctx context.Context, q Question) ([]string, error) {
	switch {
	case v.asker != nil:
		return v.asker.Ask(ctx, q)
	case q.Optional:
		return nil, nil
	}
	v.missing = append(v.missing, q)
	return q.Proposal, nil
}

// askOne is ask for a single value, which is "" when there is none.
func (v *interview) askOne(ctx context.Context, q Question) (string, error) {
	values, err := v.ask(ctx, q)
	if len(values) == 0 {
		return "", err
	}
	return strings.TrimSpace(values[0]), err
}

// unanswered returns the error for the missing answers, or nil with none. Another
// usage problem that was met on the way is named with them.
func (v *interview) unanswered(command string, also error) error {
	if len(v.missing) == 0 {
		return also
	}
	p := problem.New(problem.Usage, "%w", &MissingError{Questions: v.missing, Command: command})
	if also == nil {
		return p.Try("to accept the proposals, run:\n  %s", command)
	}
	_, hint := problem.Of(also)
	return p.Try("%v: %s\nThen, to accept the proposals, run:\n  %s", also, hint, command)
}

// ErrDeclined is returned when the user answers no, and nothing more is done.
var ErrDeclined = ask.ErrDeclined

func choiceValues(choices []Choice) []string {
	values := make([]string, len(choices))
	for i, choice := range choices {
		values[i] = choice.Value
	}
	return values
}
