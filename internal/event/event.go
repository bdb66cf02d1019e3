// Package event is how a use case tells a front end what it is doing.
package event

import (
	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/run"
)

// Event is one of: progress, a finished iteration, a notice, or a recap.
type Event struct {
	// Phase names the work under way. Total is 0 where it has no rows to count.
	Phase       string
	Done, Total int
	// Spent is what this process has paid for so far.
	Spent model.Totals

	Iteration *run.Iteration
	// Notice is something that the user should know now.
	Notice string
	// Recap is a fit that starts without a question, because --yes confirmed it.
	Recap *ask.Recap
}

// Sink takes events, from any goroutine.
type Sink func(Event)

// Notice tells the user something now.
func (s Sink) Notice(text string) { s(Event{Notice: text}) }

// Phase names work that has no rows to count.
func (s Sink) Phase(name string) { s(Event{Phase: name}) }
