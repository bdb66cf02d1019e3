package run

import (
	"fmt"
	"testing"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

func TestOpeningsFollowTheRowsTextAndNotTheirIDs(t *testing.T) {
	folder, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	config := &Config{Labels: []Label{{Schema: label.Schema{Name: "ok"}}}}
	for _, step := range []struct {
		name, judge, text string
		firstID, reused   int
	}{
		{"the first opening", "a", "question", 1, 0},
		{"the same judge on renumbered rows", "a", "question", 50, 0},
		{"another judge on other text under the first ids", "b", "unrelated", 1, 0},
		{"another judge on renumbered rows", "c", "question", 90, 1},
	} {
		var holdout corpus.Holdout
		for n := range 5 {
			holdout = append(holdout, corpus.Row{ID: fmt.Sprint(step.firstID + n), Content: trace.Content{Input: fmt.Sprint(step.text, n)}})
		}
		reused, err := folder.OpenHoldout(config, Opening{Judge: step.judge}, holdout)
		if err != nil {
			t.Fatal(err)
		}
		if reused != step.reused {
			t.Errorf("%s: %d earlier openings, want %d", step.name, reused, step.reused)
		}
	}
}
