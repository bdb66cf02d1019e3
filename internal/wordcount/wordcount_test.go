package wordcount

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/writer"
)

var schema = label.Schema{Name: "topic", Type: label.Categorical, Options: []string{`a "refund": now`, "login", "unused"}}

func rows() (examples []writer.Example, groups []string) {
	for i := range 30 {
		e := writer.Example{ID: fmt.Sprint(i), Payload: fmt.Sprintf("please help, order x%d: my password fails, says Zed at zed@example.com", i), Truth: label.Choice("login")}
		if i%3 == 0 {
			e.Payload, e.Truth = fmt.Sprintf("please help, order x%d: 我要退款", i), label.Choice(schema.Options[0])
		}
		examples, groups = append(examples, e), append(groups, e.ID)
	}
	return examples, groups
}

func TestTheJudgeFollowsTheDraftedRules(t *testing.T) {
	examples, _ := rows()
	criteria, err := Writer{}.Draft(t.Context(), writer.Task{Label: schema}, examples, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, word := range []string{"please", "x3", "zed", "example"} {
		if strings.Contains(fmt.Sprint(criteria.Counts), word) {
			t.Errorf("%q is counted: %v", word, criteria.Counts)
		}
	}
	prompt := &judge.Prompt{Definition: judge.Definition{Labels: []label.Schema{schema}, Rubric: judge.Rubric{Criteria: []judge.Criteria{criteria}}}}
	for text, want := range map[string]string{"可以退款吗": schema.Options[0], "Lost password.": "login"} {
		if pass, err := (&Judge{}).Judge(t.Context(), prompt, text, 0); err != nil || pass.Label(0) != label.Choice(want) {
			t.Errorf("%s: got %+v, %v", text, pass, err)
		}
	}
}

func TestCrossValidationNeverSeesARowsOwnLabel(t *testing.T) {
	examples, groups := rows()
	// Two rows of one group are the only ones with their word, and with their class.
	lone := writer.Example{Payload: "zebra zebra", Truth: label.Choice("unused")}
	answers := crossValidate(read(append(examples, lone, lone)), append(groups, "pair", "pair"))
	if slices.Contains(answers, lone.Truth) {
		t.Error("a class was predicted from its own rows")
	}
	for i, e := range examples {
		if answers[i] != e.Truth {
			t.Errorf("row %d: got %s", i, answers[i])
		}
	}
}
