package answers

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	_ "github.com/judgefit/judgefit/internal/seeded"
	"github.com/judgefit/judgefit/internal/trace"
)

func answer(reason string) Entry {
	return Entry{Kind: Answer, Ref: Ref{Fingerprint: trace.Fingerprint{Key: "k"}}, Label: "ok", Value: label.Bool(true), Reason: reason, Reviewer: "ana"}
}

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func TestAWriteThatIsCutShortLosesNoOtherAnswer(t *testing.T) {
	source := filepath.Join(t.TempDir(), "rows.csv")
	rapid.Check(t, func(t *rapid.T) {
		must(t, os.WriteFile(source+Suffix, nil, 0o600))
		reason := rapid.String().Draw(t, "reason")
		must(t, Append(source, answer(reason), answer(reason)))
		data, err := os.ReadFile(source + Suffix)
		must(t, err)
		must(t, os.Truncate(source+Suffix, int64(rapid.IntRange(len(data)/2, len(data)-2).Draw(t, "length"))))
		must(t, Append(source, answer("after")))

		entries, err := Read([]string{source})
		must(t, err)
		if len(entries) != 2 {
			t.Fatalf("read %d entries, want 2", len(entries))
		}
		if entries[0].Reason != reason || entries[1].Reason != "after" {
			t.Fatalf("the reasons are %q and %q", entries[0].Reason, entries[1].Reason)
		}
	})
}

func TestSeveralWritersLoseNothing(t *testing.T) {
	source := filepath.Join(t.TempDir(), "rows.csv")
	var writers sync.WaitGroup
	for n := range 20 {
		writers.Go(func() {
			if err := Append(source, answer(strings.Repeat(fmt.Sprint(n), 3000))); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	entries, err := Read([]string{source})
	must(t, err)
	if len(entries) != 20 {
		t.Errorf("read %d of 20 entries", len(entries))
	}
}

func TestAFileThatWasEditedByHand(t *testing.T) {
	const line = `{"kind":"answer","row":"k","label":"ok","value":true}`
	for text, want := range map[string]string{
		"\ufeff" + line + "\r\n\r\n" + line:            "",
		line + "\n<<<<<<< HEAD\n":                      "line 2: invalid character",
		line + line:                                    "line 1: it holds more than one entry",
		"\xff\xfe{\x00}\x00":                           "line 1: it looks like UTF-16",
		`{"id":"1","ok":true}`:                         `"" is not a kind of entry`,
		`{"kind":"answer","label":"ok"}`:               "it names no row",
		`{"kind":"label","schema":{"name":"ok"}}`:      "not a type of label",
		line + "\n" + strings.Repeat(" ", maxLine+100): "line 2",
	} {
		source := filepath.Join(t.TempDir(), "rows.csv")
		must(t, os.WriteFile(source+Suffix, []byte(text), 0o600))
		entries, err := Read([]string{source})
		_, hint := problem.Of(err)
		switch {
		case want == "" && len(entries) != 2:
			t.Errorf("%.80q gives %d entries and %v", text, len(entries), err)
		case want != "" && !strings.Contains(fmt.Sprint(err), want):
			t.Errorf("%.80q gives %v, want %q", text, err, want)
		case want != "" && hint == "":
			t.Errorf("%.80q gives no hint", text)
		}
	}
}
