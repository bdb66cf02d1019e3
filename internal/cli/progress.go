package cli

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
)

const (
	// Events can come 100,000 times a second, so they only update a status, which is drawn at this rate.
	frameTime = 100 * time.Millisecond
	// countTime is how often a long phase reports where there is no status line.
	countTime = 10 * time.Second
	eraseLine = "\r" + ansi.EraseEntireLine
)

// progress shows an app's events. At a terminal it keeps one status line below everything
// else. It changes no terminal mode, so there is nothing to restore however the process ends.
type progress struct {
	out   *printer
	quiet bool
	done  chan struct{}

	mu     sync.Mutex
	status status
	// drawn is set while the status line is on the screen.
	drawn bool
	// paused is set while a question is on the screen.
	paused bool
	// counted is when a plain line last told of the phase.
	counted time.Time
}

// status is the work under way. Without a phase, there is none to show.
type status struct {
	phase       string
	done, total int
	spent       model.Totals
	// started and first are the time and the count at the phase's first event.
	started time.Time
	first   int
}

func startProgress(out *printer, quiet bool) *progress {
	p := &progress{out: out, quiet: quiet, done: make(chan struct{})}
	go func() {
		ticker := time.NewTicker(frameTime)
		defer ticker.Stop()
		for {
			select {
			case now := <-ticker.C:
				p.draw(now)
			case <-p.done:
				return
			}
		}
	}()
	return p
}

// stop ends the display. Later events, from calls that were left in flight, are dropped.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.status, p.quiet = status{}, true
	close(p.done)
}

// pause takes the status line away, to make room for a question. Calls may still be ending meanwhile.
func (p *progress) pause() (resume func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.status.phase, p.paused = "", true
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.paused = false
	}
}

func (p *progress) erase() {
	if p.drawn {
		p.out.write(eraseLine)
		p.drawn = false
	}
}

func (p *progress) handle(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.quiet || p.paused && e.Phase != "" {
		return
	}
	if e.Spent != (model.Totals{}) {
		p.status.spent = e.Spent
	}
	if e.Phase != "" {
		p.advance(e)
		return
	}
	p.erase()
	switch {
	case e.Iteration != nil:
		printIteration(p.out, e.Iteration)
	case e.Recap != nil:
		printRecap(p.out, e.Recap)
	case e.Notice != "":
		p.out.item(caution, "note: ", e.Notice)
	}
}

func (p *progress) advance(e event.Event) {
	s := &p.status
	if e.Phase != s.phase {
		s.phase, s.started, s.first = e.Phase, time.Now(), e.Done
		p.counted = s.started
		if !p.out.live {
			p.out.line(plain, e.Phase)
		}
	}
	s.done, s.total = e.Done, e.Total
}

func (p *progress) draw(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.status.phase == "":
	case p.out.live:
		spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		frame := spinner[now.UnixMilli()/frameTime.Milliseconds()%int64(len(spinner))]
		// The last columns stay free for the ^C that a terminal echoes, which must not wrap the line.
		p.out.write(eraseLine + p.out.paint(accent, string(frame)) + " " + p.status.line(now, p.out.width()-5))
		p.drawn = true
	case now.Sub(p.counted) >= countTime:
		p.counted = now
		p.out.line(plain, "  "+strings.Join(append([]string{p.status.phase}, p.status.figures(now)...), ", "))
	}
}

// figures lists the count, the time left, the calls and the cost, as far as they are known.
func (s status) figures(now time.Time) (figures []string) {
	if s.total > 0 {
		figures = append(figures, fmt.Sprintf("%d/%d", s.done, s.total))
	}
	if made, elapsed := s.done-s.first, now.Sub(s.started); made > 0 && s.done < s.total && elapsed >= time.Second {
		left := elapsed / time.Duration(made) * time.Duration(s.total-s.done)
		figures = append(figures, max(left.Round(time.Second), time.Second).String()+" left")
	}
	if calls := s.spent.Judge + s.spent.Writer; calls > 0 {
		figures = append(figures, phrase.Count(calls, "call"), priceOf(s.spent))
	}
	return figures
}

// line fits the status into that many columns. The bar goes first, then the last figures.
func (s status) line(now time.Time, width int) string {
	const barWidth, leastPhase = 16, 12
	phase, figures := oneLine(s.phase), s.figures(now)
	room := func() int { return width - ansi.StringWidth(strings.Join(figures, " · ")) - 2 }
	if s.total > 0 && room() > ansi.StringWidth(phase)+barWidth {
		filled := min(max(barWidth*s.done/s.total, 0), barWidth)
		figures[0] = strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled) + " " + figures[0]
	}
	for len(figures) > 0 && room() < leastPhase {
		figures = figures[:len(figures)-1]
	}
	return strings.TrimSpace(ansi.Truncate(phase, max(room(), 1), "…") + "  " + strings.Join(figures, " · "))
}

// printIteration says whether a version was kept, its score, what changed, and why.
func printIteration(p *printer, it *run.Iteration) {
	look, verdict := faint, "discarded"
	switch it.Decision {
	case fit.Baseline:
		look, verdict = strong, "draft"
	case fit.Kept:
		look, verdict = good, "kept"
	case fit.NoChange:
		look, verdict = caution, "no change"
	}
	var score string
	if it.Headline != nil {
		score = "train " + phrase.Score(it.Headline)
		if it.OnUnseenRows {
			score = "unseen " + phrase.Score(it.Headline)
		}
		if it.Delta != nil && it.Decision != fit.Baseline {
			score += fmt.Sprintf(" (%+.2f)", *it.Delta)
		}
		if len(it.Labels) > 1 {
			score += " on " + it.Label
		}
	}
	parts := slices.DeleteFunc([]string{score, it.Change, it.Why}, func(part string) bool { return part == "" })
	lead, text := fmt.Sprintf("%-3s %-9s ", it.Version, verdict), strings.ReplaceAll(strings.Join(parts, " · "), "\n", " ")
	if width := p.width(); width > 0 && width < 60 {
		p.line(look, strings.TrimSpace(lead))
		lead = "    "
	}
	p.item(look, lead, text)
}
