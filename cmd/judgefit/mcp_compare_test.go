package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/model/modeltest"
)

func TestAnAgentComparesOnlyOnceTheCostIsAgreed(t *testing.T) {
	t.Parallel()
	a := startAgent(t, modeltest.Options{})
	if err := os.WriteFile(filepath.Join(a.dir, "p.txt"), []byte("Answer PASS or FAIL. {{input}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	args := toolArgs{"source": []string{"rows.csv"}, "label": []string{"ok"}, "prompt": []string{"p.txt"}, "model": []string{agentModel}}
	if asked := a.call("compare", args, "needs_answers").asked(); !slices.Equal(asked, []string{"confirm_cost"}) {
		t.Errorf("it asks for %v, want confirm_cost", asked)
	}
	if n := len(a.model.Requests()); n > 0 {
		t.Errorf("%d calls were made with no yes", n)
	}
	args["confirm_cost"] = true
	if reply := a.call("compare", args, "compared"); !strings.Contains(reply.text, `"score":0.8`) {
		t.Errorf("the prompt's score of 0.8 is not in %s", reply.text)
	}
}
