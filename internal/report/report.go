// Package report says how good a fitted judge is, how sure that is and where it still
// goes wrong. Start at Verdict, whose sentences open every form of the report.
package report

import (
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/judgefit/judgefit/internal/run"
)

type tone string

const (
	good    tone = "good"
	caution tone = "caution"
	bad     tone = "bad"
)

// Markdown writes the report that quotes no row.
func Markdown(w io.Writer, r *run.Run) error {
	_, err := fmt.Fprintf(w, "# Verdict\n\n    %s\n", strings.Join(append(Verdict(r.Config), FailureModes(r.Config)...), "\n    "))
	return err
}

// Page writes the report as one HTML file that loads nothing.
func Page(w io.Writer, r *run.Run) error {
	_, err := fmt.Fprintf(w, "<!doctype html><meta charset=utf-8><title>judgefit</title><pre>%s</pre>\n", html.EscapeString(strings.Join(append(Verdict(r.Config), FailureModes(r.Config)...), "\n")))
	return err
}
