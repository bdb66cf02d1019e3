package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
)

// style is a terminal's SGR parameters. Only the terminal's own palette is used, so the
// text suits a light or a dark background without asking which it is.
type style string

const (
	plain   style = ""
	strong  style = "1"
	faint   style = "2"
	bad     style = "1;31"
	good    style = "32"
	caution style = "33"
	accent  style = "36"
)

const (
	// longestLine keeps prose readable in a wide window.
	longestLine = 110
	// leastRoom is the narrowest column of text that is worth putting beside a name.
	leastRoom = 36
)

// printer writes text for people. It makes control characters visible in everything it is
// given, so callers need not know which text came from a row, a file or a model. It wraps
// and colours only at a terminal.
type printer struct {
	w io.Writer
	// live is set for a terminal that can move its cursor.
	live, colour bool
	// err is the first failed write.
	err error
}

func newPrinter(w io.Writer) *printer {
	live := isTerminal(w) && os.Getenv("TERM") != "dumb"
	return &printer{w: w, live: live, colour: live && os.Getenv("NO_COLOR") == ""}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(file.Fd())
}

// width is the columns to fill just now, or 0 where lines are not to be broken.
func (p *printer) width() int {
	if !isTerminal(p.w) {
		return 0
	}
	if columns, _, err := term.GetSize(p.w.(*os.File).Fd()); err == nil && columns > 0 {
		return min(columns, longestLine)
	}
	return 80
}

// visible spells out each character that could steer a terminal or reorder its text. Line breaks stay.
func visible(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(text)
	return escapeControls(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

func escapeControls(text string, escape func(rune) string) string {
	var b strings.Builder
	for _, r := range text {
		if r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(escape(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// oneLine is visible, for a place that has no room for a line break.
func oneLine(text string) string { return strings.ReplaceAll(visible(text), "\n", `\n`) }

func (p *printer) write(text string) {
	if _, err := io.WriteString(p.w, text); p.err == nil {
		p.err = err
	}
}

func (p *printer) paint(s style, text string) string {
	if !p.colour || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[m"
}

// wrap breaks visible text into lines of that width, or only at its own breaks for 0. A line
// keeps its indent, and an indented command stays whole so that it can be copied.
func wrap(text string, width int) (lines []string) {
	for line := range strings.SplitSeq(text, "\n") {
		body := strings.TrimLeft(line, " ")
		indent := line[:len(line)-len(body)]
		if width == 0 || indent != "" && strings.HasPrefix(body, "judgefit ") {
			lines = append(lines, line)
			continue
		}
		// Wrap always breaks at a hyphen, which would split a flag, so it is shown a stand-in.
		const hyphen = "\x1f\u2011"
		wrapped := ansi.Wrap(strings.ReplaceAll(body, "-", hyphen), max(width-len(indent), 12), "")
		for part := range strings.SplitSeq(wrapped, "\n") {
			lines = append(lines, indent+strings.ReplaceAll(part, hyphen, "-"))
		}
	}
	return lines
}

// blank prints an empty line.
func (p *printer) blank() { p.write("\n") }

// text prints a paragraph.
func (p *printer) text(s style, text string) {
	for _, line := range wrap(visible(text), p.width()) {
		p.write(p.paint(s, line) + "\n")
	}
}

// line prints one line that is never broken: a command, a path or a link.
func (p *printer) line(s style, text string) { p.write(p.paint(s, oneLine(text)) + "\n") }

// heading starts a section.
func (p *printer) heading(text string) {
	p.blank()
	p.text(strong, text)
}

// item prints a styled lead, and text that hangs from it.
func (p *printer) item(s style, lead, text string) {
	lead = oneLine(lead)
	indent, width := ansi.StringWidth(lead), p.width()
	if width > 0 {
		width = max(width-indent, 1)
	}
	lead = p.paint(s, lead)
	for _, line := range wrap(visible(text), width) {
		p.write(strings.TrimRight(lead+line, " ") + "\n")
		lead = strings.Repeat(" ", indent)
	}
}

// field is a name and its value.
type field struct{ name, value string }

// fields prints indented names beside their values, or above them in a narrow window.
// It leaves out those without a value.
func (p *printer) fields(s style, fields ...field) {
	column := 0
	for _, f := range fields {
		if f.value != "" {
			column = max(column, ansi.StringWidth(oneLine(f.name)))
		}
	}
	width := p.width()
	for _, f := range fields {
		switch name := oneLine(f.name); {
		case f.value == "":
		case width > 0 && width-column-4 < leastRoom:
			p.text(s, "  "+name)
			p.item(plain, "    ", f.value)
		default:
			p.item(s, "  "+name+strings.Repeat(" ", column+2-ansi.StringWidth(name)), f.value)
		}
	}
}

// table prints lines in columns or, in a narrow window, one under another.
func (p *printer) table(head []string, lines [][]string) {
	all := append([][]string{head}, lines...)
	widths, total := make([]int, len(head)), 0
	for i := range head {
		for _, line := range all {
			widths[i] = max(widths[i], ansi.StringWidth(oneLine(line[i])))
		}
		total += 2 + widths[i]
	}
	if p.width() > 0 && total > p.width() {
		p.stack(head, lines)
		return
	}
	look := faint
	for _, line := range all {
		var text string
		for i, cell := range line {
			text += "  " + oneLine(cell) + strings.Repeat(" ", widths[i]-ansi.StringWidth(oneLine(cell)))
		}
		p.line(look, strings.TrimRight(text, " "))
		look = plain
	}
}

func (p *printer) stack(head []string, lines [][]string) {
	for _, line := range lines {
		p.text(strong, line[0])
		var fields []field
		for i, cell := range line[1:] {
			fields = append(fields, field{head[i+1], cell})
		}
		p.fields(faint, fields...)
	}
}

func (p *printer) warnings(warnings []string) {
	for _, warning := range warnings {
		p.item(caution, "warning: ", warning)
	}
}

// suggest prints a command to copy, under what it is for.
func (p *printer) suggest(purpose, command string) {
	p.text(plain, purpose)
	indent := purpose[:len(purpose)-len(strings.TrimLeft(purpose, " "))]
	p.line(accent, indent+"  "+command)
}

// printf prints a plain paragraph.
func (p *printer) printf(format string, args ...any) { p.text(plain, fmt.Sprintf(format, args...)) }
