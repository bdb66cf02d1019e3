package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/trace"
)

// origin is a source that has been read.
type origin struct {
	*trace.Dataset
	// client is nil for files.
	client  *datadog.Client
	fetched datadog.Fetched
}

func (o *origin) close() {
	if o != nil && o.client != nil {
		_ = o.client.Close() // it holds nothing of ours
	}
}

// recordBackend notes how Datadog was reached, if it was.
func (o *origin) recordBackend(c *run.Config) {
	if o.client != nil {
		c.BackendUsed, c.BackendFallback = o.client.Backend(), o.client.FellBack()
	}
}

var fileLike = regexp.MustCompile(`^\.[a-zA-Z]{2,7}$`)

// isQueue tells a queue's name from a file's. A name that looks like a path is a
// missing file, unless --backend says otherwise.
func isQueue(s settings.Settings) bool {
	if len(s.Sources) != 1 || s.Sources[0] == "-" {
		return false
	}
	name := s.Sources[0]
	if _, err := os.Stat(name); err == nil {
		return false
	}
	return s.Backend != "" || !fileLike.MatchString(filepath.Ext(name)) && !strings.ContainsAny(name, `/\`)
}

// read reads the labels of files or a queue. A queue's content waits for fetch.
func (a *App) read(ctx context.Context, v *interview, s *settings.Settings) (*origin, error) {
	if len(s.Sources) == 0 {
		return nil, problem.New(problem.Usage, "no source was given").Try("name a file of labelled rows, or a Datadog annotation queue")
	}
	a.emit(Event{Phase: "Reading " + strings.Join(s.Sources, ", ")})
	if !isQueue(*s) {
		ds, err := a.readFiles(ctx, v, s)
		return &origin{Dataset: ds}, err
	}
	if err := a.askBackend(ctx, v, &s.Datadog, "There is no file of that name, so it is taken as a Datadog queue. "); err != nil {
		return nil, err
	}
	client, err := a.connect(ctx, s.Datadog)
	if err != nil {
		return nil, err
	}
	o := &origin{client: client}
	if o.Dataset, err = client.ReadQueue(ctx, s.Sources[0]); err != nil {
		o.close()
		return nil, err
	}
	return o, nil
}

func (a *App) connect(ctx context.Context, d settings.Datadog) (*datadog.Client, error) {
	timeout, err := model.Timeout(a.Getenv)
	if err != nil {
		return nil, err
	}
	return datadog.Open(ctx, datadog.Config{Backend: d.Backend, Getenv: a.Getenv, Notify: a.notice, ProjectID: d.ProjectID, Timeout: timeout})
}

// connectOnce gives a run that read no queue its connection to Datadog.
func (in *intake) connectOnce(ctx context.Context, why string) (err error) {
	if in.origin.client != nil {
		return nil
	}
	if err := in.askBackend(ctx, &in.interview, &in.settings.Datadog, why); err != nil {
		return err
	}
	in.origin.client, err = in.connect(ctx, in.settings.Datadog)
	return err
}

func (in *intake) connector(ctx context.Context) connector {
	return func() (*datadog.Client, error) {
		err := in.connectOnce(ctx, "The model is called through Datadog. ")
		return in.origin.client, err
	}
}

// likelyBackend is the backend that this machine is set up for, and why.
func (a *App) likelyBackend() (backend, why string) {
	if _, noPup := a.LookPath("pup"); noPup == nil && a.Getenv("DD_API_KEY") == "" && a.Getenv("DD_ACCESS_TOKEN") == "" {
		return datadog.Pup, "No Datadog key is set, and pup is installed."
	}
	return datadog.API, "It is the fastest, and needs DD_API_KEY with DD_APP_KEY, or DD_ACCESS_TOKEN."
}

func (a *App) askBackend(ctx context.Context, v *interview, d *settings.Datadog, lead string) (err error) {
	if d.Backend != "" {
		return nil
	}
	proposal, why := a.likelyBackend()
	d.Backend, err = v.askOne(ctx, Question{
		Flag: "backend", Title: "How should judgefit reach Datadog?", Proposal: []string{proposal}, Why: lead + why,
		Choices: []Choice{
			{datadog.API, "the REST API, with keys from the environment"},
			{datadog.Pup, "Datadog's pup program, with its login"},
			{datadog.MCP, "Datadog's MCP server; slower, and it cannot reach expired spans"},
		},
	})
	return err
}

// readFiles asks about each rare spelling that the reader will not guess at.
func (a *App) readFiles(ctx context.Context, v *interview, s *settings.Settings) (*trace.Dataset, error) {
	for {
		opts := s.Options
		opts.Stdin = a.Stdin
		ds, err := interruptible(ctx, func() (*trace.Dataset, error) { return source.Read(s.Sources, opts) })
		rare, ok := errors.AsType[*source.SpellingError](err)
		if !ok || v.asker == nil || slices.Contains(s.Sources, "-") {
			return ds, err
		}
		meant, err := v.askOne(ctx, spellingQuestion(rare))
		if err != nil {
			return nil, err
		}
		if s.Aliases == nil {
			s.Aliases = map[string]string{}
		}
		s.Aliases[rare.Spelling] = meant
	}
}

// interruptible leaves a read behind when ctx ends, since one that waits on a pipe cannot be stopped.
func interruptible(ctx context.Context, read func() (*trace.Dataset, error)) (*trace.Dataset, error) {
	var ds *trace.Dataset
	done := make(chan error, 1)
	go func() {
		var err error
		ds, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return ds, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func spellingQuestion(rare *source.SpellingError) Question {
	q := Question{Flag: "spelling", Prefix: rare.Spelling + "=", Title: "What does this value mean?", Why: rare.Error() + "."}
	if rare.Meant != "" {
		q.Proposal = []string{rare.Meant}
		q.Choices = []Choice{{rare.Meant, "it is a slip for this"}, {rare.Spelling, "it is a class of its own"}}
	}
	return q
}

// fetch fills the content of a queue's wanted rows, and keeps it in the run folder.
func (a *App) fetch(ctx context.Context, o *origin, contentFile string, folder run.Folder, want func(trace.Row) bool) error {
	if o.client == nil {
		return nil
	}
	options, err := fetchOptions(contentFile, want)
	if err != nil {
		return err
	}
	options.Progress = func(done, total int) { a.emit(Event{Phase: "Fetching the content", Done: done, Total: total}) }
	cache, err := folder.OpenLog(run.ContentFile)
	if err != nil {
		return err
	}
	options.Cache = cache
	o.fetched, err = o.client.FetchContent(ctx, o.Dataset, options)
	return errors.Join(err, cache.Close())
}

func fetchOptions(contentFile string, want func(trace.Row) bool) (options datadog.FetchOptions, err error) {
	options.Want = want
	if contentFile != "" {
		options.Supplied, err = source.ReadContent(contentFile)
	}
	return options, err
}

// ratedOn picks the rows that have a rating for any of the labels.
func ratedOn(labels []label.Schema) func(trace.Row) bool {
	return func(row trace.Row) bool {
		return slices.ContainsFunc(labels, func(s label.Schema) bool { return len(row.Ratings[s.Name]) > 0 })
	}
}
