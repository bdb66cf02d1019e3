package cli

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/model"
	_ "github.com/judgefit/judgefit/internal/seeded"
)

func steers(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }

func TestNoTextSteersTheTerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a \n\r\x1b["), unicode.Cc, unicode.Cf, unicode.Han)).Draw(t, "text")
		var shown, data strings.Builder
		p := newPrinter(&shown)
		p.text(plain, text)
		p.line(plain, text)
		p.fields(plain, field{text, text})
		newPrinter(&data).json(map[string]string{"text": text}, nil)
		if all := shown.String() + data.String(); strings.ContainsFunc(all, steers) {
			t.Fatalf("printed %q", all)
		}
		var back map[string]string
		if err := json.Unmarshal([]byte(data.String()), &back); err != nil || back["text"] != text {
			t.Fatalf("the JSON reads back as %q, %v", back, err)
		}
	})
}

func TestWrapKeepsFlagsAndCommandsWhole(t *testing.T) {
	got := strings.Join(wrap("then raise the --max-calls limit\n  judgefit fit labels.csv --max-calls 900", 22), "\n")
	if want := "then raise the\n--max-calls limit\n  judgefit fit labels.csv --max-calls 900"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestStatusFitsAnyWindow(t *testing.T) {
	now := time.Now()
	s := status{
		phase: "Measuring the winner on the holdout", done: 12, total: 36, started: now.Add(-10 * time.Second),
		spent: model.Totals{Judge: 600, Writer: 10, Cost: new(0.42)},
	}
	if got, want := s.line(now, 100), "Measuring the winner on the holdout  █████░░░░░░░░░░░ 12/36 · 20s left · 610 calls · $0.42"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for width := 1; width < 120; width++ {
		if line := s.line(now, width); ansi.StringWidth(line) > width {
			t.Errorf("%q does not fit %d columns", line, width)
		}
	}
}

func TestPipedProgressCountsNowAndThen(t *testing.T) {
	var out strings.Builder
	p := &progress{out: newPrinter(&out)}
	for done := range 1001 {
		p.handle(event.Event{Phase: "Scoring", Done: done, Total: 2000})
	}
	for _, after := range []time.Duration{time.Second, countTime, countTime + time.Second} {
		p.draw(p.status.started.Add(after))
	}
	if want := "Scoring\n  Scoring, 1000/2000, 10s left\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func BenchmarkProgressEvent(b *testing.B) {
	p := startProgress(&printer{w: io.Discard, live: true}, false)
	defer p.stop()
	for done := 0; b.Loop(); done++ {
		p.handle(event.Event{Phase: "Scoring", Done: done, Total: 1 << 26, Spent: model.Totals{Judge: done}})
	}
}
