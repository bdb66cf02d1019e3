package backlog

import (
	"hash/fnv"
	"slices"

	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/outfile"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source"
)

// KeepHint follows a refusal to replace a file of verdicts.
const KeepHint = "give -o another name, or delete that file if you no longer need it"

// ClaimOutput checks the path of a file to write that will hold no verdicts, before the source is read.
func ClaimOutput(s *judging.Session, path string) (*outfile.Target, error) {
	target, err := ClaimVerdicts(s, path)
	if err != nil {
		return nil, err
	}
	header, _ := target.Replaces()
	if slices.Contains(header, source.VerdictColumns[0]) {
		return nil, problem.New(problem.Usage, "%s holds the judge's verdicts", path).Try(KeepHint)
	}
	return target, nil
}

// ClaimVerdicts checks the path of a file of verdicts, before the source is read.
func ClaimVerdicts(s *judging.Session, path string) (*outfile.Target, error) {
	return outfile.Claim(path, append([]string{s.Reading.Content}, s.Reading.Sources...), s.Folder.Store)
}

// Covers reports whether the source, with its labelled rows, has every row of a file that
// was written from a backlog. A file that cannot be read as this source is came from another.
func (b *Backlog) Covers(path string) (bool, error) {
	options := b.options
	options.Sheet = ""
	if b.Queue {
		options.InputColumn = contentIDColumn
	}
	written, unreadable := source.Stream([]string{path}, options)
	if unreadable != nil {
		return false, nil //nolint:nilerr // see above
	}
	missing := map[uint64]bool{}
	for record, err := range written.All() {
		if err != nil {
			return false, err
		}
		missing[b.key(record)] = true
	}
	for record, err := range b.records {
		if err != nil {
			return false, err
		}
		delete(missing, b.key(record))
	}
	return len(missing) == 0, nil
}

// key knows a queue's row by its id, since a file of its verdicts holds no content.
func (b *Backlog) key(record source.Record) uint64 {
	if !b.Queue {
		return record.Key
	}
	h := fnv.New64a()
	h.Write([]byte(record.Row.ID))
	return h.Sum64()
}
