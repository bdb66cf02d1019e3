package corpus

import (
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

func TestFindPair(t *testing.T) {
	for _, c := range []struct{ columns, options, want string }{
		{"output_a,output_b", "A,B,tie", "output_a output_b A B"},
		{"reference,Reply2,Reply1", "tie,2,1", "Reply1 Reply2 1 2"},
		{"data.answer1,data.answer2", "left,right", "data.answer1 data.answer2 left right"},
		{"responseA,responseB", "model_a,model_b,tie (bothbad)", "responseA responseB model_a model_b"},
		{"left text,right text", "A is better,B is better,It's a tie", "left text right text A is better B is better"},
		{"old,new", "new,old,same", "old new old new"},
		{"output_a,output_b", "0,1,2", ""},
		{"output_a,output_b", "A slightly,A clearly,B", ""},
		{"output_a,output_b", "good,bad", ""},
		{"output_a,context_b", "A,B", ""},
		{"output_a,output_b,prompt_a,prompt_b", "A,B", ""},
	} {
		ds := &trace.Dataset{}
		for name := range strings.SplitSeq(c.columns, ",") {
			ds.Columns = append(ds.Columns, trace.Column{Name: name, Role: trace.RoleContext})
		}
		got := ""
		pair, err := findPair(ds, label.Schema{Type: label.Categorical, Options: strings.Split(c.options, ",")})
		if err == nil {
			got = strings.Join(append(pair.Columns[:], pair.Answers[:]...), " ")
		}
		if got != c.want {
			t.Errorf("%s with %s: got %q (%v), want %q", c.columns, c.options, got, err, c.want)
		}
	}
}

func TestPairsThatShareAnOutputAreRelated(t *testing.T) {
	c := &Corpus{Framing: label.Pairwise, Labels: []label.Schema{{Pair: &label.Pair{Columns: [2]string{"a", "b"}}}}}
	for _, row := range [][3]string{{"q", "x", "y"}, {"q", "y", "x"}, {"q", "z", "x"}, {"other", "x", "y"}} {
		fields := []trace.Field{{Name: "a", Text: row[1]}, {Name: "b", Text: row[2]}}
		c.Rows = append(c.Rows, Row{ID: strings.Join(row[:], " "), Content: trace.Content{Input: row[0], Fields: fields}})
	}
	c.link()
	for i, want := range []bool{true, true, true, false} {
		if related := c.Rows[i].Group == c.Rows[0].Group; related != want {
			t.Errorf("%q is related to the first row: %v", c.Rows[i].ID, related)
		}
	}
}
