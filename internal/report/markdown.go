package report

import (
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/run"
)

// Markdown writes the report of a finished run that is safe to commit: it quotes no
// row, reviewer, reasoning or error description.
func Markdown(w io.Writer, r *run.Run) error {
	r = &run.Run{Config: r.Config} // what it is not given, it cannot leak
	var m markdown
	m.put("# %s", escape(title(r.Config)))
	m.put("%s", escape(byline(r.Config)))
	for _, s := range sectionsOf(r) {
		if s.ID != "rows" {
			m.put("## %s", s.Title)
			m.blocks(s.Blocks, 3)
		}
	}
	_, err := io.WriteString(w, strings.Join(m, "\n\n")+"\n")
	return err
}

// markdown is a document's paragraphs.
type markdown []string

func (m *markdown) put(format string, args ...any) {
	if text := strings.TrimRight(fmt.Sprintf(format, args...), "\n"); text != "" {
		*m = append(*m, text)
	}
}

// blocks writes headings at the given level, and passes over what only the page can show.
func (m *markdown) blocks(blocks []block, level int) {
	for _, b := range blocks {
		switch b := b.(type) {
		case heading:
			m.put("%s %s", strings.Repeat("#", level), escape(string(b)))
		case banner:
			m.put("**%s**", escape(b.Text))
		case decision:
			m.put("**Next:** %s", escape(b.Text))
		case paragraph:
			m.put("%s", escape(string(b)))
		case aside:
			m.put("%s", escape(string(b)))
		case list:
			m.put("%s", bullets(b, escape))
		case facts:
			m.put("%s", bullets(b, fact.markdown))
		case failures:
			m.put("%s", bullets(b, failure.markdown))
		case code:
			m.put("%s", fenced(string(b)))
		case table:
			m.put("%s", b.markdown())
		case *matrix:
			m.put("%s", b.table().markdown())
		case chart:
			m.blocks([]block{b.Instead}, level)
		case beside:
			for _, group := range b {
				m.blocks(group, level)
			}
		case tabs:
			m.tabs(b, level)
		}
	}
}

func (m *markdown) tabs(all tabs, level int) {
	for _, t := range all {
		var body markdown
		body.blocks(t.Blocks, level+1)
		if len(body) > 0 {
			m.blocks([]block{heading(t.Label)}, level)
			*m = append(*m, body...)
		}
	}
}

func (f fact) markdown() string {
	value := escape(f.Value)
	if u, err := url.Parse(f.Link); err == nil && u.Scheme == "https" && !strings.ContainsAny(u.String(), "<> ") {
		value = "<" + u.String() + ">"
	}
	return "**" + f.Name + ":** " + value
}

func (f failure) markdown() string {
	return strings.TrimSpace(fmt.Sprintf("**%s** (%s). %s", escape(f.Name), f.Rows, escape(f.Pattern)))
}

func (t table) markdown() string {
	if len(t.Rows) == 0 {
		return ""
	}
	var head, rule, body strings.Builder
	for _, c := range t.Columns {
		head.WriteString("| " + escape(c.Name) + " ")
		if c.Numeric {
			rule.WriteString("|--:")
		} else {
			rule.WriteString("|---")
		}
	}
	for _, row := range t.Rows {
		for _, c := range row {
			text := c.Text
			if c.Note != "" {
				text += " (" + strings.TrimSuffix(c.Note, ".") + ")"
			}
			body.WriteString("| " + escape(text) + " ")
		}
		body.WriteString("|\n")
	}
	return head.String() + "|\n" + rule.String() + "|\n" + body.String()
}

func (m *matrix) table() table {
	t := table{Columns: columns("Reviewers said ↓, judge said →")}
	for i, row := range m.Rows {
		t.Columns = append(t.Columns, column{m.Columns[i], true})
		texts := []string{row.Name}
		if row.Key != "" {
			texts[0] = "(" + row.Key + ") " + row.Name
		}
		for _, c := range row.Cells {
			texts = append(texts, strconv.Itoa(c.Rows))
		}
		t.add(texts...)
	}
	return t
}

// fenced is a code block whose fence the text cannot close.
func fenced(text string) string {
	longest := 2
	for _, ticks := range strings.FieldsFunc(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(ticks))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "text\n" + strings.TrimRight(visible(text), "\n") + "\n" + fence
}

var (
	// markup finds what Markdown, with GitHub's tables and bare links, acts on in a line.
	markup = regexp.MustCompile(`(?i)[\pL\pN](?:_[\pL\pN])+|< |^[0-9]+[.)]( |$)|^[-+]( |-|$)|://|www\.|[\\\x60*_\[\]<>|&~#@$]`)
	// harmless is left as it is, since the file is read raw too and its names are full of underscores.
	harmless = regexp.MustCompile(`^[\pL\pN]_|^< `)
)

// escape makes text one line that Markdown shows as it is.
func escape(text string) string {
	text = line(text)
	oneDollar := strings.Count(text, "$") == 1 // it takes two to make a formula
	return markup.ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case harmless.MatchString(found), found == "$" && oneDollar:
			return found
		case found == "<":
			return "&lt;"
		}
		at := strings.IndexFunc(found, func(r rune) bool { return (r < '0' || r > '9') && r != 'w' && r != 'W' })
		return found[:at] + `\` + found[at:]
	})
}

func bullets[T any](items []T, text func(T) string) string {
	return strings.Join(each(items, func(item T) string { return "- " + text(item) }), "\n")
}
