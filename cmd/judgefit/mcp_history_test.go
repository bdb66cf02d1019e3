package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/edit"
	"github.com/judgefit/judgefit/internal/history"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

func TestAnAgentsEditBecomesCurrentOnlyThroughUse(t *testing.T) {
	t.Parallel()
	a := startAgent(t, modeltest.Options{})
	call := func(tool string, args toolArgs, status string) (reply struct {
		Edit    edit.Result
		History []history.Judge
	}) {
		t.Helper()
		must(t, json.Unmarshal([]byte(a.call(tool, args, status).text), &reply))
		return reply
	}
	call("fit", toolArgs{
		"source": []string{"rows.csv"}, "label": []string{"ok"}, "framing": "grader", "metric": []string{"accuracy"}, "model": agentModel, "confirm_cost": true,
	}, "fitted")

	rubric := strings.Replace(call("edit", toolArgs{}, "printed").Edit.Rubric, "Rules:", "Rules:\n- Be fair.", 1)
	if asked := a.call("edit", toolArgs{"rubric": rubric}, "needs_answers").asked(); !slices.Equal(asked, []string{"confirm_cost"}) {
		t.Errorf("it asks for %v, want confirm_cost", asked)
	}
	id := call("edit", toolArgs{"rubric": rubric, "confirm_cost": true}, "proposed").Edit.Run
	if edited := call("history", toolArgs{}, "listed").History[1]; edited.ID != id || edited.Current {
		t.Errorf("want %s listed and not current, got %s, current: %t", id, edited.ID, edited.Current)
	}
	if !call("use", toolArgs{"id": id}, "made_current").History[0].Current {
		t.Error("use did not make it current")
	}
}
