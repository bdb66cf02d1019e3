package suggest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/trace"
)

// BeforeFit is Run for a folder that has no judge yet. It calls no model: once the source has
// some labels, the word counter finds the rows that teach. The result is never nil.
func BeforeFit(ctx context.Context, h *host.Host, folder run.Folder, req Request) (*Result, error) {
	result := &Result{Rows: []Suggestion{}, Skipped: map[string]int{}, Command: req.command()}
	s := &selection{session: judging.BeforeFit(h, folder, req.Common, result.Command), req: req, result: result}
	var name string // with none, every row is wanted
	if err := s.open(ctx, func(row trace.Row) bool { return len(row.Ratings[name]) == 0 }); err != nil {
		return result, err
	}
	chosen, labelled, err := s.readLabels(ctx)
	if err != nil {
		return result, err
	}
	name = chosen
	pool, err := s.sample(ctx, cmp.Or(req.Pool, rank.WordPool), func(row trace.Row) string { return corpus.Identity(row.Content, label.Grader) })
	if err != nil {
		return result, err
	}
	form := newForm(s.backlog, nil, []string{cmp.Or(name, "label")})
	if err := s.checkFits(form, pool); err != nil {
		return result, err
	}
	contents := make([]trace.Content, len(pool))
	for i, row := range pool {
		contents[i] = row.record.Row.Content
	}
	picks := rank.ByWords(req.teach(), contents, labelled)
	s.req.Teach = new(len(picks))
	if err := s.deliver(form, pool, picks); err != nil {
		return result, err
	}
	fit := settings.Defaults()
	fit.Sources, fit.Options, fit.Backend = req.Common.Flags.Sources, req.Common.Flags.Options, h.Backend
	s.proposeFit(fit)
	return result, nil
}

// readLabels finds the label that is being worked on, and the rows that have it. Unless
// --label names one, it is the one with the most ratings that some rows still lack.
func (s *selection) readLabels(ctx context.Context) (name string, labelled []rank.Labelled, err error) {
	rows, counts, ratedRows := 0, map[string]int{}, map[string][]trace.Row{}
	for record, err := range s.backlog.Rows(ctx) {
		if err != nil {
			return "", nil, err
		}
		rows++
		for name, ratings := range record.Row.Ratings {
			if len(ratings) == 0 || ratings[0].Value.Type() == label.Text {
				continue
			}
			counts[name]++
			if counts[name] <= rank.MostToLearn {
				ratedRows[name] = append(ratedRows[name], record.Row)
			}
		}
	}
	names := phrase.ByCount(counts)
	unfinished := slices.IndexFunc(names, func(name string) bool { return counts[name] < rows })
	switch given := s.req.Common.Flags.Labels; {
	case len(given) > 0:
		name = given[0]
		if i := slices.IndexFunc(names, func(known string) bool { return label.Fold(known) == label.Fold(name) }); i >= 0 {
			name = names[i]
		}
	case unfinished >= 0:
		name = names[unfinished]
	case len(names) > 0:
		return "", nil, problem.New(problem.Usage, "every row of %s has %s already", s.backlog.Name, strings.Join(names, " and ")).
			Try("give a file with unlabelled rows, or name a new label with --label")
	}
	settle := corpus.Settler(&trace.Dataset{}, label.Schema{Name: name}, corpus.Options{})
	for _, row := range ratedRows[name] {
		if value, cause := settle(&row); cause == "" {
			labelled = append(labelled, rank.Labelled{Content: row.Content, Value: value})
		}
	}
	return name, labelled, nil
}
