package mcpserver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/judgefit/judgefit/internal/event"
)

// progress turns a call's events into notifications, and keeps its notices for the reply.
type progress struct {
	// notify is nil when the client gave no progress token.
	notify func(step int, message string)
	// rows throttles the counts of rows. Iterations and notices are few, and all are sent.
	rows rate.Sometimes

	mu      sync.Mutex
	steps   int
	notices []string
}

func newProgress(ctx context.Context, req *mcp.CallToolRequest) *progress {
	p := &progress{rows: rate.Sometimes{Interval: time.Second}}
	if token := req.Params.GetProgressToken(); token != nil {
		// The number must rise through every phase, and a fit may stop early, so it counts steps and has no total.
		p.notify = func(step int, message string) {
			// If the client has gone, the call is cancelled anyway.
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(step), Message: message})
		}
	}
	return p
}

func (p *progress) handle(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case e.Notice != "":
		p.notices = append(p.notices, e.Notice)
		p.send(e.Notice)
	case e.Iteration != nil:
		p.send(fmt.Sprintf("Iteration %d, %s: %s", e.Iteration.Number, e.Iteration.Version, e.Iteration.Decision))
	case e.Total > 0:
		p.rows.Do(func() { p.send(fmt.Sprintf("%s: %d of %d", e.Phase, e.Done, e.Total)) })
	case e.Phase != "":
		p.rows.Do(func() { p.send(e.Phase) })
	}
}

func (p *progress) send(message string) {
	if p.notify != nil {
		p.steps++
		p.notify(p.steps, message)
	}
}

// close ends the notifications, since none may follow the result, and returns the notices.
func (p *progress) close() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notify = nil
	return p.notices
}
