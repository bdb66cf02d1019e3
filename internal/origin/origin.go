// Package origin reads the source that a command names, be it files or a Datadog queue.
package origin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/trace"
)

// Source is a source that has been read.
type Source struct {
	Dataset *trace.Dataset
	// Options are those that it was read with, the user's answers included.
	Options source.Options
	// Queue is the connection that it was read through, and nil for files.
	Queue *datadog.Client
	// Fetched says how a queue's content was had.
	Fetched datadog.Fetched
}

var fileLike = regexp.MustCompile(`^\.[a-zA-Z]{2,7}$`)

// IsQueue tells a queue's name from a file's. A name that looks like a path is a
// missing file, unless a backend says otherwise.
func IsQueue(s settings.Settings) bool {
	if len(s.Sources) != 1 || s.Sources[0] == "-" {
		return false
	}
	name := s.Sources[0]
	if _, err := os.Stat(name); err == nil {
		return false
	}
	return s.Backend != "" || !fileLike.MatchString(filepath.Ext(name)) && !strings.ContainsAny(name, `/\`)
}

// Read reads the labels of files or a queue. A queue's content waits for Fetch.
func Read(ctx context.Context, h *host.Host, s settings.Settings) (*Source, error) {
	if len(s.Sources) == 0 {
		return nil, problem.New(problem.Usage, "no source was given").Try("name a file of labelled rows, or a Datadog annotation queue")
	}
	h.Events.Phase("Reading " + strings.Join(s.Sources, ", "))
	if !IsQueue(s) {
		return ReadFiles(ctx, h, s.Sources, s.Options)
	}
	client, err := h.Datadog(ctx, "There is no file of that name, so it is taken as a Datadog queue. ")
	if err != nil {
		return nil, err
	}
	ds, err := client.ReadQueue(ctx, s.Sources[0])
	if err != nil {
		return nil, err
	}
	return &Source{Dataset: ds, Options: s.Options, Queue: client}, nil
}

// Fetch fills the content of a queue's wanted rows, and keeps it in the run folder. Files have theirs already.
func (s *Source) Fetch(ctx context.Context, events event.Sink, folder run.Folder, want func(trace.Row) bool) error {
	if s.Queue == nil {
		return nil
	}
	options, err := s.fetchOptions(want)
	if err != nil {
		return err
	}
	options.Progress = func(done, total int) { events(event.Event{Phase: "Fetching the content", Done: done, Total: total}) }
	cache, err := folder.OpenLog(run.ContentFile)
	if err != nil {
		return err
	}
	options.Cache = cache
	s.Fetched, err = s.Queue.FetchContent(ctx, s.Dataset, options)
	source.RedactQueue(s.Dataset)
	return errors.Join(err, cache.Close())
}

// Probe tries a few wanted rows of a queue, to learn whether their content can still be had.
func (s *Source) Probe(ctx context.Context, want func(trace.Row) bool) error {
	if s.Queue == nil {
		return nil
	}
	options, err := s.fetchOptions(want)
	if err != nil {
		return err
	}
	s.Fetched, err = s.Queue.Probe(ctx, s.Dataset, options)
	source.RedactQueue(s.Dataset)
	return err
}

func (s *Source) fetchOptions(want func(trace.Row) bool) (options datadog.FetchOptions, err error) {
	options.Want = want
	if s.Options.Content != "" {
		options.Supplied, err = source.ReadContent(s.Options.Content)
	}
	return options, err
}

// RatedOn picks the rows that have a rating for any of the labels.
func RatedOn(labels []label.Schema) func(trace.Row) bool {
	return func(row trace.Row) bool {
		return slices.ContainsFunc(labels, func(s label.Schema) bool { return len(row.Ratings[s.Name]) > 0 })
	}
}
