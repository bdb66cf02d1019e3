package suggest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/backlog"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/outfile"
	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// selection is the part of a suggestion that needs no judge: the random sample, the pool
// from which others are picked, and the file.
type selection struct {
	session *judging.Session
	req     Request
	result  *Result
	backlog *backlog.Backlog
	// target is nil when no file is asked for.
	target *outfile.Target
	// random is the start of the rows' random order, which the labelling page follows too.
	random []*pooled
}

// pooled is a row of a sample.
type pooled struct {
	record    source.Record
	candidate rank.Candidate
	hash      string
}

// lowest keeps the rows with the lowest hashes: a random sample that is the same each time,
// so that its replies are reused, and that holds no text twice.
type lowest struct {
	size int
	rows []*pooled
}

func (l *lowest) add(record source.Record, hash string) {
	l.rows = append(l.rows, &pooled{record: record, hash: hash})
	if len(l.rows)/2 >= l.size {
		l.trim()
	}
}

func (l *lowest) trim() []*pooled {
	slices.SortStableFunc(l.rows, func(a, b *pooled) int { return cmp.Compare(a.hash, b.hash) })
	l.rows = slices.CompactFunc(l.rows, func(a, b *pooled) bool { return a.hash == b.hash })
	l.rows = slices.Delete(l.rows, min(l.size, len(l.rows)), len(l.rows))
	return l.rows
}

func (s *selection) open(ctx context.Context, wanted func(trace.Row) bool) (err error) {
	if s.req.Output != "" {
		s.target, err = backlog.ClaimOutput(s.session, s.req.Output)
		if err != nil {
			return err
		}
	}
	s.backlog, err = backlog.Open(ctx, s.session, wanted)
	if err != nil {
		return err
	}
	s.backlog.DropColumns(func(name string) bool { return source.IsPrediction(table.Key(name)) })
	s.result.Queue = s.backlog.Queue
	return nil
}

// sample draws the random rows, and returns a pool of that size to pick from. text is what
// will be read of a row, or "" for nothing.
func (s *selection) sample(ctx context.Context, size int, text func(trace.Row) string) ([]*pooled, error) {
	sides, err := s.session.Folder.Split()
	if err != nil {
		return nil, err
	}
	random, pool := lowest{size: s.req.Count}, lowest{size: size}
	for record, err := range s.backlog.Rows(ctx) {
		if err != nil {
			return nil, err
		}
		s.result.Unlabelled++
		row := corpus.RowOf(record.Row)
		read := text(record.Row)
		if read == "" {
			s.result.Skipped["unreadable"]++
			continue
		}
		if sides.HeldOut(row) {
			// A picked row goes to train, and would take its relatives out of the holdout.
			s.result.Skipped["related_to_the_holdout"]++
			continue
		}
		place := rank.Place(record.Row, s.backlog.Queue)
		if !sides.Trained(row) {
			random.add(record, place)
		}
		// Picks come from the later half of the random order, or the next sample would lack the hardest rows.
		const middle = "8"
		if s.req.teach() == s.req.Count || s.req.teach() > 0 && place >= middle {
			hash := sha256.Sum256([]byte(read))
			pool.add(record, string(hash[:]))
		}
	}
	s.random = random.trim()
	return pool.trim(), nil
}

// checkFits refuses, before anything is paid for, a row that the file could not hold.
func (s *selection) checkFits(f form, pool []*pooled) error {
	if s.target == nil {
		return nil
	}
	for n, row := range slices.Concat(s.random, pool) {
		if err := s.target.Fits(min(n+1, s.req.Count), f.header, f.cells(row.record, "")); err != nil {
			return fmt.Errorf("row %.60s: %w", row.record.Row.ID, err)
		}
	}
	return nil
}

// deliver fills the list up with random rows, and writes it down where a later fit will know which were picked.
func (s *selection) deliver(f form, pool []*pooled, picks []rank.Pick) error {
	r := s.result
	var records []source.Record
	var pickedIDs []string
	picked := map[string]bool{}
	for _, pick := range picks {
		record := pool[pick.Index].record
		records, pickedIDs = append(records, record), append(pickedIDs, record.Row.ID)
		picked[rank.Place(record.Row, r.Queue)] = true
		r.Rows = append(r.Rows, Suggestion{ID: record.Row.ID, ContentID: record.Row.ContentID, Because: pick.Reason})
	}
	for _, row := range s.random {
		if len(records) < s.req.Count && s.req.teach() < s.req.Count && !picked[row.hash] {
			records = append(records, row.record)
			r.Rows = append(r.Rows, Suggestion{ID: row.record.Row.ID, ContentID: row.record.Row.ContentID, Because: source.PickedAtRandom, Random: true})
		}
	}
	if len(records) == 0 {
		return nil
	}
	if s.target != nil {
		err := s.target.Write(f.header, f.backlog.Paths, func(put func([]any) error) error {
			for i, record := range records {
				if err := put(f.cells(record, r.Rows[i].Because)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			r.Rows = r.Rows[:0]
			return err
		}
		r.Output = s.req.Output
	}
	r.Label = s.labelCommand()
	if !r.Queue {
		return nil
	}
	return s.session.Folder.AddSuggested(pickedIDs)
}

// labelCommand opens the file that was written or, with none, the source.
func (s *selection) labelCommand() string {
	reading := settings.Defaults()
	reading.Sources, reading.Options = s.req.Common.Flags.Sources, s.req.Common.Flags.Options
	if s.result.Queue {
		reading.Backend = s.session.Host.Backend
	} else if s.result.Output != "" {
		reading.Sources, reading.Sheet = []string{s.result.Output}, ""
	}
	return settings.CommandWith("label", reading, s.req.Common.Dir)
}

// proposeFit sets the fit that takes the new labels in, beside those of an earlier one.
func (s *selection) proposeFit(fit settings.Settings) {
	r := s.result
	if len(r.Rows) == 0 || !r.Queue && r.Output == "" {
		return
	}
	if !r.Queue && !slices.Contains(fit.Sources, r.Output) {
		fit.Sources = append(slices.Clip(fit.Sources), r.Output)
	}
	r.Refit = settings.FitCommand(fit, s.req.Common.Dir)
}
