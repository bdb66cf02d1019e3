package exports

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

// faultyRows would each pass, but for their fault. Their numbers are past those of the fit.
var faultyRows = map[int]struct {
	fault modeltest.Fault
	// once is set for a fault that a second request gets past. Any other must end in this error.
	once  bool
	error string
}{
	101: {fault: modeltest.RateLimit, once: true},
	104: {fault: modeltest.Reset, once: true},
	107: {fault: modeltest.Refusal, error: "refused, cut off or unreadable"},
	110: {fault: modeltest.CutOff, error: "refused, cut off or unreadable"},
	113: {fault: modeltest.Revoked, error: "HTTP 401; check"}, // the fake quotes the key in its reply
	116: {fault: modeltest.ServerError, error: "HTTP 5"},
}

func newFaults() func(int, model.Request) modeltest.Fault {
	var spoilt sync.Map
	return func(_ int, req model.Request) modeltest.Fault {
		n := rowOf(req)
		if _, again := spoilt.LoadAndDelete(n); again {
			return ""
		} else if faultyRows[n].once {
			spoilt.Store(n, true)
		}
		return faultyRows[n].fault
	}
}

// checkFaults demands that an outage, a refusal or a missing variable is never a verdict.
func checkFaults(t *testing.T, target target, program, dir string) {
	incomplete := variables(119)
	delete(incomplete, "context")
	rows, want := []map[string]any{incomplete}, map[any]string{incomplete["id"]: "context"}
	for n, row := range faultyRows {
		rows, want[variables(n)["id"]] = append(rows, variables(n)), row.error
	}
	verdicts := target.judge(t, program, dir, rows)
	for _, row := range rows {
		got, cause := verdicts[row["id"].(string)], want[row["id"]]
		switch {
		case got.Pass != (cause == ""):
			t.Errorf("%s: pass is %v with the cause %q", row["id"], got.Pass, cause)
		case !strings.Contains(got.Error, cause):
			t.Errorf("%s: the error is %q, want %q", row["id"], got.Error, cause)
		case cause != "" && len(got.Labels) > 0:
			t.Errorf("%s: a failed call has the labels %v", row["id"], got.Labels)
		}
	}
	t.Logf("checked %d rows with a fault", len(rows))
	if target.format == "promptfoo" {
		checkOwnConfiguration(t, program, dir)
	}
}

// checkOwnConfiguration judges a provider's answer, under the user's names, and with the assertion negated.
func checkOwnConfiguration(t *testing.T, program, dir string) {
	test := func(id, kind string, n int) any {
		return map[string]any{
			"vars":   map[string]any{"id": id, "question": "the answer names the ticket", "context": "none", "n": n},
			"assert": []any{map[string]any{"type": kind, "value": "file://judge.mjs", "config": map[string]any{"vars": map[string]string{"input": "question"}}}},
		}
	}
	save(t, filepath.Join(dir, "own.json"), map[string]any{
		"prompts": []string{"About ticket-{{n}} and so on"}, "providers": []string{"echo"},
		"tests": []any{
			test("passing", "javascript", 1), test("failing", "javascript", 3),
			test("negated", "not-javascript", 3), test("negated, with no verdict", "not-javascript", unreadableRow),
		},
	})
	got := evalPromptfoo(t, program, dir, "own.json")
	switch {
	case len(got) != 4:
		t.Errorf("got %d verdicts, want 4", len(got))
	case !got["passing"].Pass:
		t.Error("the passing row fails")
	case got["failing"].Pass:
		t.Error("the failing row passes")
	case !got["negated"].Pass:
		t.Error("the negated assertion fails")
	case got["negated, with no verdict"].Pass:
		t.Error("the negated assertion passes with no verdict")
	}
}
