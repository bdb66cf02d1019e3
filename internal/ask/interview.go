package ask

import (
	"context"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/problem"
)

// Interview asks one command's questions. With nobody to ask it goes on with their
// proposals, so that all the missing answers can be named at once.
type Interview struct {
	// Asker is nil when nobody can be asked.
	Asker Asker
	// Missing lists the questions whose proposals were taken on trust.
	Missing []Question
}

// Attended reports whether there is a person to ask.
func (v *Interview) Attended() bool { return v.Asker != nil }

// Ask returns the answer to q.
func (v *Interview) Ask(ctx context.Context, q Question) ([]string, error) {
	switch {
	case v.Attended():
		return v.Asker.Ask(ctx, q)
	case q.Optional:
		return nil, nil
	}
	v.Missing = append(v.Missing, q)
	return q.Proposal, nil
}

// One is Ask for a single value, which is "" when there is none.
func (v *Interview) One(ctx context.Context, q Question) (string, error) {
	values, err := v.Ask(ctx, q)
	if len(values) == 0 {
		return "", err
	}
	return strings.TrimSpace(values[0]), err
}

// Withdraw forgets the missing answers to a flag, which is about to be proposed anew.
func (v *Interview) Withdraw(flag string) {
	v.Missing = slices.DeleteFunc(v.Missing, func(q Question) bool { return q.Flag == flag })
}

// Unanswered returns the error for the missing answers, with the command that accepts
// their proposals. A problem that was met on the way is named with them, or returned alone.
func (v *Interview) Unanswered(command string, also error) error {
	if len(v.Missing) == 0 {
		return also
	}
	p := problem.New(problem.Usage, "%w", &MissingError{Questions: v.Missing, Command: command})
	if also == nil {
		return p.Try("to accept the proposals, run:\n  %s", command)
	}
	_, hint := problem.Of(also)
	return p.Try("%v: %s\nThen, to accept the proposals, run:\n  %s", also, hint, command)
}
