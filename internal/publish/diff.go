package publish

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/judgefit/judgefit/internal/datadog"
)

// Diff shows, for people, how the settings and the messages of two evaluators differ. It is empty when they do not.
func Diff(old, next datadog.Evaluator) string {
	lines := string(diff.Diff("", describe(old), "", describe(next)))
	_, hunks, differ := strings.Cut(lines, "\n@@")
	if !differ {
		return ""
	}
	return fmt.Sprintf("What changes from %s in Datadog (-) to the new evaluator (+):\n@@%s", old.Name(), strings.TrimRight(hunks, "\n"))
}

func describe(e datadog.Evaluator) (text []byte) {
	settings := behaviour(e)
	for _, path := range slices.Sorted(maps.Keys(settings)) {
		if path != promptPath && settings[path] != nil {
			text = fmt.Appendf(text, "%s: %v\n", path[strings.LastIndex(path, ".")+1:], settings[path])
		}
	}
	text = fmt.Appendf(text, "reply: %s\n", strings.Join(slices.Sorted(slices.Values(propertyOrder(e))), ", "))
	for _, m := range e.Prompt() {
		text = fmt.Appendf(text, "\n[%s message]\n%s\n", m.Role, m.Content)
	}
	return text
}
