// Package suggest picks the unlabelled rows that a person should label next, in the order
// of package rank. Start at Run.
package suggest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/judgefit/judgefit/internal/backlog"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/outfile"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
)

const (
	mostSuggested = 10_000
	// A model reads poolPerPick rows for each pick, which is enough to fill the list from a
	// class of one row in twenty, and at least leastPool. The built-in judge is free.
	poolPerPick, leastPool, freePool = 20, 200, 20_000
	// For each pick that is left once the rare classes have theirs, so many rows get so many more passes.
	secondLookRows, secondLookPasses = 2, 2
)

// Request is the suggest command.
type Request struct {
	Common judging.Request
	// Count is how many rows to pick, and Pool how many to read for that; 0 is the default.
	Count, Pool int
	// Output is the file for a person to fill in. It may be empty.
	Output string
}

// Result is the rows to label next. It comes with an error too, as far as it got.
type Result struct {
	Rows   []Suggestion `json:"rows"`
	Output string       `json:"output,omitempty"`
	// Queue is set when the ids are a queue's interactions, to be labelled in Datadog.
	Queue bool `json:"queue,omitempty"`
	// Unlabelled counts the source's rows, Read those that the judge was given, and Skipped
	// those that were passed over, by cause.
	Unlabelled int            `json:"unlabelled"`
	Read       int            `json:"read"`
	Skipped    map[string]int `json:"skipped,omitempty"`
	Needed     []LabelsNeeded `json:"labels_needed,omitempty"`
	Calls      model.Totals   `json:"calls"`
	Command    string         `json:"command"`
	// Refit is the fit that takes the new labels in.
	Refit string `json:"refit,omitempty"`
}

// Suggestion is one row to label.
type Suggestion struct {
	ID        string      `json:"id"`
	ContentID string      `json:"content_id,omitempty"`
	Because   rank.Reason `json:"suggested_because"`
}

// LabelsNeeded is how many more rows, picked at random, would narrow a label's interval to
// ±0.10 and ±0.05 of its metric's scale.
type LabelsNeeded struct {
	Label     string `json:"name"`
	Tenth     int    `json:"for_0.10"`
	Twentieth int    `json:"for_0.05"`
}

// Check refuses a request that cannot work, before anything is opened.
func (r Request) Check() error {
	switch {
	case r.Count < 1 || r.Count > mostSuggested:
		return problem.New(problem.Usage, "-n is %d", r.Count).Try("give a number from 1 to %d", mostSuggested)
	case r.Pool != 0 && r.Pool < r.Count:
		return problem.New(problem.Usage, "--pool is %d", r.Pool).Try("the judge must read at least the %d rows of -n", r.Count)
	}
	return r.Common.Check()
}

func (r Request) command() string {
	args := []string{"-n", strconv.Itoa(r.Count)}
	if r.Pool != 0 {
		args = append(args, "--pool", strconv.Itoa(r.Pool))
	}
	if r.Output != "" {
		args = append(args, "-o", r.Output)
	}
	return r.Common.Command("suggest", args...)
}

// Run ranks unlabelled rows by what a label would teach. The result is never nil.
func Run(ctx context.Context, h *host.Host, r *run.Finished, req Request) (*Result, error) {
	result := &Result{Rows: []Suggestion{}, Skipped: map[string]int{}, Command: req.command()}
	session, err := judging.Open(ctx, h, r, req.Common, result.Command)
	if err != nil {
		return result, err
	}
	defer session.Close()
	picker := &picker{session: session, config: r.Config, prompt: r.Prompt, result: result, count: req.Count}
	err = picker.run(ctx, req)
	result.Calls = session.Budget.Spent()
	return result, session.Explain(err)
}

// picker is one call of Run.
type picker struct {
	session *judging.Session
	config  *run.Config
	prompt  *judge.Prompt
	result  *Result
	count   int
	backlog *backlog.Backlog
	// target is nil when no file is asked for.
	target *outfile.Target
}

// pooled is a row that the judge is to read.
type pooled struct {
	record    source.Record
	candidate rank.Candidate
	hash      [sha256.Size]byte
}

func (s *picker) run(ctx context.Context, req Request) (err error) {
	if req.Output != "" {
		s.target, err = backlog.ClaimOutput(s.session, req.Output)
		if err != nil {
			return err
		}
	}
	rated := origin.RatedOn(s.prompt.Labels)
	s.backlog, err = backlog.Open(ctx, s.session, func(row trace.Row) bool { return !rated(row) })
	if err != nil {
		return err
	}
	s.result.Queue, s.result.Needed = s.backlog.Queue, labelsNeeded(s.config)
	size := max(poolPerPick*s.count, leastPool)
	if s.session.Model.Local() {
		size = max(size, freePool)
	}
	pool, err := s.sample(ctx, cmp.Or(req.Pool, size))
	if err != nil {
		return err
	}
	form, tokens := s.newForm(), 0
	for n, row := range pool {
		tokens += model.Tokens(s.prompt.Fill(row.candidate.Texts))
		if s.target != nil {
			if err := s.target.Fits(min(n+1, s.count), form.header, form.cells(row.record, "")); err != nil {
				return fmt.Errorf("row %.60s: %w", row.record.Row.ID, err)
			}
		}
	}
	calls := len(pool) + secondLookPasses*min(secondLookRows*s.count, len(pool))
	detail := fmt.Sprintf("The judge reads %d of the %d unlabelled rows, which --pool changes, and the least sure of them again if need be.", len(pool), s.result.Unlabelled)
	if err := s.session.Agree(ctx, calls, s.session.MeanCall(tokens, len(pool)), detail, calls > judging.UnaskedCalls); err != nil {
		return err
	}
	pool, err = s.firstLook(ctx, pool)
	if err != nil {
		return err
	}
	picks, err := s.pick(ctx, pool)
	if err != nil {
		return err
	}
	return s.deliver(req, form, pool, picks)
}

// sample takes the rows whose payloads hash lowest: a random sample that is the same each
// time, so that its replies are reused, and that holds no text twice.
func (s *picker) sample(ctx context.Context, size int) (pool []*pooled, err error) {
	sides, err := s.session.Run.Folder.Split()
	if err != nil {
		return nil, err
	}
	var missing judging.MissingFields
	trim := func() {
		slices.SortStableFunc(pool, func(a, b *pooled) int { return bytes.Compare(a.hash[:], b.hash[:]) })
		pool = slices.CompactFunc(pool, func(a, b *pooled) bool { return a.hash == b.hash })
		pool = slices.Delete(pool, min(size, len(pool)), len(pool))
	}
	for record, err := range s.backlog.Rows(ctx) {
		if err != nil {
			return nil, err
		}
		row, payload := record.Row, backlog.Payload(s.prompt, record.Row)
		s.result.Unlabelled++
		if row.Missing == "" {
			missing.Add(s.prompt.Evidence, row.Content)
		}
		switch {
		case payload == "":
			s.result.Skipped["unreadable"]++
		case sides.HeldOut(corpus.Row{ID: row.ID, ContentID: row.ContentID, Group: row.Group, Content: row.Content}):
			// A suggested row goes to train, and would take its relatives out of the holdout.
			s.result.Skipped["related_to_the_holdout"]++
		default:
			pool = append(pool, &pooled{record, rank.Candidate{Texts: s.prompt.Texts(row.Content)}, sha256.Sum256([]byte(payload))})
			if len(pool)/2 >= size {
				trim()
			}
		}
	}
	trim()
	return pool, missing.Check(s.backlog.Name, s.backlog.Columns)
}

// look brings each row's passes up to that many.
func (s *picker) look(ctx context.Context, phase string, rows []*pooled, passes int) error {
	tasks := make([]measure.Task[*pooled], len(rows))
	for i, row := range rows {
		tasks[i] = measure.Task[*pooled]{
			Item: row, Prompt: s.prompt, Payload: s.prompt.Fill(row.candidate.Texts), Schedule: measure.Exactly(passes), Passes: row.candidate.Passes,
		}
	}
	return measure.Stream(ctx, s.session.Model.Runner, phase, len(tasks), measure.Listed(tasks), func(t measure.Task[*pooled]) error {
		t.Item.candidate.Passes = t.Passes
		return nil
	})
}

// firstLook makes the pass that apply makes, so the two share replies, and keeps the answered rows.
func (s *picker) firstLook(ctx context.Context, pool []*pooled) ([]*pooled, error) {
	if err := s.look(ctx, "Judging", pool, 1); err != nil {
		return nil, err
	}
	s.result.Read = len(pool)
	unanswered := map[judge.Failure]int{}
	pool = slices.DeleteFunc(pool, func(row *pooled) bool {
		failure := row.candidate.Passes[0].Failure
		if failure != "" {
			unanswered[failure]++
			s.result.Skipped["unanswered"]++
		}
		return failure != ""
	})
	return pool, judging.CheckOutage(s.result.Read, len(pool), unanswered)
}

// pick ranks the pool. Only if the rare classes leave room is disagreement worth paying to find.
func (s *picker) pick(ctx context.Context, pool []*pooled) ([]rank.Pick, error) {
	fitted, err := s.session.Run.Folder.Load(s.config)
	if err != nil {
		return nil, err
	}
	labelled := make([][]string, len(fitted.Rows))
	for i, row := range fitted.Rows {
		labelled[i] = s.prompt.Texts(row.Content)
	}
	candidates := func() []rank.Candidate {
		all := make([]rank.Candidate, len(pool))
		for i, row := range pool {
			all[i] = row.candidate
		}
		return all
	}
	labels := classCounts(s.config)
	picks, duplicates := rank.Best(s.count, candidates(), labels, labelled)
	rare := map[int]bool{}
	for _, pick := range picks {
		if pick.Reason == rank.Rare {
			rare[pick.Index] = true
		}
	}
	room := len(picks) - len(rare)
	if room > 0 && !s.session.Model.Local() {
		var doubtful []*pooled
		for _, i := range rank.ByDoubt(candidates()) {
			if !rare[i] && len(doubtful) < secondLookRows*room {
				doubtful = append(doubtful, pool[i])
			}
		}
		if err := s.look(ctx, "Judging the least sure rows again", doubtful, 1+secondLookPasses); err != nil {
			return nil, err
		}
		picks, duplicates = rank.Best(s.count, candidates(), labels, labelled)
	}
	if duplicates > 0 {
		s.result.Skipped["near_duplicate"] = duplicates
	}
	return picks, nil
}

// classCounts gives the labelled rows of each class, on both sides of the split.
func classCounts(c *run.Config) (labels []rank.Label) {
	for _, l := range c.Labels {
		known, sides := rank.Label{Counts: map[label.Value]int{}, PerOption: l.Scorer.CountsOptions()}, []*stats.Summary{l.Score}
		if !c.InSample() && l.Train != nil {
			sides = append(sides, l.Train)
		}
		for _, side := range sides {
			for _, class := range side.Classes {
				known.Counts[class.Class] += class.Support
			}
		}
		labels = append(labels, known)
	}
	return labels
}

// labelsNeeded allows for the split: new labels top the holdout up to its share, and no further.
func labelsNeeded(c *run.Config) (all []LabelsNeeded) {
	for _, l := range c.Labels {
		needed := func(halfWidth float64) int {
			more, _ := stats.LabelsNeeded(*l.Score, halfWidth)
			if more == 0 && !c.InSample() {
				return 0
			}
			holdout := l.Score.RowsScored + more
			if c.InSample() {
				more = holdout // rows that were fitted on never enter it
			}
			return max(more, int(math.Ceil(float64(holdout)/corpus.HoldoutShare))-l.Balance.Usable)
		}
		if l.Score.DeployableCI != nil {
			all = append(all, LabelsNeeded{l.Schema.Name, needed(0.10), needed(0.05)})
		}
	}
	return all
}
