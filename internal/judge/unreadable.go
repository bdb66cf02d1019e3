package judge

import (
	"errors"
	"sync"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
)

// mostUnreadable is how many first replies it takes to blame the model's set-up, and not the rows.
const mostUnreadable = 16

// FirstReplies stops a model none of whose replies can be read. It is safe for concurrent use.
type FirstReplies struct {
	// Discard drops a stored reply, so that a server which has been mended is asked again.
	Discard func(req model.Request, sample int) error

	mu         sync.Mutex
	readOne    bool
	unreadable []sampled
	stopped    error
}

type sampled struct {
	request model.Request
	sample  int
}

func (f *FirstReplies) gaveVerdict() bool {
	if f == nil {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.readOne
}

// note returns an error once enough replies have come, and all were unreadable. f may be nil.
func (f *FirstReplies) note(asked sampled, pass Pass) error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readOne = f.readOne || pass.Failure == ""
	if f.readOne || pass.Failure != Unparseable && pass.Failure != CutOff {
		return f.stopped
	}
	f.unreadable = append(f.unreadable, asked)
	if f.stopped == nil && len(f.unreadable) < mostUnreadable {
		return nil
	}
	if f.stopped == nil {
		f.stopped = model.Halt(unreadable(pass))
	}
	var err error
	for _, s := range f.unreadable {
		err = errors.Join(err, f.Discard(s.request, s.sample))
	}
	f.unreadable = nil
	if err != nil {
		return err
	}
	return f.stopped
}

func unreadable(last Pass) error {
	const lead = "none of the model's first %d replies holds a verdict; the last was "
	if last.Failure == CutOff {
		return problem.New(problem.Failed, lead+"cut off", mostUnreadable).
			Try("let the server give longer replies, turn the model's thinking down, or choose another with --model")
	}
	return problem.New(problem.Failed, lead+"%.300q", mostUnreadable, last.Raw).
		Try("check that the server gives JSON replies, or choose another model with --model; then run the same command")
}
