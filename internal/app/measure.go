package app

import (
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/run"
)

// measurer returns a loop that can only measure, with the crew's judge.
func (a *App) measurer(c *crew, labels []run.Label, runs int) *fit.Loop {
	loop := &fit.Loop{Judge: c.judge, Runs: runs, Width: c.width, Observer: watcher{app: a, crew: c}}
	for _, l := range labels {
		loop.Targets = append(loop.Targets, fit.Target{Scorer: l.Scorer})
	}
	return loop
}

// watcher shows a measurement's progress, which is all that it reports.
type watcher struct {
	fit.Observer
	app  *App
	crew *crew
}

func (w watcher) Progress(phase string, done, total int) { w.app.progress(w.crew, phase, done, total) }

// progress tells of the rows that a crew has done, and what it has spent.
func (a *App) progress(c *crew, phase string, done, total int) {
	a.emit(Event{Phase: phase, Done: done, Total: total, Spent: c.spent()})
}
