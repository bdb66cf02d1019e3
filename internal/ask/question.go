// Package ask is how a use case puts a question to a person, or names the flag that answers
// it where there is nobody to ask. Start at Interview.
package ask

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/judgefit/judgefit/internal/phrase"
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

// ErrDeclined is returned when the user answers no, and nothing more is done.
var ErrDeclined = errors.New("stopped at your request")

// Values lists the values of the choices.
func (q Question) Values() []string {
	values := make([]string, len(q.Choices))
	for i, choice := range q.Choices {
		values[i] = choice.Value
	}
	return values
}
