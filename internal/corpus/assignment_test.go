package corpus

import (
	"fmt"
	"slices"
	"testing"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// numbered makes 100 rows with the ids 1 to 100. Row n of the original has the id id(n).
func numbered(id func(n int) int, content func(n int) trace.Content) *trace.Dataset {
	ds := dataset(boolean)
	for n := range 100 {
		row := add(ds, 1, label.Bool(n%3 == 0))
		row.ID, row.ContentID, row.Content = fmt.Sprint(id(n)), fmt.Sprint(id(n)), content(n)
	}
	return ds
}

func inOrder(n int) int  { return n + 1 }
func reversed(n int) int { return 100 - n }

// texts makes content with the named parts: "output", or context columns.
func texts(inputs int, parts ...string) func(int) trace.Content {
	return func(n int) trace.Content {
		c := trace.Content{Input: fmt.Sprint("question ", n%inputs)}
		for _, part := range parts {
			if part == "output" {
				c.Output = fmt.Sprint("answer ", n)
			} else {
				c.Fields = append(c.Fields, trace.Field{Name: part, Text: fmt.Sprint(part, n)})
			}
		}
		return c
	}
}

// heldPlaces lists where in the corpus the held-out rows stand.
func heldPlaces(c *Corpus, s Split) (places []int) {
	for i, row := range c.Rows {
		if slices.Contains(ids(s.Holdout), row.ID) {
			places = append(places, i)
		}
	}
	return places
}

func TestTheSplitSurvivesNewIDsAndOtherColumns(t *testing.T) {
	for name, c := range map[string]struct {
		before, after func(int) trace.Content
		framing       label.Framing
	}{
		"the same columns":         {texts(100, "output"), texts(100, "output"), label.Grader},
		"one more":                 {texts(100, "output"), texts(100, "output", "reference"), label.Grader},
		"one fewer":                {texts(100, "output", "a", "b"), texts(100, "output", "b"), label.Grader},
		"another in its place":     {texts(100, "output", "a"), texts(100, "output", "b"), label.Grader},
		"no output any more":       {texts(100, "output"), texts(100), label.Grader},
		"an output that is unread": {texts(100), texts(100, "output"), label.Replicator},
		"one input for all":        {texts(1, "a", "b"), texts(1, "c", "b", "a"), label.Grader},
	} {
		stored := &Assignment{}
		first := build(t, numbered(inOrder, c.before), Options{Framing: c.framing})
		want := heldPlaces(first, first.Split(stored, nil))
		equal(t, name+": rows held out", len(want), 30)
		second := build(t, numbered(reversed, c.after), Options{Framing: c.framing})
		equal(t, name, heldPlaces(second, second.Split(new(roundTrip(t, *stored)), nil)), want)
	}
}

func TestOtherTextUnderTheSameIDsIsNew(t *testing.T) {
	for name, content := range map[string]func(int) trace.Content{
		"an unrelated file": func(n int) trace.Content { return trace.Content{Input: fmt.Sprint("other ", n), Output: "yes"} },
		"new answers to the same questions": func(n int) trace.Content {
			return trace.Content{Input: fmt.Sprint("question ", n), Output: fmt.Sprint("new answer ", n)}
		},
	} {
		stored, first, second := &Assignment{}, numbered(inOrder, texts(100, "output")), numbered(inOrder, content)
		for i := range first.Rows {
			first.Rows[i].Group, second.Rows[i].Group = fmt.Sprint(i/2), fmt.Sprint(i/2)
		}
		splitOf(t, first, stored)
		for _, row := range build(t, second, Options{}).Rows {
			equal(t, name+": side of row "+row.ID, stored.side(row), "")
		}
	}
}

func TestALaterTurnFollowsItsConversation(t *testing.T) {
	stored, ds := &Assignment{}, numbered(inOrder, texts(100))
	for i := range ds.Rows {
		ds.Rows[i].Group = fmt.Sprint("chat-", i)
	}
	c := build(t, ds, Options{})
	held := heldPlaces(c, c.Split(stored, nil))
	for i := range ds.Rows {
		later := Row{ID: "new", Group: fmt.Sprint("chat-", i), Content: trace.Content{Input: "and then?"}}
		equal(t, later.Group+" is held out", stored.HeldOut(later), slices.Contains(held, i))
		equal(t, later.Group+" is trained", stored.Trained(later), !slices.Contains(held, i))
	}
}

func TestAFormat1AssignmentKeepsItsSides(t *testing.T) {
	// The first format recorded every link key, the id's among them.
	stored := &Assignment{Sides: map[string]Side{}}
	var want []int
	for i, row := range build(t, numbered(inOrder, texts(100, "output", "context")), Options{}).Rows {
		side := TrainSide
		if i < 30 {
			side, want = HoldoutSide, append(want, i)
		}
		for _, key := range row.Keys {
			stored.Sides[key] = side
		}
	}
	c := build(t, numbered(reversed, texts(100, "output", "context", "reference")), Options{})
	equal(t, "holdout", heldPlaces(c, c.Split(stored, nil)), want)
}

func TestFingerprintsIgnoreIDsOrderAndColumns(t *testing.T) {
	first := build(t, numbered(inOrder, texts(100, "output")), Options{}).Rows
	second := build(t, numbered(reversed, texts(100, "output", "reference")), Options{}).Rows
	slices.Reverse(second)
	equal(t, "fingerprints", Holdout(second).Fingerprints(), Holdout(first).Fingerprints())
	equal(t, "distinct", len(slices.Compact(Holdout(first).Fingerprints())), 100)
}
