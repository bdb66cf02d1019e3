package source

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/answers"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// answerRows defines a label in the file's labels file, and answers its first rows.
func answerRows(t *testing.T, path string, schema label.Schema, values ...label.Value) {
	entries := []answers.Entry{{Kind: answers.Definition, Schema: &schema}}
	for i, row := range read(t, Options{Labelling: true}, path).Rows[:len(values)] {
		entries = append(entries, answers.Entry{Kind: answers.Answer, Ref: answers.RefOf(row), Label: schema.Name, Value: values[i], Reviewer: "ana"})
	}
	must(t, answers.Append(path, entries...))
}

// answersOf lists each row's input with its values of a label.
func answersOf(rows []trace.Row, name string) string {
	var parts []string
	for _, row := range rows {
		part := row.Content.Input + ":"
		for _, r := range row.Ratings[name] {
			part += " " + r.Value.String()
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func TestAnswersFollowTheirRows(t *testing.T) {
	path := write(t, "rows.csv", "id,input,context\n1,a,x\n2,a,y\n3,b,x\n4,c,x\n")
	answerRows(t, path, label.Schema{Name: "ok", Type: label.Boolean}, label.Bool(true), label.Bool(false), label.Bool(true))
	for _, c := range []struct {
		name, text, want string
		lost             bool
	}{
		{"as it was", "id,input,context\n1,a,x\n2,a,y\n3,b,x\n4,c,x\n", "a: true, a: false, b: true, c:", false},
		{"sorted and renumbered", "id,input,context\n1,c,x\n2,b,x\n3,a,y\n4,a,x\n", "c:, b: true, a: false, a: true", false},
		{"another column, and no ids", "input,reference,context\r\nb,r,x\r\na,r,y\r\na,r,x\r\n", "b: true, a: false, a: true", false},
		{"other text under the same ids", "id,input,context\n1,a,z\n3,d,x\n", "a:, d:", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			must(t, os.WriteFile(path, []byte(c.text), 0o600))
			for _, opts := range []Options{{}, {Labels: []string{"ok"}}} {
				data := read(t, opts, path, path+answers.Suffix)
				equal(t, answersOf(data.Rows, "ok"), c.want)
				equal(t, strings.Contains(fmt.Sprint(data.Warnings), "no longer has"), c.lost)

				records, err := Stream([]string{path}, opts)
				must(t, err)
				var streamed []trace.Row
				for record, err := range records.All() {
					must(t, err)
					streamed = append(streamed, record.Row)
				}
				equal(t, answersOf(streamed, "ok"), c.want)
			}
		})
	}
}

func TestAnswersSurviveAnotherEncodingOfAnAccent(t *testing.T) {
	path := write(t, "rows.csv", "input\ncaf\u00e9\n")
	answerRows(t, path, label.Schema{Name: "ok", Type: label.Boolean}, label.Bool(true))
	must(t, os.WriteFile(path, []byte("input\ncafe\u0301\n"), 0o600))
	equal(t, ratings(read(t, Options{}, path), "ok"), "true@ana")
}

func TestAnswersSurviveAChangeInWhatTheJudgeReads(t *testing.T) {
	path := write(t, "rows.jsonl", `{"input":{"text":"hello","tone":"warm"},"said":"hi"}`)
	answerRows(t, path, label.Schema{Name: "tone", Type: label.Boolean}, label.Bool(true)) // which withholds input.tone
	equal(t, ratings(read(t, Options{OutputColumn: "said"}, path), "tone"), "true@ana")
}

func TestAnswersJoinAColumnOfTheSameName(t *testing.T) {
	path := write(t, "rows.csv", "input,Topic,stars\na,Refund,\nb,,\nc,Login,\nd,Refund,\n")
	answerRows(t, path, label.Schema{Name: "topic", Type: label.Categorical, Description: "What is it about?", Options: []string{"refund", "other"}},
		label.Choice("other"), label.Choice("refund"))
	answerRows(t, path, label.Schema{Name: "stars", Type: label.Numeric, Scale: &label.Scale{Min: 0, Max: 20, Integer: true}}, label.Number(1))
	data := read(t, Options{}, path)
	equal(t, answersOf(data.Rows, "topic"), "a: Refund other, b: Refund, c: Login, d: Refund")
	equal(t, fmt.Sprint(data.Labels[0].Options, data.Labels[0].Description), "[Login Refund other]What is it about?")
	equal(t, *data.Labels[1].Scale, label.Scale{Min: 0, Max: 20, Integer: true})
}
