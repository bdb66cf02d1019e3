package wordcount

import (
	"context"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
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
		criteria.Counts = append(criteria.Counts, countOf(classes[class], cues))
	}
	return criteria, nil
}

// Diagnose implements writer.Writer. Word counts cannot read, so the buckets are the directions of error.
func (Writer) Diagnose(_ context.Context, task writer.Task, _ judge.Criteria, mistakes []writer.Mistake) (writer.Diagnosis, error) {
	return writer.ByDirection(task, mistakes), nil
}

// Revise implements writer.Writer.
func (Writer) Revise(_ context.Context, task writer.Task, r writer.Revision) (writer.Change, error) {
	examples := slices.Clone(r.Right)
	for _, mistake := range r.Failing {
		examples = append(examples, mistake.Example)
	}
	rows := readPlain(examples)
	c, inMissed := count(rows, classesOf(rows)), map[string]bool{}
	// One count serves one class, so it goes to the class that is missed most.
	failing := rows[len(r.Right):]
	class := slices.Index(c.classes, classesOf(failing)[0])
	for _, row := range failing {
		for _, word := range row.words {
			inMissed[word] = inMissed[word] || row.truth == c.classes[class]
		}
	}
	used := map[string]bool{}
	for _, criteria := range append(slices.Clip(r.Tried), r.Criteria) {
		for _, count := range criteria.Counts {
			for _, w := range count.Words {
				used[w.Word] = used[w.Word] || count.Class == c.classes[class].String()
			}
		}
	}
	cues := slices.DeleteFunc(c.cues(class), func(c cue) bool { return !inMissed[c.word] || used[c.word] })
	if len(cues) == 0 {
		return writer.Change{}, nil
	}
	count := countOf(c.classes[class], cues[:min(len(cues), changeWords)])
	change := writer.Change{Criteria: r.Criteria.Clone(), Evidence: r.Evidence, Action: "added a rule", Texts: []string{count.String()}}
	change.Criteria.Counts = append(change.Criteria.Counts, count)
	return change, nil
}

// FindEvidence implements writer.Writer. Word counts cannot read a trace, so they pick nothing.
func (Writer) FindEvidence(context.Context, writer.Task, corpus.Train, int) (writer.Finding, error) {
	return writer.Finding{}, nil
}
