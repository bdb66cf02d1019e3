package writer

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/judgefit/judgefit/internal/judge"
)

const (
	// mostDescribed bounds the writer's bill on large sets. A cause that does not show
	// among this many errors is not the next one to mend.
	mostDescribed = 32
	describeRoom  = 96_000
)

type diagnosisReply struct {
	Errors []struct {
		Row         int
		Description line
		Suspect     bool `json:"label_looks_wrong"`
	}
	Causes []struct {
		Name, Pattern line
		Rows          []json.Number
	}
}

func (r *diagnosisReply) check() error {
	if r.Errors == nil {
		return errors.New("no errors are described")
	}
	return nil
}

// Diagnose implements Writer. Mistakes come worst first. The writer describes each before it
// names any cause, and those that it puts under none stay grouped by direction.
func (m Model) Diagnose(ctx context.Context, task Task, criteria judge.Criteria, mistakes []Mistake) (Diagnosis, error) {
	sample := slices.Concat(groupBy(mistakes[:min(len(mistakes), mostDescribed)], Mistake.Direction)...)
	numbers := rowNumbers(len(sample))
	notes := make([]Note, len(sample))
	for n, mistake := range sample {
		notes[n] = Note{ID: mistake.ID, Direction: mistake.Direction()}
	}
	fields := []judge.Field{
		listField("errors", "one for each row",
			judge.Field{Key: "row", Type: "integer", Description: "its number"},
			textField("description", "one sentence on what the judge missed"),
			judge.Field{Key: "label_looks_wrong", Type: "boolean", Description: "whether the reviewers' answer looks like a slip"}),
		listField("causes", "up to five",
			textField("name", "three to eight words"),
			textField("pattern", "one sentence: in what kind of item the judge does what, where the reviewers do what"),
			judge.Field{Key: "rows", Type: "array", Description: "the numbers of its rows", Enum: numbers}),
	}
	var r diagnosisReply
	err := m.ask(ctx, question{prompt: "diagnose", task: task, fields: fields, tokens: 1000 + 120*len(sample), room: describeRoom, material: func(room int) any {
		return map[string]any{"Criteria": criteria, "Rows": clipMistakes(sample, room/len(sample))}
	}}, &r)
	if err != nil && !errors.Is(err, ErrUseless) {
		return Diagnosis{}, err
	}
	for _, e := range r.Errors {
		if n := e.Row - 1; n >= 0 && n < len(notes) {
			notes[n].Description = string(e.Description)
			notes[n].Suspect = e.Suspect
		}
	}
	return Diagnosis{Label: task.Label.Name, Errors: len(mistakes), Buckets: r.buckets(notes, numbers)}, nil
}

// buckets puts each note under the first cause that claims its number.
func (r *diagnosisReply) buckets(notes []Note, numbers []string) []Bucket {
	var buckets []Bucket
	placed := map[string]bool{}
	for _, cause := range r.Causes {
		bucket := Bucket{Name: string(cause.Name), Pattern: string(cause.Pattern)}
		for n, note := range notes {
			if bucket.Name != "" && !placed[note.ID] && slices.Contains(cause.Rows, json.Number(numbers[n])) {
				placed[note.ID] = true
				bucket.Rows = append(bucket.Rows, note)
			}
		}
		if bucket.Rows != nil {
			buckets = append(buckets, bucket)
		}
	}
	rest := slices.DeleteFunc(notes, func(note Note) bool { return placed[note.ID] })
	buckets = append(buckets, directionBuckets(rest)...)
	slices.SortStableFunc(buckets, func(a, b Bucket) int { return len(b.Rows) - len(a.Rows) })
	return buckets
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
