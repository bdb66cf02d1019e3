package app

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/outfile"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/stats"
)

const (
	mostSuggested = 10_000
	// A model reads poolPerPick rows for each pick, which is enough to fill the list from a
	// class of one row in twenty, and at least leastPool. The built-in judge is free.
	poolPerPick, leastPool, freePool = 20, 200, 20_000
	// For each pick that is left once the rare classes have theirs, so many rows get so many more passes.
	secondLookRows, secondLookPasses = 2, 2
)

// SuggestRequest is the suggest command.
type SuggestRequest struct {
	UseRequest
	// Count is how many rows to pick, and Pool how many to read for that; 0 is the default.
	Count, Pool int
	// Output is the file for a person to fill in. It may be empty.
	Output string
}

// SuggestResult is the rows to label next. It comes with an error too, as far as it got.
type SuggestResult struct {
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

// Suggest ranks unlabelled rows by what a label would teach. The result is never nil.
func (a *App) Suggest(ctx context.Context, req SuggestRequest) (*SuggestResult, error) {
	flags := []string{"-n", strconv.Itoa(req.Count)}
	if req.Pool != 0 {
		flags = append(flags, "--pool", strconv.Itoa(req.Pool))
	}
	if req.Output != "" {
		flags = append(flags, "-o", req.Output)
	}
	result := &SuggestResult{Rows: []Suggestion{}, Skipped: map[string]int{}, Command: req.command("suggest", flags...)}
	switch {
	case req.Count < 1 || req.Count > mostSuggested:
		return result, problem.New(problem.Usage, "-n is %d", req.Count).Try("give a number from 1 to %d", mostSuggested)
	case req.Pool != 0 && req.Pool < req.Count:
		return result, problem.New(problem.Usage, "--pool is %d", req.Pool).Try("the judge must read at least the %d rows of -n", req.Count)
	}
	u, err := a.useJudge(ctx, req.UseRequest, result.Command)
	if err != nil {
		return result, err
	}
	defer u.close()
	err = (&suggesting{use: u, result: result, count: req.Count}).run(ctx, req)
	result.Calls = u.crew.spent()
	return result, u.explain(err)
}

// suggesting is one call of Suggest.
type suggesting struct {
	*use
	result  *SuggestResult
	count   int
	backlog *backlog
	// target is nil when no file is asked for.
	target *outfile.Target
}

// pooled is a row that the judge is to read.
type pooled struct {
	source.Record
	rank.Candidate
	hash [sha256.Size]byte
}

func (s *suggesting) run(ctx context.Context, req SuggestRequest) (err error) {
	if req.Output != "" {
		if s.target, err = s.claim(req.Output); err != nil {
			return err
		}
	}
	if s.backlog, err = s.openBacklog(ctx, true); err != nil {
		return err
	}
	s.result.Queue, s.result.Needed = s.origin != nil, labelsNeeded(s.config)
	size := req.Pool
	if size == 0 {
		if size = max(poolPerPick*s.count, leastPool); s.config.Builtin() {
			size = max(size, freePool)
		}
	}
	pool, err := s.sample(ctx, size)
	if err != nil {
		return err
	}
	form, tokens := s.newForm(), 0
	for n, row := range pool {
		if tokens += model.Tokens(row.Payload); s.target != nil {
			if err := s.target.Fits(min(n+1, s.count), form.header, form.cells(row.Record, "")); err != nil {
				return fmt.Errorf("row %.60s: %w", row.Row.ID, err)
			}
		}
	}
	calls := len(pool) + secondLookPasses*min(secondLookRows*s.count, len(pool))
	detail := fmt.Sprintf("The judge reads %d of the %d unlabelled rows, which --pool changes, and the least sure of them again if need be.", len(pool), s.result.Unlabelled)
	if err := s.agree(ctx, calls, s.meanCall(tokens, len(pool)), detail, calls > unaskedCalls); err != nil {
		return err
	}
	if pool, err = s.firstLook(ctx, pool); err != nil {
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
func (s *suggesting) sample(ctx context.Context, size int) (pool []*pooled, err error) {
	sides, err := s.folder.Split()
	if err != nil {
		return nil, err
	}
	var lacking lack
	trim := func() {
		slices.SortStableFunc(pool, func(a, b *pooled) int { return bytes.Compare(a.hash[:], b.hash[:]) })
		pool = slices.CompactFunc(pool, func(a, b *pooled) bool { return a.hash == b.hash })
		pool = slices.Delete(pool, min(size, len(pool)), len(pool))
	}
	for record, err := range s.backlog.rows(ctx) {
		if err != nil {
			return nil, err
		}
		row, payload := record.Row, s.render(record.Row)
		if s.result.Unlabelled++; row.Missing == "" {
			lacking.see(s.prompt, row.Content)
		}
		switch {
		case payload == "":
			s.result.Skipped["unreadable"]++
		case sides.HeldOut(corpus.Row{ID: row.ID, ContentID: row.ContentID, Group: row.Group, Content: row.Content}):
			// A suggested row goes to train, and would take its relatives out of the holdout.
			s.result.Skipped["related_to_the_holdout"]++
		default:
			if pool = append(pool, &pooled{record, rank.Candidate{Payload: payload}, sha256.Sum256([]byte(payload))}); len(pool)/2 >= size {
				trim()
			}
		}
	}
	trim()
	return pool, lacking.check(s.backlog.name, s.backlog.columns)
}

// look gives each row that many more passes.
func (s *suggesting) look(ctx context.Context, phase string, rows []*pooled, first, passes int) error {
	all := func(yield func(asking[*pooled], error) bool) {
		for _, row := range rows {
			for n := range passes {
				if !yield(asking[*pooled]{item: row, payload: row.Payload, number: first + n}, nil) {
					return
				}
			}
		}
	}
	return judgeInOrder(ctx, s.use, phase, len(rows)*passes, all, func(*pooled) int { return 0 }, func(a *asking[*pooled]) error {
		a.item.Passes = append(a.item.Passes, a.pass)
		return nil
	})
}

// firstLook makes the pass that apply makes, so the two share replies, and keeps the answered rows.
func (s *suggesting) firstLook(ctx context.Context, pool []*pooled) ([]*pooled, error) {
	if err := s.look(ctx, "Judging", pool, 0, 1); err != nil {
		return nil, err
	}
	s.result.Read = len(pool)
	unanswered := map[judge.Failure]int{}
	pool = slices.DeleteFunc(pool, func(row *pooled) bool {
		failure := row.Passes[0].Failure
		if failure != "" {
			unanswered[failure]++
			s.result.Skipped["unanswered"]++
		}
		return failure != ""
	})
	return pool, outage(s.result.Read, len(pool), unanswered)
}

// pick ranks the pool. Only if the rare classes leave room is disagreement worth paying to find.
func (s *suggesting) pick(ctx context.Context, pool []*pooled) ([]rank.Pick, error) {
	fitted, err := s.folder.Load(s.config)
	if err != nil {
		return nil, err
	}
	labelled := make([]string, len(fitted.Rows))
	for i, row := range fitted.Rows {
		labelled[i] = row.Payload
	}
	candidates := func() []rank.Candidate {
		all := make([]rank.Candidate, len(pool))
		for i, row := range pool {
			all[i] = row.Candidate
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
	if room := len(picks) - len(rare); room > 0 && !s.config.Builtin() {
		var doubtful []*pooled
		for _, i := range rank.ByDoubt(candidates()) {
			if !rare[i] && len(doubtful) < secondLookRows*room {
				doubtful = append(doubtful, pool[i])
			}
		}
		if err := s.look(ctx, "Judging the least sure rows again", doubtful, 1, secondLookPasses); err != nil {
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
		known, sides := rank.Label{Counts: map[label.Value]int{}, PerOption: l.Scorer.PartialCredit()}, []*stats.Summary{l.Score}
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
