package source

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/trace"
)

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// guarded reads 60 rows, a third of them failures, with one more column picked for the judge.
func guarded(t *testing.T, name string, cell func(i int, ok bool) string) bool {
	t.Helper()
	text := "input,output,ok," + name + "\n"
	for i := range 60 {
		text += fmt.Sprintf("q%d,a%d,%t,%s\n", i, i, i%3 != 0, cell(i, i%3 != 0))
	}
	data := readText(t, Options{Labels: []string{"ok"}, ContextColumns: []string{name}}, text)
	column := data.Columns[3]
	withheld := column.Role == trace.RoleWithheld
	shown := strings.Contains(fmt.Sprint(data.Rows), "{"+name+" ")
	equal(t, shown, !withheld)
	equal(t, column.Why != "", withheld)
	equal(t, len(data.Warnings) == 1, withheld)
	return withheld
}

func TestLeaksAreWithheld(t *testing.T) {
	for name, cell := range map[string]func(int, bool) string{
		"status":    func(i int, ok bool) string { return pick(ok != (i == 7), "shipped", "blocked") },
		"note":      func(i int, ok bool) string { return pick(ok, "", fmt.Sprint("problem ", i)) },
		"rare_note": func(i int, _ bool) string { return pick(i%9 == 0, fmt.Sprint("problem ", i), "") },
		"second":    func(i int, ok bool) string { return pick(ok != (i%7 == 0), "yes", "no") },
		"final":     func(i int, ok bool) string { return pick(ok, fmt.Sprint("a", i), fmt.Sprint("a", i, " fixed")) },
		"summary":   func(i int, ok bool) string { return fmt.Sprint(pick(ok, "Good: ", "Bad: "), i) },
		"auto":      func(i int, ok bool) string { return fmt.Sprint(pick(ok, "0.8", "0.3"), i) },
		"corrected": func(i int, _ bool) string { return fmt.Sprint("text ", i) },
	} {
		if !guarded(t, name, cell) {
			t.Errorf("%s reached the judge", name)
		}
	}
}

func TestHonestColumnsAreKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, cell := range map[string]func(int, bool) string{
		"reference": func(i int, ok bool) string { return fmt.Sprint("a", i, pick(ok, "", "0")) },
		"passages":  func(i int, _ bool) string { return pick(i%9 == 0, "", fmt.Sprint("passage ", i)) },
		"document":  func(i int, _ bool) string { return fmt.Sprint("doc ", i%30) },
		"language":  func(int, bool) string { return pick(random.IntN(2) == 0, "en", "de") },
		"premium":   func(int, bool) string { return pick(random.IntN(2) == 0, "yes", "no") },
		"history":   func(i int, _ bool) string { return pick(random.IntN(3) == 0, fmt.Sprint("turn ", i), "") },
	} {
		if guarded(t, name, cell) {
			t.Errorf("%s was withheld", name)
		}
	}
}

func TestAnOutputThatEqualsTheLabelIsNoLeak(t *testing.T) {
	text := "input,output,intent\n"
	for i := range 30 {
		text += fmt.Sprintf("q%d,%s,%[2]s\n", i, pick(i%2 == 0, "refund", "login"))
	}
	equal(t, roles(readText(t, Options{}, text)), "input:input output:output intent:label")
}

func TestALeakInTheContentFileIsWithheld(t *testing.T) {
	rated, texts := "id,ok\n", "id,input,note,context\n"
	for i := range 30 {
		rated += fmt.Sprintf("%d,%t\n", i, i%3 != 0)
		texts += fmt.Sprintf("%d,q%[1]d,%s,passage\n", i, pick(i%3 != 0, "", "wrong"))
	}
	data := readText(t, Options{Content: write(t, "texts.csv", texts), ContextColumns: []string{"note"}}, rated)
	equal(t, roles(data), "id:id ok:label note:withheld context:context")
	equal(t, fmt.Sprint(data.Rows[0].Content.Fields), "[{context passage}]")
}
