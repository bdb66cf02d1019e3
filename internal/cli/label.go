package cli

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/labelling"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/settings"
)

func labelCommand(in *invocation) *cobra.Command {
	req := labelling.Request{Settings: settings.Defaults()}
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "label SOURCE",
		Short: "Label rows by keyboard, on a local page",
		Long: "Opens a page on which you label one row at a time, settle disputes, and take a second look at doubtful labels. " +
			"It needs no labels, no judge and no model.\n\n" +
			"Each answer is saved at once in SOURCE.labels.jsonl, which the other commands read with the source. The source is never changed. " +
			"For a Datadog queue, the page links to each row, and you label it there.",
		Example: `judgefit label replies.csv
# With no questions first
judgefit label replies.csv --label correct --reviewer ana
# On a server, behind ssh -L 8800:localhost:8800
judgefit label replies.csv --port 8800 --no-open`,
		Run: in.action(func(ctx context.Context, args []string) (output, error) {
			req.Sources, req.Dir = args, in.dir
			var forward string
			result, err := in.app.Label(ctx, req, func(url string) {
				in.announcePage(url)
				if !noOpen && in.forms != nil {
					forward, _ = openPrivately(url) // with no browser, the printed address serves
				}
			})
			_ = os.Remove(forward) // if there is one, its address is of no use now
			return whole(result, err, printSitting)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&req.Reviewer, "reviewer", "", "the `NAME` to save your answers under (default: the page asks)")
	flags.IntVar(&req.Port, "port", 0, "the port to listen on, on this machine only (default: any free one)")
	flags.BoolVar(&noOpen, "no-open", false, "print the page's address, and start no browser")
	settings.BindSome(cmd.Flags(), &req.Settings, "label", "type", "spelling", "tolerance", "empty-is-none")
	flags.Lookup("label").Usage = "the label to work on, old or new (default: the page asks)"
	settings.BindColumns(flags, &req.Options)
	settings.BindQueue(flags, &req.Datadog)
	return cmd
}

func (in *invocation) announcePage(url string) {
	in.progress.pause()
	p := in.stdout
	if in.json {
		p = in.stderr
	}
	p.suggest("Label in your browser. Press Ctrl-C here when you are done.", url)
}

// openPrivately opens a page that leads on to the URL, and returns its path. Only this user can
// read that file, while anyone on the machine can read a browser's arguments.
func openPrivately(url string) (string, error) {
	file, err := os.CreateTemp("", "judgefit-label-*.html")
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(file, `<!doctype html><meta http-equiv="refresh" content="0; url=%[1]s"><a href="%[1]s">Open judgefit label</a>`, html.EscapeString(url))
	if err := errors.Join(err, file.Close()); err != nil {
		return file.Name(), err
	}
	return file.Name(), openInBrowser(file.Name())
}

func printSitting(p *printer, r *labelling.Result) {
	p.blank()
	if r.Saved > 0 {
		p.line(strong, fmt.Sprintf("Saved %s in %s", phrase.Count(r.Saved, "answer"), r.File))
	}
	if r.Progress == nil || r.Progress.Labelled == 0 {
		p.text(plain, "No row was labelled.")
		return
	}
	p.printf("%s has %s.", oneLine(r.Label), phrase.Count(r.Progress.Labelled, "labelled row"))
	if r.Progress.More > 0 {
		p.printf("About %s would measure a judge to ±%.2f.", phrase.Count(r.Progress.More, "more label"), r.Progress.Aim)
	}
	p.suggest("To fit a judge to them:", r.Fit)
}
