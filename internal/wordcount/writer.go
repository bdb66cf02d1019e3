package wordcount

import (
	"context"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/writer"
)

// Writer is the writer.Writer for Judge. It drafts from each class's most telling words.
type Writer struct{}

const (
	draftWords = 60 // for all classes together
	leastWords = 4
)

// Draft implements writer.Writer. A second draft counts more words.
func (Writer) Draft(_ context.Context, task writer.Task, examples []writer.Example, flaw string) (judge.Criteria, error) {
	criteria, rows := task.Blank(), readPlain(examples)
	classes := classesOf(rows)
	n := max(draftWords/len(classes), leastWords)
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

// Revise implements writer.Writer. The draft has counted all that there is to count, and more
// words from a few wrong rows would only fit their noise.
func (Writer) Revise(context.Context, writer.Task, writer.Revision) (writer.Change, error) {
	return writer.Change{}, nil
}

// FindEvidence implements writer.Writer. Word counts cannot read a trace, so they pick nothing.
func (Writer) FindEvidence(context.Context, writer.Task, corpus.Train, int) (writer.Finding, error) {
	return writer.Finding{}, nil
}
