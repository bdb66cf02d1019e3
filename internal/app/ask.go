package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
)

// Asker puts questions to a person. Either method returns context.Canceled when they interrupt it.
type Asker interface {
	// Ask returns the chosen values, the one typed value, or the typed lines.
	Ask(ctx context.Context, q Question) ([]string, error)
	// Confirm shows the recap of each run that is about to be paid for.
	Confirm(ctx context.Context, recaps []*Recap) (bool, error)
}

// Question is one setting that only the user can decide.
type Question struct {
	// Flag is the flag that answers it, without dashes. It is empty where each choice is itself a flag.
	Flag  string `json:"flag,omitempty"`
	Title string `json:"question"`
	// Proposal is the suggested answer, and Why the reason for it.
	Proposal []string `json:"proposal"`
	Why      string   `json:"why,omitempty"`
	// Choices is empty for an answer that is typed.
	Choices []Choice `json:"choices,omitempty"`
	// Many allows several choices, or several typed lines.
	Many bool `json:"many,omitempty"`
	// Prefix goes before each value in the flag, as in LABEL=.
	Prefix string `json:"prefix,omitempty"`
	// Optional questions are put only to a person, and may get no answer.
	Optional bool `json:"-"`
	// Check, if set, refuses a typed answer.
	Check func(string) error `json:"-"`
}

// Choice is one answer to a Question.
type Choice struct {
	Value string `json:"value"`
	About string `json:"about,omitempty"`
}

// Args returns the flags that accept the proposal.
func (q Question) Args() []string {
	var args []string
	for _, value := range q.Proposal {
		if q.Flag == "" {
			args = append(args, "--"+value)
		} else {
			args = append(args, "--"+q.Flag, q.Prefix+value)
		}
	}
	return args
}

// MissingError lists every question that had no answer and nobody to ask.
type MissingError struct {
	Questions []Question `json:"questions"`
	// Command is the complete command, with every proposal accepted.
	Command string `json:"command"`
}

func (e *MissingError) Error() string {
	var b strings.Builder
	b.WriteString("there is no terminal to ask at, so these need their flags:")
	for _, q := range e.Questions {
		fmt.Fprintf(&b, "\n  %s\n      %s", phrase.Shell(q.Args()...), strings.TrimSpace(q.Title+" "+q.Why))
	}
	return b.String()
}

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
var ErrDeclined = errors.New("stopped at your request")

func choiceValues(choices []Choice) []string {
	values := make([]string, len(choices))
	for i, choice := range choices {
		values[i] = choice.Value
	}
	return values
}
