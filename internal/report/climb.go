package report

import (
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
)

func climbSection(r *run.Run) section {
	c := r.Config
	kept, tried := 0, 0
	for _, it := range c.Iterations {
		if it.Number > 0 {
			tried++
		}
		if it.Decision == fit.Kept {
			kept++
		}
	}
	text := fmt.Sprintf("The fit tried %s and kept %d, so the judge is %s.", phrase.Count(tried, "edit"), kept, c.BestVersion)
	if why := c.StopReason.Explain(); why != "" {
		text += " It stopped because " + why + "."
	}
	if tried == 0 && c.StopReason == fit.StopIterations {
		text = "No edit was asked for, so the judge is " + c.BestVersion + "."
	}
	if c.StopReason == fit.StopEdited {
		text = "This judge is an edit by hand of the previous one."
	}
	s := section{"climb", "The climb", "Climb", []block{paragraph(text)}}
	if len(c.Iterations) < 2 {
		return s
	}
	note := "Each edit was tested on rows that its writer had not read. Those differ from line to line, so compare the changes and not the scores."
	if c.Labels[0].Train != nil {
		note = "These scores are on the rows that the judge was fitted on. They steered the loop, and they overstate quality."
	}
	t := table{Class: "attempts", Columns: columns("Version", "Change", "#Score", "Outcome")}
	for _, it := range c.Iterations {
		t.Rows = append(t.Rows, []cell{{Text: it.Version}, changeCell(c, it), scoreCell(it), outcomeCell(c, it)})
	}
	s.Blocks = append(s.Blocks, t, aside(note))
	if isJoint(c) {
		s.Blocks = append(s.Blocks, heading("The scores on every label"), labelTable(c))
	}
	if all := diffs(r); len(all) > 0 {
		s.Blocks = append(s.Blocks, heading("What each version changed"), all)
	}
	return s
}

func changeCell(c *run.Config, it run.Iteration) cell {
	var notes []string
	if isJoint(c) && it.Label != "" {
		notes = append(notes, "Scored on "+it.Label+".")
	}
	if it.Bucket != "" {
		notes = append(notes, phrase.Sentence("aimed at: "+it.Bucket))
	}
	if it.Change == "" {
		return cell{Text: "No usable change", Note: joined(notes...), Tone: quiet}
	}
	return cell{Text: phrase.Capital(it.Change), Note: joined(notes...)}
}

// scoreCell gives a number as a score only where every row was scored.
func scoreCell(it run.Iteration) cell {
	switch {
	case it.Basis == fit.Curtailed && it.Bound != nil:
		return cell{Text: "stopped early", Note: fmt.Sprintf("at best %s after %s", phrase.Score(it.Bound), phrase.Count(it.RowsScored, "row")), Tone: quiet}
	case it.Decision == fit.NoChange:
		return cell{Text: "not measured", Tone: quiet}
	case it.Headline == nil:
		return cell{Text: "stopped early", Note: "after " + phrase.Count(it.RowsScored, "row"), Tone: quiet}
	}
	c := cell{Text: phrase.Score(it.Headline)}
	if it.Delta != nil {
		c.Note = change(*it.Delta)
	}
	if it.McNemarP != nil {
		c.Note += ", " + pValue(*it.McNemarP)
	}
	return c
}

func outcomeCell(c *run.Config, it run.Iteration) cell {
	out := cell{Text: outcomeOf(it), Note: phrase.Sentence(it.Why)}
	if it.Decision == fit.Kept {
		out.Tone = good
	}
	if it.Version == c.BestVersion {
		out.Text += "; the winner"
	}
	return out
}

// labelTable shows each version of a joint judge on every label, so that a gain bought with a loss is seen.
func labelTable(c *run.Config) table {
	t := table{Columns: columns("Version")}
	for _, l := range c.Labels {
		t.Columns = append(t.Columns, column{l.Schema.Name, true})
	}
	for _, it := range c.Iterations {
		row := []cell{{Text: it.Version}}
		for _, l := range it.Labels {
			score := cell{Text: phrase.Score(l.Headline)}
			if l.Delta != nil {
				score.Note = change(*l.Delta)
			}
			row = append(row, score)
		}
		if len(row) == len(t.Columns) {
			t.Rows = append(t.Rows, row)
		}
	}
	return t
}

func outcomeOf(it run.Iteration) string {
	switch it.Decision {
	case fit.Baseline:
		return "The start"
	case fit.Kept:
		return "Kept, " + phrase.Key(it.Basis)
	case fit.NoChange:
		return "No change"
	}
	return "Discarded"
}

// versionDiff is one version's messages against its parent's.
type versionDiff struct {
	Version, Parent, Decision string
	Kept, Winner              bool
	Lines                     []diffLine
}

type versionDiffs []versionDiff

// diffLine is of the Kind added, removed, same or gap.
type diffLine struct{ Kind, Text string }

func diffs(r *run.Run) versionDiffs {
	kinds := map[byte]string{'+': "added", '-': "removed", ' ': "same"}
	var all versionDiffs
	for _, it := range r.Iterations {
		before, after := r.Judge.Evidence.Readable(r.Prompts[it.Parent]), r.Judge.Evidence.Readable(r.Prompts[it.Version])
		if before == "" || after == "" {
			continue
		}
		d := versionDiff{Version: it.Version, Parent: it.Parent, Decision: outcomeOf(it), Kept: it.Decision == fit.Kept, Winner: it.Version == r.BestVersion}
		// What precedes the first hunk only names the two sides.
		_, hunks, _ := strings.Cut(string(diff.Diff("a", []byte(before), "b", []byte(after))), "\n@@")
		for text := range strings.Lines("@@" + hunks) {
			if kind, ok := kinds[text[0]]; ok {
				d.Lines = append(d.Lines, diffLine{kind, strings.TrimSuffix(text[1:], "\n")})
			} else if text[0] == '@' && d.Lines != nil {
				d.Lines = append(d.Lines, diffLine{Kind: "gap"})
			}
		}
		all = append(all, d)
	}
	return all
}
