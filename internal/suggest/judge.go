package suggest

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/backlog"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
)

// picker has a fitted judge find the rows that teach.
type picker struct {
	selection *selection
	config    *run.Config
	prompt    *judge.Prompt
}

func (p *picker) run(ctx context.Context) error {
	s := p.selection
	rated := origin.RatedOn(p.prompt.Labels)
	if err := s.open(ctx, func(row trace.Row) bool { return !rated(row) }); err != nil {
		return err
	}
	s.result.Needed = labelsNeeded(p.config)
	teach := s.req.teach()
	size := max(poolPerPick*teach, leastPool)
	if s.session.Model.Local() {
		size = max(size, freePool)
	}
	var missing judging.MissingFields
	pool, err := s.sample(ctx, cmp.Or(s.req.Pool, size), func(row trace.Row) string {
		if row.Missing == "" {
			missing.Add(p.prompt.Evidence, row.Content)
		}
		return backlog.Payload(p.prompt, row)
	})
	if err != nil {
		return err
	}
	if err := missing.Check(s.backlog.Name, s.backlog.Columns); err != nil {
		return err
	}
	form := newForm(s.backlog, p.config.Source.Columns, label.Names(p.prompt.Labels))
	if err := s.checkFits(form, pool); err != nil {
		return err
	}
	tokens := 0
	for _, row := range pool {
		row.candidate.Texts = p.prompt.Texts(row.record.Row.Content)
		tokens += model.Tokens(p.prompt.Fill(row.candidate.Texts))
	}
	calls := len(pool) + secondLookPasses*min(secondLookRows*teach, len(pool))
	detail := fmt.Sprintf("The judge reads %d of the %d unlabelled rows, which --pool changes, and the least sure of them again if need be.", len(pool), s.result.Unlabelled)
	if err := s.session.Agree(ctx, calls, tokens/max(len(pool), 1), detail, false); err != nil {
		return err
	}
	pool, err = p.firstLook(ctx, pool)
	if err != nil {
		return err
	}
	picks, err := p.pick(ctx, pool)
	if err != nil {
		return err
	}
	if err := s.deliver(form, pool, picks); err != nil {
		return err
	}
	if s.result.Queue == (p.config.Source.QueueID != "") && !p.config.Settings.PerLabel {
		s.proposeFit(p.config.Settings)
	}
	return nil
}

// look brings each row's passes up to that many.
func (p *picker) look(ctx context.Context, phase string, rows []*pooled, passes int) error {
	tasks := make([]measure.Task[*pooled], len(rows))
	for i, row := range rows {
		tasks[i] = measure.Task[*pooled]{
			Item: row, Prompt: p.prompt, Payload: p.prompt.Fill(row.candidate.Texts), Schedule: measure.Exactly(passes), Passes: row.candidate.Passes,
		}
	}
	return measure.Stream(ctx, p.selection.session.Model.Runner, phase, len(tasks), measure.Listed(tasks), func(t measure.Task[*pooled]) error {
		t.Item.candidate.Passes = t.Passes
		return nil
	})
}

// firstLook makes the pass that apply makes, so the two share replies, and keeps the answered rows.
func (p *picker) firstLook(ctx context.Context, pool []*pooled) ([]*pooled, error) {
	if err := p.look(ctx, "Judging", pool, 1); err != nil {
		return nil, err
	}
	p.selection.result.Read = len(pool)
	unanswered := map[judge.Failure]int{}
	pool = slices.DeleteFunc(pool, func(row *pooled) bool {
		failure := row.candidate.Passes[0].Failure
		if failure != "" {
			unanswered[failure]++
			p.selection.result.Skipped["unanswered"]++
		}
		return failure != ""
	})
	return pool, judging.CheckOutage(p.selection.result.Read, len(pool), unanswered)
}

// pick ranks the pool. Only if the rare classes leave room is disagreement worth paying to find.
func (p *picker) pick(ctx context.Context, pool []*pooled) ([]rank.Pick, error) {
	fitted, err := p.selection.session.Run.Folder.Load(p.config)
	if err != nil {
		return nil, err
	}
	labelled := make([][]string, len(fitted.Rows))
	for i, row := range fitted.Rows {
		labelled[i] = p.prompt.Texts(row.Content)
	}
	candidates := func() []rank.Candidate {
		all := make([]rank.Candidate, len(pool))
		for i, row := range pool {
			all[i] = row.candidate
		}
		return all
	}
	labels := classCounts(p.config)
	picks, duplicates := rank.Best(p.selection.req.teach(), candidates(), labels, labelled)
	rare := map[int]bool{}
	for _, pick := range picks {
		if pick.Reason == rank.Rare {
			rare[pick.Index] = true
		}
	}
	room := len(picks) - len(rare)
	if room > 0 && !p.selection.session.Model.Local() {
		var doubtful []*pooled
		for _, i := range rank.ByDoubt(candidates()) {
			if !rare[i] && len(doubtful) < secondLookRows*room {
				doubtful = append(doubtful, pool[i])
			}
		}
		if err := p.look(ctx, "Judging the least sure rows again", doubtful, 1+secondLookPasses); err != nil {
			return nil, err
		}
		picks, duplicates = rank.Best(p.selection.req.teach(), candidates(), labels, labelled)
	}
	if duplicates > 0 {
		p.selection.result.Skipped["near_duplicate"] = duplicates
	}
	return picks, nil
}

// classCounts gives the labelled rows of each class, on both sides of the split.
func classCounts(c *run.Config) (labels []rank.Label) {
	for _, l := range c.Labels {
		known := rank.Label{Counts: map[label.Value]int{}, PerOption: l.Scorer.CountsOptions()}
		sides := []*stats.Summary{cmp.Or(l.Unseen, l.Score)}
		if l.Unseen == nil && l.Train != nil && !c.InSample() {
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
