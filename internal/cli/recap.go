package cli

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/phrase"
)

// printRecap shows what a fit is about to do. The cost comes last, next to the question.
func printRecap(p *printer, r *ask.Recap) {
	p.heading("The plan")
	settings := make([]field, len(r.Settings))
	for i, s := range r.Settings {
		settings[i] = field{s.Name, s.Value}
	}
	p.fields(faint, settings...)

	p.heading("One row, as the judge will get it")
	printRow(p, r.Row)
	if len(r.Warnings) > 0 {
		p.blank()
		p.warnings(r.Warnings)
	}
	if r.Highest.Calls > 0 {
		p.heading("Estimated calls and cost")
		p.fields(faint, field{"Expected", forecast(r.Expected)}, field{"Longest run", forecast(r.Highest)})
		if r.Highest.Cost == nil {
			p.text(faint, "  The model's price is not known; --price MODEL=IN,OUT gives it.")
		}
	}
	p.blank()
}

// printRow shows a row whole, unless it would push the rest of the recap far off the screen.
func printRow(p *printer, row string) {
	const mostLines, mostColumns = 40, 2000
	lines := strings.Split(strings.TrimSpace(visible(row)), "\n")
	for _, line := range lines[:min(len(lines), mostLines)] {
		p.item(plain, "    ", ansi.Truncate(line, mostColumns, "… (cut here, but not for the judge)"))
	}
	if more := len(lines) - mostLines; more > 0 {
		p.text(faint, "    … and "+phrase.Count(more, "more line"))
	}
}

func forecast(s ask.Spend) string {
	text := fmt.Sprintf("%s, %s", phrase.Count(s.Calls, "call"), price(s.Cost, s.InputTokens))
	if s.Cost == nil {
		text += " of input"
	}
	return text
}
