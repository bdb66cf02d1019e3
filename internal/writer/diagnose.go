package writer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/judge"
)

const (
	// mostDescribed bounds the writer's bill on large sets. A cause that does not show
	// among this many errors is not the next one to mend.
	mostDescribed = 32
	describeBatch = 8
	describeRoom  = 48_000
	mostBuckets   = 5
)

// The answers to whether a reviewer's reason fits their own label.
const (
	reasonFits        = "fits the label"
	reasonContradicts = "argues for another label"
)

// Diagnose implements Writer. Mistakes come worst first. Where the model's replies
// are useless, the errors stay grouped by direction.
func (m Model) Diagnose(ctx context.Context, task Task, criteria judge.Criteria, mistakes []Mistake) (Diagnosis, error) {
	sample := slices.Concat(groupBy(mistakes[:min(len(mistakes), mostDescribed)], Mistake.Direction)...)
	notes := make([]Note, len(sample))
	var g errgroup.Group
	for start := 0; start < len(sample); start += describeBatch {
		end := min(start+describeBatch, len(sample))
		g.Go(func() error { return m.describe(ctx, task, criteria, sample[start:end], notes[start:end]) })
	}
	if err := g.Wait(); err != nil {
		return Diagnosis{}, err
	}
	buckets, err := m.group(ctx, task, notes)
	return Diagnosis{Label: task.Label.Name, Errors: len(mistakes), Buckets: buckets}, err
}

// ByDirection groups mistakes with no model: by what the judge said and should have said.
func ByDirection(task Task, mistakes []Mistake) Diagnosis {
	notes := make([]Note, len(mistakes))
	for i, mistake := range mistakes {
		notes[i] = Note{ID: mistake.ID, Direction: mistake.Direction()}
	}
	return Diagnosis{Label: task.Label.Name, Errors: len(mistakes), Buckets: directionBuckets(notes)}
}

func directionBuckets(notes []Note) []Bucket {
	var buckets []Bucket
	for _, rows := range groupBy(notes, func(n Note) string { return n.Direction }) {
		buckets = append(buckets, Bucket{Name: rows[0].Direction, Rows: rows})
	}
	return buckets
}

func rowKey(i int) string { return fmt.Sprintf("row_%d", i+1) }

// describe fills notes with the writer's reading of one batch.
func (m Model) describe(ctx context.Context, task Task, criteria judge.Criteria, batch []Mistake, notes []Note) error {
	var fields []judge.Field
	for i, mistake := range batch {
		fields = append(fields, textField(rowKey(i), fmt.Sprintf("one sentence on what the judge missed in row %d, when it %s", i+1, mistake.Direction())))
		if mistake.Reason != "" {
			fields = append(fields, choiceField(rowKey(i)+"_reason", fmt.Sprintf("whether the reviewer's reason in row %d fits the reviewer's own label", i+1), []string{reasonFits, reasonContradicts}))
		}
	}
	a, err := m.ask(ctx, question{prompt: "describe", task: task, fields: fields, room: describeRoom, material: func(room int) any {
		shown := slices.Clone(batch)
		for i := range shown {
			shown[i].Example = shown[i].clipped(room / len(shown))
		}
		return map[string]any{"Criteria": criteria, "Rows": shown}
	}})
	if err != nil && !errors.Is(err, ErrUseless) {
		return err
	}
	for i, mistake := range batch {
		notes[i] = Note{ID: mistake.ID, Direction: mistake.Direction(), Description: a.prose(rowKey(i)), Suspect: a[rowKey(i)+"_reason"] == reasonContradicts}
		// A small model may copy the judge's explanation, which would pass the error off as its
		// cause, or give one description for errors in different directions.
		gist := Gist(notes[i].Description)
		for n, other := range batch {
			if strings.Contains(Gist(other.Reasoning), gist) || other.Direction() != mistake.Direction() && Gist(a[rowKey(n)]) == gist {
				notes[i].Description = ""
			}
		}
	}
	return nil
}

// group has the writer name the causes, and put each described error under one.
func (m Model) group(ctx context.Context, task Task, notes []Note) ([]Bucket, error) {
	if !slices.ContainsFunc(notes, func(n Note) bool { return n.Description != "" }) {
		return directionBuckets(notes), nil
	}
	var fields []judge.Field
	var causes []string
	for i := range min(mostBuckets, (len(notes)+1)/2) {
		cause := fmt.Sprintf("cause_%d", i+1)
		causes = append(causes, cause)
		fields = append(fields,
			textField(cause, `a name of three to eight words for a cause, or ""`),
			textField(cause+"_pattern", "one sentence: in what kind of item the judge does what, where the reviewers do what"))
	}
	for i := range notes {
		fields = append(fields, choiceField(rowKey(i), fmt.Sprintf("the cause of error %d", i+1), append(causes[:len(causes):len(causes)], "other")))
	}
	a, err := m.ask(ctx, question{prompt: "group", task: task, fields: fields, material: func(int) any { return notes }})
	if err != nil && !errors.Is(err, ErrUseless) {
		return nil, err
	}
	var buckets []Bucket
	var rest []Note
	for i, note := range notes {
		cause := a[rowKey(i)]
		name := a.prose(cause)
		if name == "" {
			rest = append(rest, note)
			continue
		}
		at := slices.IndexFunc(buckets, func(b Bucket) bool { return b.Name == name })
		if at < 0 {
			at, buckets = len(buckets), append(buckets, Bucket{Name: name, Pattern: a.prose(cause + "_pattern")})
		}
		buckets[at].Rows = append(buckets[at].Rows, note)
	}
	buckets = append(buckets, directionBuckets(rest)...)
	slices.SortStableFunc(buckets, func(a, b Bucket) int { return len(b.Rows) - len(a.Rows) })
	return buckets, nil
}
