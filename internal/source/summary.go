package source

import (
	"encoding/binary"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/judgefit/judgefit/internal/trace"
)

const (
	// maxWhole is the most lines that a summary reads whole.
	maxWhole = 50_000
	// summarySample is about how many rows of a larger file it keeps with their own text.
	summarySample = 10_000
	// maxSharedLines is the most lines of a row whose ratings it shares with other rows.
	maxSharedLines = 8
)

// summarizing reports whether rows with the same ratings are counted, and not kept.
func (p *layout) summarizing() bool {
	return p.opts.Summary && p.grid.count > maxWhole && p.grid.contents == nil && p.spans == absent
}

// summary counts the rows of a file that is too large to hold for a look at its labels. It
// keeps one row for each history of ratings, and for every other row only its place among them.
type summary struct {
	*layout
	histories []history
	// next gives the history that follows another once a line with certain ratings is read.
	next  map[string]int32
	place map[[2]uint64]int32
}

// history is a row that stands for all whose lines had the same ratings.
type history struct {
	row         trace.Row
	first       line
	lines, rows int
	// own is set where it stands for one row only, and so can change in place.
	own bool
}

// summarize is merge for a summary. The rows of the sample come first, and only they have a first line.
func (p *layout) summarize() (rows []trace.Row, first []line, err error) {
	s := summary{layout: p, next: map[string]int32{}, place: make(map[[2]uint64]int32, p.grid.count)}
	seed := maphash.MakeSeed()
	for ln, err := range p.grid.lines {
		if err != nil {
			return nil, nil, err
		}
		if p.isFiller(ln) {
			p.grid.skipped[fillerLines]++
			continue
		}
		key := p.key(ln)
		text := binary.BigEndian.Uint64(key.content[:]) ^ binary.BigEndian.Uint64(key.unused[:])
		if err := s.add(ln, key, [2]uint64{maphash.String(seed, key.id), text}, text%uint64(p.grid.count) < summarySample); err != nil {
			return nil, nil, err
		}
	}
	var shared []trace.Row
	for _, h := range s.histories {
		if h.own {
			rows, first = append(rows, h.row), append(first, h.first)
		} else if h.rows > 0 {
			h.row.Copies = h.rows - 1
			shared = append(shared, h.row)
		}
	}
	return append(rows, shared...), first, nil
}

func (s *summary) add(ln line, key rowKey, id [2]uint64, sampled bool) error {
	at, seen := s.place[id]
	from := history{first: ln}
	if seen {
		from = s.histories[at]
	} else {
		at = -1
	}
	otherFile := ln.place.File != from.first.place.File
	if from.own {
		return s.rate(&s.histories[at].row, ln, otherFile)
	}
	if seen {
		s.histories[at].rows--
	}
	own := !seen && sampled && len(s.histories) < 2*summarySample || from.lines == maxSharedLines
	step := s.step(at, ln)
	if to, known := s.next[string(step)]; known && !own {
		s.place[id] = to
		s.histories[to].rows++
		return nil
	}
	to := history{row: from.row, first: from.first, lines: from.lines + 1, rows: 1, own: own}
	if !seen {
		var err error
		if to.row, err = s.row(ln, key); err != nil {
			return err
		}
	}
	to.row.Ratings = maps.Clone(to.row.Ratings)
	for name, ratings := range to.row.Ratings {
		to.row.Ratings[name] = slices.Clone(ratings)
	}
	s.place[id] = int32(len(s.histories))
	if !own {
		s.next[string(step)] = int32(len(s.histories))
	}
	err := s.rate(&to.row, ln, otherFile)
	s.histories = append(s.histories, to)
	return err
}

// step spells out a history and all that a line adds to the counts. Of a reason, that is
// only whether there is one.
func (s *summary) step(from int32, ln line) []byte {
	text := binary.BigEndian.AppendUint32(s.buffer[:0], uint32(from))
	add := func(cell string) { text = append(append(text, cell...), 0) }
	flag := func(set bool) {
		if set {
			text = append(text, 1)
		}
		text = append(text, 0)
	}
	add(ln.place.File)
	add(ln.cell(s.rater))
	flag(s.hasContent(ln))
	for _, l := range s.labels {
		if _, isValue := l.values[ln.trimmed(s.expected)]; isValue {
			add(ln.cell(s.expected))
		}
		for _, slot := range l.slots {
			add(ln.cell(slot.value))
			add(ln.cell(slot.assessment))
			flag(ln.kind(slot.value) == textCell)
			flag(ln.trimmed(slot.reason) != "" || ln.trimmed(s.reason) != "")
		}
	}
	s.buffer = text
	return text
}
