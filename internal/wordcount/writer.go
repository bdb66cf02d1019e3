package wordcount

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/writer"
)

// Writer is the writer.Writer for Judge. It drafts from each class's most telling
// words, and mends a bucket with the words that its rows share with their class.
type Writer struct{}

const (
	draftWords  = 60 // for all classes together
	changeWords = 4
)

// Draft implements writer.Writer. A second draft counts more words.
func (Writer) Draft(_ context.Context, task writer.Task, examples []writer.Example, flaw string) (judge.Criteria, error) {
	criteria, rows := task.Blank(), readPlain(examples)
	classes := classesOf(rows)
	n := max(draftWords/len(classes), changeWords)
	if flaw != "" {
		n *= 2
	}
	for class, cues := range learn(rows, classes, n) {
		criteria.Rules = append(criteria.Rules, rule(classes[class], cues))
	}
	return criteria, nil
}

// Diagnose implements writer.Writer. Word counts cannot read, so the buckets are the directions of error.
func (Writer) Diagnose(_ context.Context, task writer.Task, _ judge.Criteria, mistakes []writer.Mistake) (writer.Diagnosis, error) {
	return writer.ByDirection(task, mistakes), nil
}

// Revise implements writer.Writer.
func (Writer) Revise(_ context.Context, task writer.Task, r writer.Revision) (writer.Change, error) {
	examples, missed := r.Examples(), map[string]bool{}
	for _, note := range r.Diagnosis.Buckets[r.Target].Rows {
		missed[note.ID] = true
	}
	rows := readPlain(examples)
	c, class, inMissed := count(rows, classesOf(rows)), 0, map[string]bool{}
	for i, e := range examples {
		if missed[e.ID] {
			class = slices.Index(c.classes, e.Truth)
			for _, word := range rows[i].words {
				inMissed[word] = true
			}
		}
	}
	used := strings.Join(slices.Concat(r.Criteria.Rules, r.Attempts), "\n")
	cues := slices.DeleteFunc(c.cues(class), func(c cue) bool {
		return !inMissed[c.word] || strings.Contains(used, fmt.Sprintf(" %s %.1f", c.word, c.weight))
	})
	if len(cues) == 0 {
		return writer.Change{}, fmt.Errorf("%w (no further word sets these rows apart)", writer.ErrUseless)
	}
	change := writer.Change{Criteria: r.Criteria.Clone(), Evidence: r.Evidence, Action: "added a rule", Text: rule(c.classes[class], cues[:min(len(cues), changeWords)])}
	change.Criteria.Rules = append(change.Criteria.Rules, change.Text)
	return change, nil
}

// Telling returns, for each class, up to n words that set its examples apart.
func Telling(examples []writer.Example, n int) map[string][]string {
	rows, telling := readPlain(examples), map[string][]string{}
	classes := classesOf(rows)
	for class, cues := range count(rows, classes).best(n) {
		for _, cue := range cues {
			// Under twice as common in the class as outside it, a word says little to a reader.
			if name := classes[class].String(); cue.weight > math.Ln2 {
				telling[name] = append(telling[name], cue.word)
			}
		}
	}
	return telling
}
