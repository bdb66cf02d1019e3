// Package host is the outside world as one command sees it: the person, the environment
// and the connection to Datadog.
package host

import (
	"cmp"
	"context"
	"io"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/model"
)

// Host serves one command, which must close it.
type Host struct {
	Interview *ask.Interview
	Events    event.Sink
	// Providers are those that need an SDK.
	Providers model.Providers
	Getenv    func(string) string
	LookPath  func(string) (string, error)
	// Stdin is the source named "-".
	Stdin io.Reader

	// Backend and ProjectID say how to reach Datadog. Datadog asks for a backend that is not set.
	Backend, ProjectID string
	client             *datadog.Client
}

// Datadog returns the command's connection, and opens it on first use. why says what needs it.
func (h *Host) Datadog(ctx context.Context, why string) (*datadog.Client, error) {
	if h.client != nil {
		return h.client, nil
	}
	timeout, err := model.Timeout(h.Getenv)
	if err != nil {
		return nil, err
	}
	if h.Backend == "" {
		h.Backend, err = h.Interview.One(ctx, h.backendQuestion(why))
		if err != nil {
			return nil, err
		}
	}
	h.client, err = datadog.Open(ctx, datadog.Config{Backend: h.Backend, Getenv: h.Getenv, Notify: h.Events.Notice, ProjectID: h.ProjectID, Timeout: timeout})
	return h.client, err
}

// Connected returns the connection to Datadog, or nil if nothing has needed one.
func (h *Host) Connected() *datadog.Client { return h.client }

// Close ends the connection to Datadog.
func (h *Host) Close() {
	if h.client != nil {
		_ = h.client.Close() // it holds nothing of ours
	}
}

// AssumeBackend sets the backend without a question, to the first that is known: the one
// that is set, the given one, or the one that this machine is set up for.
func (h *Host) AssumeBackend(backend string) {
	h.Backend = cmp.Or(h.Backend, backend, h.backendQuestion("").Proposal[0])
}

func (h *Host) backendQuestion(lead string) ask.Question {
	proposal, why := datadog.API, "It is the fastest, and needs DD_API_KEY with DD_APP_KEY, or DD_ACCESS_TOKEN."
	_, noPup := h.LookPath("pup")
	if noPup == nil && h.Getenv("DD_API_KEY") == "" && h.Getenv("DD_ACCESS_TOKEN") == "" {
		proposal, why = datadog.Pup, "No Datadog key is set, and pup is installed."
	}
	return ask.Question{
		Flag: "backend", Title: "How should judgefit reach Datadog?", Proposal: []string{proposal}, Why: lead + why,
		Choices: []ask.Choice{
			{Value: datadog.API, About: "the REST API, with keys from the environment"},
			{Value: datadog.Pup, About: "Datadog's pup program, with its login"},
			{Value: datadog.MCP, About: "Datadog's MCP server; slower, and it cannot reach expired spans"},
		},
	}
}
