package rank

import (
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/writer"
)

// Two sections are near when at most a fifth of their words, and at most mostApart, are in
// only one. The share alone would merge different questions under one long system prompt.
const mostApart = 8

// text is a row as the sorted words of each section. Sections are compared one by one,
// so that a shared passage does not hide a different answer.
type text [][]string

type texts []text

func newText(sections []string) (t text) {
	for _, body := range sections {
		var words []string
		for word := range strings.FieldsFuncSeq(strings.ToLower(body), func(r rune) bool { return !writer.InWord(r) }) {
			if strings.ContainsFunc(word, writer.Unspaced) {
				words = append(words, strings.Split(word, "")...)
			} else {
				words = append(words, word)
			}
		}
		if words == nil {
			words = []string{strings.TrimSpace(body)} // emoji and signs say something too
		}
		slices.Sort(words)
		t = append(t, slices.Compact(words))
	}
	return t
}

func (all texts) holdsNear(t text) bool {
	return slices.ContainsFunc(all, func(other text) bool { return slices.EqualFunc(t, other, near) })
}

func near(a, b []string) bool {
	shared, apart := 0, 0
	for len(a) > 0 && len(b) > 0 && apart <= mostApart {
		switch order := strings.Compare(a[0], b[0]); {
		case order == 0:
			a, b, shared = a[1:], b[1:], shared+1
		case order < 0:
			a, apart = a[1:], apart+1
		default:
			b, apart = b[1:], apart+1
		}
	}
	apart += len(a) + len(b)
	return apart <= mostApart && 5*apart <= shared+apart
}
