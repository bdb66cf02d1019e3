package mcpserver

import "github.com/judgefit/judgefit/internal/ask"

// question is an ask.Question in the tool's own terms.
type question struct {
	Argument string `json:"argument"`
	Question string `json:"question"`
	// Proposal is a value for Argument. Where that is a list, it joins the items of other answers.
	Proposal any      `json:"proposal,omitempty"`
	Why      string   `json:"why,omitempty"`
	Choices  []choice `json:"choices,omitempty"`
}

// choice is one answer. It names an argument only where each choice has its own.
type choice struct {
	Argument string `json:"argument,omitempty"`
	Value    any    `json:"value"`
	About    string `json:"about,omitempty"`
}

func (c *call) questions(all []ask.Question) []question {
	var questions []question
	for _, q := range all {
		asked := question{Question: c.reword(q.Title), Why: c.reword(q.Why)}
		asked.Argument, asked.Proposal = c.answer(q, q.Proposal...)
		if asked.Argument == argumentOf(costFlag) {
			asked.Proposal = nil // consent is not ours to propose
		}
		for _, option := range q.Choices {
			argument, value := c.answer(q, option.Value)
			if q.Flag != "" {
				argument = ""
			}
			asked.Choices = append(asked.Choices, choice{argument, value, option.About})
		}
		questions = append(questions, asked)
	}
	return questions
}

// answer returns the argument, and the value of its type, that answer q in this way.
func (c *call) answer(q ask.Question, values ...string) (argument string, value any) {
	if len(values) == 0 {
		return argumentOf(q.Flag), nil
	}
	name := q.Flag
	if name == "" {
		name = values[0]
	}
	f := c.lookup(name)
	switch {
	case f == nil:
		return argumentOf(name), values
	case f.Value.Type() == "bool":
		return argumentOf(f.Name), true
	case f.Value.Type() != "stringArray":
		return argumentOf(f.Name), q.Prefix + values[0]
	}
	items := make([]string, len(values))
	for i, v := range values {
		items[i] = q.Prefix + v
	}
	return argumentOf(f.Name), items
}
