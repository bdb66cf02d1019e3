package compare

import "github.com/judgefit/judgefit/internal/ask"

func labelQuestion(names []string) ask.Question {
	q := ask.Question{Flag: "label", Title: "Which label should the judges be compared on?", Proposal: names[:1], Why: "A comparison is of one label."}
	for _, name := range names {
		q.Choices = append(q.Choices, ask.Choice{Value: name})
	}
	return q
}
