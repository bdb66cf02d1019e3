// Package labelling is the label command: it reads a source and what a fit has learnt about
// it, and serves the labelling page. Start at Run.
package labelling

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"

	"github.com/judgefit/judgefit/internal/answers"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/intake"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/labelpage"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/trace"
)

// Request is the label command.
type Request struct {
	settings.Settings
	Dir      string
	Reviewer string
	Port     int
}

// Result is what a sitting came to.
type Result struct {
	labelpage.Summary
	// File is where the answers go. A queue has none.
	File string `json:"labels_file,omitempty"`
}

// Run serves the page until ctx ends or the reviewer finishes. It calls ready once the page is up.
func Run(ctx context.Context, h *host.Host, req Request, ready func(url string)) (*Result, error) {
	if err := req.check(); err != nil {
		return nil, err
	}
	h.Backend, h.ProjectID = req.Backend, req.ProjectID
	req.Labelling = true
	read, err := intake.Read(ctx, h, req.Settings)
	if err := h.Interview.Unanswered(settings.CommandWith("label", read.Settings, req.Dir), err); err != nil {
		return nil, err
	}
	src := read.Source
	for _, warning := range src.Dataset.Warnings {
		h.Events.Notice(warning)
	}
	req.Settings = read.Settings
	opts := labelpage.Options{Dataset: src.Dataset, Reviewer: req.Reviewer, LikelyReviewer: userName(), Port: req.Port,
		Truth: req.CorpusOptions(nil), FitCommand: req.fitCommand(req.Settings)}
	if len(req.Labels) > 0 {
		opts.Label = req.Labels[0]
	}
	opts.Proposal = label.Schema{Name: opts.Label, Type: cmp.Or(req.Types[opts.Label], req.Types[""])}

	result := &Result{}
	if src.Queue != nil {
		if _, err := src.PickLabels(req.Labels); err != nil {
			return nil, err
		}
		opts.Queue = &labelpage.Queue{URL: src.Queue.QueuesURL(), RowURL: src.Queue.ContentURL}
	} else {
		opts.Sources, result.File = req.Sources, req.Sources[0]+answers.Suffix
	}
	if err := req.addFit(src, &opts); err != nil {
		h.Events.Notice("going on without the fitted judge's doubts: " + err.Error())
	}
	result.Summary, err = labelpage.Serve(ctx, opts, ready)
	return result, err
}

func (req Request) check() error {
	switch {
	case len(req.Sources) == 0:
		return problem.New(problem.Usage, "no source was given").Try("name a file of rows to label, or a Datadog annotation queue")
	case slices.Contains(req.Sources, "-"):
		return problem.New(problem.Usage, "answers are kept beside the source, so it cannot be standard input").Try("save the rows to a file first")
	case len(req.Labels) > 1:
		return problem.New(problem.Usage, "the page takes one label at a time").Try("give --label once; you can switch labels on the page")
	case req.Port < 0 || req.Port > 65535:
		return problem.New(problem.Usage, "--port is %d", req.Port).Try("give a number from 1 to 65535, or leave it out")
	}
	return nil
}

func userName() string {
	if current, err := user.Current(); err == nil {
		return cmp.Or(current.Name, current.Username)
	}
	return ""
}

// fitCommand returns the command that fits a label with these settings, and with the request's sources too.
func (req Request) fitCommand(s settings.Settings) func(string) string {
	s.Sources = slices.Clone(s.Sources)
	for _, source := range req.Sources {
		if !slices.ContainsFunc(s.Sources, func(other string) bool { return filepath.Clean(other) == filepath.Clean(source) }) {
			s.Sources = append(s.Sources, source)
		}
	}
	return func(name string) string {
		if slices.Contains(s.Labels, name) {
			return settings.FitCommand(s, req.Dir)
		}
		plain := req.Settings
		plain.Labels = []string{name}
		return settings.FitCommand(plain, req.Dir)
	}
}

// addFit adds what the run folder knows, if there is one. It lets go of the folder at once, so
// that a fit can run while the page is open.
func (req Request) addFit(src *origin.Source, opts *labelpage.Options) error {
	dir := cmp.Or(req.Dir, settings.DefaultDir)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	folder, err := run.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if opts.Sides, err = folder.Split(); err != nil {
		return err
	}
	if err := src.MarkSuggested(folder); err != nil {
		return err
	}
	fitted, err := folder.Current()
	if err != nil || fitted == nil {
		return err
	}
	for _, schema := range fitted.Config.Schemas() {
		// A file that suggest wrote has the judge's labels as blank columns.
		isForm := slices.ContainsFunc(src.Dataset.Columns, func(c trace.Column) bool { return c.Blank && c.Name == schema.Name })
		if cmp.Or(opts.Proposal.Name, schema.Name) == schema.Name && isForm {
			opts.Proposal = schema
		}
		if isForm || slices.Contains(fitted.Config.Settings.Sources, req.Sources[0]) {
			opts.FitCommand = req.fitCommand(fitted.Config.Settings)
		}
	}
	if src.Queue != nil {
		return nil // Datadog shows the label, so no look there is blind
	}
	stored, err := folder.Load(fitted.Config)
	if err != nil {
		return err
	}
	opts.Doubted = doubted(stored, src.Dataset.Rows)
	return nil
}
