package corpus

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/label"
	_ "github.com/judgefit/judgefit/internal/seeded"
	"github.com/judgefit/judgefit/internal/trace"
)

func splitOf(t *testing.T, ds *trace.Dataset, stored *Assignment) Split {
	return build(t, ds, Options{}).Split(stored, nil)
}

func TestSplitThreshold(t *testing.T) {
	ds := dataset(boolean)
	add(ds, 30, yes)
	add(ds, 10, no)
	s := splitOf(t, ds, nil)
	equal(t, "mode of 40 rows", s.Mode, AllRows)
	equal(t, "train and holdout of 40 rows", []int{len(s.Train), len(s.Holdout)}, []int{40, 0})
	add(ds, 1, yes)
	s = splitOf(t, ds, nil)
	equal(t, "mode", s.Mode, TrainHoldout)
	equal(t, "holdout", classCounts(s.Holdout, 0), map[string]int{"true": 9, "false": 3})
}

func TestRareClassesStayInTrain(t *testing.T) {
	ds := dataset(topic)
	add(ds, 50, refund)
	add(ds, 5, other)
	if s := splitOf(t, ds, nil); s.Mode != AllRows || !strings.Contains(s.Why, "under two classes") {
		t.Errorf("%s because %s", s.Mode, s.Why)
	}
	add(ds, 6, login)
	s := splitOf(t, ds, nil)
	equal(t, "holdout", classCounts(s.Holdout, 0), map[string]int{"Refund": 15, "Login": 2})
	equal(t, "not measured", s.NotMeasured, map[string][]string{"topic": {"Other"}})
}

func TestPartialCreditSplitsPerOption(t *testing.T) {
	ds := dataset(tags)
	add(ds, 40, label.Set("a"))
	add(ds, 5, label.Set("b"))
	add(ds, 5, label.Set("a", "b"))
	add(ds, 2, label.Set("a", "c"))
	equal(t, "by combination", splitOf(t, ds, nil).Mode, AllRows)
	s := build(t, ds, Options{}).Split(nil, []bool{true})
	counts := classCounts(s.Holdout, 0)
	equal(t, "held out with b", counts["b"]+counts["a + b"], 3)
	equal(t, "not measured", s.NotMeasured, map[string][]string{"tags": {"c"}})
}

func TestNumbersSplitByQuantile(t *testing.T) {
	ds := dataset(stars)
	for i := range 100 {
		add(ds, 1, label.Number(float64(i)))
	}
	fifths := make([]int, 5)
	for _, row := range splitOf(t, ds, nil).Holdout {
		fifths[int(row.Truth[0].Value.Float())/20]++
	}
	equal(t, "holdout by fifth", fifths, []int{6, 6, 6, 6, 6})

	ds = dataset(stars)
	add(ds, 10, label.Number(1))
	add(ds, 80, label.Number(4))
	add(ds, 10, label.Number(5))
	equal(t, "holdout with ties", classCounts(splitOf(t, ds, nil).Holdout, 0), map[string]int{"1": 3, "4": 24, "5": 3})
}

func TestJointSplitFollowsTheRarestClass(t *testing.T) {
	ds := dataset(boolean, topic)
	for i := range 100 {
		class := refund
		if i < 10 {
			class = login
		}
		add(ds, 1, label.Bool(i%2 == 0)).Ratings["topic"] = []label.Rating{{Value: class}}
	}
	s := build(t, ds, Options{Labels: []string{"ok", "topic"}}).Split(nil, nil)
	equal(t, "ok", classCounts(s.Holdout, 0), map[string]int{"true": 15, "false": 15})
	equal(t, "topic", classCounts(s.Holdout, 1), map[string]int{"Login": 3, "Refund": 27})
}

func TestLaterLabelsTopUpTheHoldout(t *testing.T) {
	ds, stored := dataset(boolean), &Assignment{}
	add(ds, 20, yes)
	add(ds, 10, no)
	splitOf(t, ds, stored)
	add(ds, 20, yes)
	add(ds, 10, no)
	s := splitOf(t, ds, stored)
	equal(t, "holdout", classCounts(s.Holdout, 0), map[string]int{"true": 12, "false": 6})

	// A new row that ties a held-out row to a trained one takes it into train.
	held := s.Holdout[0]
	bridge := add(ds, 1, yes)
	bridge.Content, bridge.Group = held.Content, "chat"
	ds.Rows[0].Group = "chat"
	s = splitOf(t, ds, stored)
	if slices.Contains(ids(s.Holdout), held.ID) || !stored.Trained(held) {
		t.Errorf("%s is still held out", held.ID)
	}
	if data, _ := json.Marshal(stored); strings.Contains(string(data), "row-") || strings.Contains(string(data), "chat") {
		t.Errorf("the assignment quotes its rows: %s", data)
	}
}

func TestRelatedRows(t *testing.T) {
	traced := func(traceID, spanID, text string) trace.Content {
		span := trace.Span{ID: spanID, Name: "turn", StartNS: int64(len(spanID)), Input: map[string]any{"value": text}}
		return trace.Content{Traces: []trace.Trace{{ID: traceID, Spans: []trace.Span{span}}}}
	}
	answers := [2]trace.Content{{Input: "q", Output: "one"}, {Input: "q", Output: "two"}}
	for name, c := range map[string]struct {
		contents [2]trace.Content
		framing  label.Framing
		related  bool
	}{
		"case and spacing":          {[2]trace.Content{{Input: "Hello  there"}, {Input: "hello there\n"}}, label.Grader, true},
		"a copied trace":            {[2]trace.Content{traced("t1", "1", "hi"), traced("t2", "22", "hi")}, label.Grader, true},
		"one trace":                 {[2]trace.Content{traced("t1", "1", "hi"), traced("t1", "2", "bye")}, label.Grader, true},
		"two traces":                {[2]trace.Content{traced("", "1", "hi"), traced("", "1", "bye")}, label.Grader, false},
		"one session":               {[2]trace.Content{{SessionID: "s", Input: "a"}, {SessionID: "s", Input: "b"}}, label.Grader, true},
		"no content":                {[2]trace.Content{}, label.Grader, false},
		"two answers, graded":       {answers, label.Grader, false},
		"two answers, neither seen": {answers, label.Replicator, true},
	} {
		ds := dataset(boolean)
		for _, content := range c.contents {
			add(ds, 1, yes).Content = content
		}
		rows := build(t, ds, Options{Framing: c.framing}).Rows
		equal(t, name, rows[0].Group == rows[1].Group, c.related)
	}
}

// A stored assignment from an earlier release must still be recognised.
func TestKeysAreStable(t *testing.T) {
	row := Row{ID: "1", Group: "g", Content: trace.Content{Input: "Hi", Traces: []trace.Trace{{ID: "t", Spans: []trace.Span{
		{Name: "turn", Kind: "llm", Input: map[string]any{"value": "hi"}},
	}}}}}
	equal(t, "keys", row.linkKeys(""), []string{"b7fe48acf1769095342d", "52f3688e3d56885de92d", "711c35d3090b09caab18", "32b97f661cd074ae09db"})
}

// drawRows draws rows for two labels, some of which share a group, a content id or their text.
func drawRows(t *rapid.T, prefix string) []trace.Row {
	sometimes := func(kind string) string {
		if n := rapid.IntRange(0, 1<<20).Draw(t, kind) * 7919 % 1009; n%10 == 1 {
			return fmt.Sprint(kind, n%30)
		}
		return ""
	}
	rows := make([]trace.Row, rapid.SampledFrom([]int{70, 45, 120, 10}).Draw(t, "rows"))
	for i := range rows {
		id := fmt.Sprint(prefix, i)
		rows[i] = trace.Row{
			ID: id, Group: sometimes("group"), ContentID: sometimes("id-from-a-tracing-system-"), Content: trace.Content{Input: id},
			Suggested: sometimes("suggested") != "",
			Ratings: map[string][]label.Rating{
				"ok":    {{Value: label.Bool(rapid.Bool().Draw(t, "ok"))}},
				"topic": {{Value: rapid.SampledFrom([]label.Value{refund, refund, login, login, {}, other}).Draw(t, "topic")}},
			},
		}
		if text := sometimes("text"); text != "" {
			rows[i].Content.Input = text
		}
	}
	return rows
}

func related(a, b trace.Row) bool {
	return a.Content.Input == b.Content.Input || a.Group != "" && a.Group == b.Group || a.ContentID != "" && a.ContentID == b.ContentID
}

func TestSplitProperties(t *testing.T) {
	var splits, rounds int
	rapid.Check(t, func(t *rapid.T) {
		ds, stored := dataset(boolean, topic), Assignment{}
		var trained []trace.Row
		for round := range 3 {
			if len(ds.Rows) > 0 { // some rows leave, and one comes back under a new id
				ds.Rows = ds.Rows[rapid.IntRange(0, 9).Draw(t, "gone"):]
				again := rapid.SampledFrom(trained).Draw(t, "again")
				again.ID, again.Group, again.ContentID, again.Suggested = fmt.Sprint("again", round), "", "", false
				ds.Rows = append(ds.Rows, again)
			}
			ds.Rows = append(ds.Rows, drawRows(t, fmt.Sprint("r", round, "-"))...)
			opts := Options{Labels: rapid.SampledFrom([][]string{{"ok"}, {"topic"}, {"ok", "topic"}}).Draw(t, "labels")}
			source := map[string]trace.Row{}
			for _, row := range ds.Rows {
				source[row.ID] = row
			}

			shuffled, copied := *ds, roundTrip(t, stored)
			shuffled.Rows = rapid.Permutation(ds.Rows).Draw(t, "order")
			c := build(t, ds, opts)
			if len(c.Rows) == 0 {
				t.Skip("no usable row")
			}
			s := c.Split(&stored, nil)
			if !slices.Equal(ids(build(t, &shuffled, opts).Split(&copied, nil).Holdout), ids(s.Holdout)) {
				t.Fatal("the order of rows changes the split")
			}
			if !slices.Equal(ids(c.Split(&stored, nil).Holdout), ids(s.Holdout)) {
				t.Fatal("splitting again changes the split")
			}
			if all := slices.Concat(s.Train, Train(s.Holdout)); len(all) != len(c.Rows) || !slices.Equal(ids(all), ids(c.Rows)) {
				t.Fatal("a row is on no side, or on both")
			}
			for _, row := range s.Train {
				trained = append(trained, source[row.ID])
				if !stored.Trained(row) {
					t.Fatalf("%s is not recorded as trained", row.ID)
				}
			}
			for _, row := range s.Holdout {
				if row.Suggested || stored.Trained(row) || slices.ContainsFunc(trained, func(old trace.Row) bool { return related(old, source[row.ID]) }) {
					t.Fatalf("%s is held out, but was suggested or is tied to train", row.ID)
				}
				for i, truth := range row.Truth {
					if _, rare := c.Balances[i].ClassesBelowFloor[truth.Value.String()]; rare {
						t.Fatalf("%s of the rare class %s is held out", row.ID, truth.Value)
					}
				}
			}
			if (s.Mode == AllRows) != (len(s.Holdout) == 0) {
				t.Fatalf("%s with %d held out", s.Mode, len(s.Holdout))
			}
			rounds++
			if s.Mode == TrainHoldout {
				splits++
			}
		}
	})
	if 2*splits < rounds {
		t.Errorf("only %d of %d rounds had a holdout to test", splits, rounds)
	}
}
