package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/edit"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/settings"
)

func editCommand(in *invocation) *cobra.Command {
	var req edit.Request
	cmd := &cobra.Command{
		Use:   "edit",
		Short: "Change the rubric by hand, and see what that mends and breaks",
		Long: "Opens the current judge's rubric in your editor (VISUAL or EDITOR), measures your change, and shows the rows that it mends and breaks. " +
			"On a yes the edited judge becomes current. Your lines survive later fits.",
		Example: `judgefit edit
# In a script
judgefit edit --print > rubric.md
judgefit edit --from rubric.md --yes`,
		Args: noArgs,
		Run: in.action(func(ctx context.Context, _ []string) (output, error) {
			req.Dir, req.Yes, req.Editor = in.dir, in.yes, in.editor()
			req.Show = func(r *edit.Result) {
				if !in.json {
					defer in.progress.pause()()
					printChanges(in.stdout, r)
				}
			}
			result, err := in.app.Edit(ctx, req)
			return output{result: result, text: func(p *printer) { printEdit(p, result, in.dir, err) }}, err
		}),
	}
	req.Bind(cmd.Flags())
	return cmd
}

// editor opens the user's editor on a file. It is nil with no terminal and no editor named.
func (in *invocation) editor() func(context.Context, string) error {
	command := strings.TrimSpace(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	if command == "" && in.forms == nil {
		return nil
	}
	return func(_ context.Context, path string) error {
		defer in.progress.pause()()
		// As with git, the variable is a shell command. Ctrl-C is the editor's to handle.
		cmd := exec.Command("/bin/sh", "-c", cmp.Or(command, "vi")+` "$1"`, "sh", path)
		if runtime.GOOS == "windows" {
			words := strings.Fields(cmp.Or(command, "notepad"))
			cmd = exec.Command(words[0], append(words[1:], path)...)
		}
		cmd.Stdin, cmd.Stdout, cmd.Stderr = in.Stdin, in.Stderr, in.Stderr
		if err := cmd.Run(); err != nil {
			return problem.New(problem.Failed, "the editor failed, so nothing was changed: %w", err).Try("set EDITOR, or give the rubric with --from FILE")
		}
		return nil
	}
}

func printChanges(p *printer, r *edit.Result) {
	for _, c := range r.Changes {
		p.text(strong, fmt.Sprintf("%s on %s: %.2f before, %.2f after, on %s", phrase.Capital(c.Metric.Title()), oneLine(c.Label), c.Before, c.After, phrase.Count(c.Rows, "row")))
		finding := fmt.Sprintf("These rows cannot tell the two apart. The edit could be up to %.2f worse.", c.WorstLoss())
		if c.Better() {
			finding = "The edit is measurably better."
		} else if c.Worse() {
			finding = "The edit is measurably worse."
		}
		p.printf("The difference is %s. %s", change(c.Difference, c.Interval), finding)
		printChangedRows(p, "It mends", c.Mended)
		printChangedRows(p, "It breaks", c.Broken)
	}
	printEnd(p, r.Warnings, spending(r.Calls))
}

func printChangedRows(p *printer, lead string, rows []edit.Row) {
	const mostRows, mostCharacters = 10, 160
	p.heading(lead + " " + phrase.Count(len(rows), "row"))
	for _, row := range rows[:min(len(rows), mostRows)] {
		p.item(plain, "  ", fmt.Sprintf("%s: labelled %s; it said %s, and now %s", row.ID, row.Truth, cmp.Or(row.Before.String(), "nothing"), cmp.Or(row.After.String(), "nothing")))
		for _, text := range row.Texts {
			p.item(faint, "    ", ansi.Truncate(visible(strings.Join(strings.Fields(text), " ")), mostCharacters, "…"))
		}
	}
	if len(rows) > mostRows {
		p.text(faint, fmt.Sprintf("  and %d more, which --json lists", len(rows)-mostRows))
	}
}

func printEdit(p *printer, r *edit.Result, dir string, err error) {
	switch {
	case r.Status == edit.Printed && p.live:
		p.write(visible(r.Rubric))
	case r.Status == edit.Printed:
		p.write(r.Rubric)
	case err != nil:
	case r.Status == edit.Unchanged:
		p.text(plain, "The rubric is unchanged.")
	default:
		p.blank()
		p.suggest("The edited judge, "+r.Run+", is now current. To go back:", settings.Command(dir, "use", r.Previous))
	}
}
