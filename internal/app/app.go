// Package app wires the use cases to the outside world, once, for the command line and
// the MCP server. Each method opens what its use case needs, calls it, and closes up.
package app

import (
	"io"
	"sync"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/model"
)

// App is what the use cases need from outside. Use it by pointer.
type App struct {
	// Providers are those that need an SDK. Models behind Datadog are added to them.
	Providers model.Providers
	Getenv    func(string) string
	LookPath  func(string) (string, error)
	// Stdin is the source named "-".
	Stdin io.Reader
	// Asker is nil when nobody can be asked. Missing answers then come back as a MissingError.
	Asker ask.Asker
	// OnEvent may be nil. It is called by one goroutine at a time.
	OnEvent func(event.Event)

	mu sync.Mutex
}

// host is the outside world for one command, which must close it.
func (a *App) host() *host.Host {
	return &host.Host{Interview: &ask.Interview{Asker: a.Asker}, Events: a.emit, Providers: a.Providers, Getenv: a.Getenv, LookPath: a.LookPath, Stdin: a.Stdin}
}

func (a *App) emit(e event.Event) {
	if a.OnEvent == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.OnEvent(e)
}
