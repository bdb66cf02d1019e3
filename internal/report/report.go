// Package report says how good a fitted judge is, how sure that is and where it still
// goes wrong. Start at Verdict, whose sentences open every form of the report.
//
// The functions that return a section write each sentence once, as plain text in
// blocks. Markdown and Page only order the sections, and escape and draw the blocks.
package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
)

// section is a titled part of a report. ID is its anchor, and Short its name in the page's menu.
type section struct {
	ID, Title, Short string
	Blocks           []block
}

// sectionsOf lists the sections that have something to say of a run.
func sectionsOf(r *run.Run) []section {
	return slices.DeleteFunc([]section{
		verdictSection(r), failureSection(r), scoreSection(r), comparisonSection(r), climbSection(r),
		rowSection(r), judgeSection(r), dataSection(r), limitSection(r), evaluatorSection(r),
	}, func(s section) bool { return s.Blocks == nil })
}

// A block holds unescaped text. The page draws it with the template that has its type's
// name, and Markdown passes over those that only the page can show.
type block any

type (
	heading   string
	paragraph string
	// aside says how to read what stands above it.
	aside string
	list  []string
	code  string
	facts []fact
	// beside holds groups of blocks that share a line where there is room.
	beside [][]block
	// tabs holds one group of blocks for each label of a joint judge.
	tabs []tab
)

type fact struct{ Name, Value, Link string }

func (f *facts) add(name, value string) {
	if value != "" {
		*f = append(*f, fact{Name: name, Value: value})
	}
}

type tab struct {
	Label  string
	Blocks []block
}

type table struct {
	// Class names a table that the page lays out in a way of its own.
	Class   string
	Columns []column
	Rows    [][]cell
}

type column struct {
	Name    string
	Numeric bool
}

// columns makes a table's head. A name that starts with # is a column of numbers.
func columns(names ...string) []column {
	all := make([]column, len(names))
	for i, name := range names {
		all[i].Name, all[i].Numeric = strings.CutPrefix(name, "#")
	}
	return all
}

// cell is a text, with an optional Note in smaller type under it.
type cell struct {
	Text, Note string
	Tone       tone
}

func (t *table) add(texts ...string) {
	row := make([]cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	t.Rows = append(t.Rows, row)
}

// tone is a colour with a meaning. The text beside it always says the same.
type tone string

const (
	good    tone = "good"
	caution tone = "caution"
	bad     tone = "bad"
	quiet   tone = "quiet"
)

// perLabel gives a single label's blocks as they are, and a joint judge's in tabs.
func perLabel(c *run.Config, blocks func(fitted) []block) []block {
	labels := labelsOf(c)
	if !isJoint(c) {
		return blocks(labels[0])
	}
	all := make(tabs, len(labels))
	for i, l := range labels {
		all[i] = tab{l.Schema.Name, blocks(l)}
	}
	return []block{all}
}

func title(c *run.Config) string {
	names := each(c.Labels, func(l run.Label) string { return "“" + l.Schema.Name + "”" })
	return "A judge for " + strings.Join(names, ", ")
}

func byline(c *run.Config) string {
	return fmt.Sprintf("Fitted to %s of %s on %s, with %s.",
		phrase.Count(c.Rows.Train+c.Rows.Holdout, "labelled row"), c.Source.Name, c.Started.Format("2 January 2006"), wordsFor(c).name)
}
