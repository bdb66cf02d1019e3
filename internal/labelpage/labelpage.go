// Package labelpage serves the local page on which people label a source's rows. Start at Serve.
//
// The server keeps no state for a tab. Each request names a label, a reviewer and a list of
// rows (sheet.go), and an answer is in the labels file before the reply brings the next row.
// The page never learns a judge's verdict, nor why a row was chosen.
package labelpage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/judgefit/judgefit/internal/answers"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/trace"
)

// Options say what is to be labelled.
type Options struct {
	// Dataset was read from Sources, with their labels files. Answers go to that of the first.
	Dataset *trace.Dataset
	Sources []string
	// Queue is set for a Datadog queue, whose rows are only listed.
	Queue *Queue
	// Label and Reviewer may be empty, and the page then asks. Proposal is a label to offer,
	// and LikelyReviewer a name.
	Label, Reviewer string
	Proposal        label.Schema
	LikelyReviewer  string
	// Truth says when ratings agree.
	Truth corpus.Options
	// Doubted holds, by label, the indexes of the rows whose label a fit has put in doubt.
	Doubted map[string][]int
	// Sides is the stored split, if there is one. Its holdout has no say in which rows teach.
	Sides *corpus.Assignment
	// FitCommand gives the command that fits a judge to a label.
	FitCommand func(label string) string
	// Port is 0 for any free one.
	Port int
}

// Queue links to where a Datadog queue is labelled.
type Queue struct {
	URL    string
	RowURL func(trace.Row) string
}

// Summary is what a sitting came to.
type Summary struct {
	// Label is the last one that was worked on, if any.
	Label string `json:"label,omitempty"`
	// Saved counts the ratings that were given and not taken back.
	Saved    int       `json:"saved"`
	Progress *Progress `json:"progress,omitempty"`
	// Fit is the command that fits a judge to that label.
	Fit string `json:"fit,omitempty"`
}

// Serve listens on loopback, hands ready the page's URL, and serves until ctx ends or the
// reviewer finishes.
func Serve(ctx context.Context, opts Options, ready func(url string)) (Summary, error) {
	ctx, finish := context.WithCancel(ctx)
	defer finish()
	s, err := newSitting(opts)
	if err != nil {
		return Summary{}, err
	}
	defer s.background.Wait()
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", opts.Port))
	if err != nil {
		return Summary{}, problem.New(problem.Usage, "the page cannot be served: %w", err).Try("give another --port, or leave it out")
	}
	token := rand.Text()
	server := &http.Server{Handler: s.handler(token, finish), ReadHeaderTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	ready(fmt.Sprintf("http://%s/%s/", listener.Addr(), token))
	select {
	case err = <-failed:
	case <-ctx.Done():
		// A browser's spare connections would hold a shutdown up for seconds.
		patience, stop := context.WithTimeout(context.Background(), 300*time.Millisecond)
		defer stop()
		if server.Shutdown(patience) != nil {
			err = server.Close()
		}
	}
	return s.summary(), err
}

// sitting is one run of the server. Its lock covers the rows' ratings and every sheet.
type sitting struct {
	opts       Options
	background sync.WaitGroup

	mu   sync.Mutex
	rows []trace.Row
	// order lists the rows that can be labelled in their random order, and identity hashes each row.
	order    []int
	identity []string
	// entries are the labels file as it was at the start.
	entries []located
	// defined holds the labels that the labels file defines, by folded name.
	defined map[string]label.Schema
	// picked marks the rows that were offered because they teach.
	picked map[int]bool
	sheets map[string]*sheet
	last   *sheet
	saved  int
}

// located is an entry of the labels file, with the index of its row.
type located struct {
	answers.Entry
	row int
}

func newSitting(opts Options) (*sitting, error) {
	entries, err := answers.Read(opts.Sources)
	if err != nil {
		return nil, err
	}
	rows := opts.Dataset.Rows
	s := &sitting{opts: opts, rows: rows, identity: make([]string, len(rows)),
		defined: map[string]label.Schema{}, picked: map[int]bool{}, sheets: map[string]*sheet{}}
	for _, schema := range answers.Schemas(entries) {
		s.defined[label.Fold(schema.Name)] = schema
	}
	locator := answers.NewLocator(rows, entries)
	for _, e := range entries {
		i, found := locator.Find(e.Ref)
		if !found {
			continue
		}
		s.entries = append(s.entries, located{e, i})
		switch e.Kind {
		case answers.Picked:
			s.picked[i] = true
		case answers.Drawn:
			delete(s.picked, i)
		}
	}
	for i, row := range rows {
		s.identity[i] = rank.Place(row, opts.Queue != nil)
		if s.identity[i] != "" {
			s.order = append(s.order, i)
		}
	}
	if len(s.order) == 0 {
		return nil, problem.New(problem.Usage, "%s has no row with anything to read", opts.Dataset.Name).
			Try("name the text with --input-column and --output-column, or give the file that holds it with --content")
	}
	slices.SortFunc(s.order, func(a, b int) int { return cmp.Or(cmp.Compare(s.identity[a], s.identity[b]), a-b) })
	return s, nil
}

func (s *sitting) summary() Summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	summary := Summary{Saved: max(s.saved, 0)}
	if s.last != nil {
		summary.Label, summary.Progress = s.last.schema.Name, new(s.last.progress(s.last.left("")[newRows]))
		summary.Fit = s.opts.FitCommand(summary.Label)
	}
	return summary
}

var errReadOnly = errors.New("a queue is labelled in Datadog")

// write puts entries on disk. Nothing may change in memory unless it succeeds.
func (s *sitting) write(entries ...answers.Entry) error {
	if s.opts.Queue != nil {
		return errReadOnly
	}
	return answers.Append(s.opts.Sources[0], entries...)
}
