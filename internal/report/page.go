package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"reflect"
	"strings"
	"sync"

	"github.com/judgefit/judgefit/internal/run"
)

var (
	//go:embed page/page.html
	pageHTML string
	// Theme is the colours and fonts, which the labelling page shares.
	//go:embed page/theme.css
	Theme string
	//go:embed page/page.css
	layoutCSS string
	pageCSS   = Theme + layoutCSS
	//go:embed page/page.js
	pageJS string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"kind": func(b block) string { return reflect.Indirect(reflect.ValueOf(b)).Type().Name() },
		"at":   func(v float64) string { return fmt.Sprintf("%.1f", v) },
	}).Parse(pageHTML))
})

// Page writes the report of a finished run as one HTML file, with the rows where the
// run has them. The file loads nothing, and its policy lets nothing else run in it.
func Page(w io.Writer, r *run.Run) error {
	page, err := renderPage(pageText{
		Title: title(r.Config), Byline: byline(r.Config), Sections: sectionsOf(r), Script: template.JS(pageJS),
		Footer: "Run " + r.ID + ". This page can quote rows and reviewers; report.md does not.",
	})
	if err != nil {
		return err
	}
	// Every part goes through visible, so that no text can miss it. The rows are most of
	// the file, and are written one at a time.
	head, tail, hasRows := strings.Cut(page, rowsMark)
	out := bufio.NewWriter(w)
	write := func(text string) { _, _ = out.WriteString(visible(text)) } // Flush reports the error
	write(head)
	if hasRows {
		write("[")
		for i, row := range browserRows(r) {
			data, err := json.Marshal(row) // escapes <, so that no row can end the script element
			if err != nil {
				return err
			}
			write(strings.Repeat(",", min(i, 1)) + string(data))
		}
		write("]" + tail)
	}
	return out.Flush()
}

// pageText is what differs between pages. One with no Script has no rows either.
type pageText struct {
	Title, Byline, Footer string
	Sections              []section
	Script                template.JS
}

func renderPage(p pageText) (string, error) {
	var page strings.Builder
	err := pageTemplate().Execute(&page, map[string]any{
		"Title": p.Title, "Byline": p.Byline, "Sections": p.Sections, "Footer": p.Footer,
		"Policy": fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; form-action 'none'", digest(pageCSS), digest(pageJS)),
		"Style":  template.CSS(pageCSS), "Script": p.Script, "Rows": template.JS(rowsMark),
	})
	return page.String(), err
}

// rowsMark holds the rows' place. No user's text can spell it, since the template escapes <.
const rowsMark = "<rows>"

// digest names an inline style or script, as Page writes it, in a content security policy.
func digest(source string) string {
	sum := sha256.Sum256([]byte(visible(source)))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
