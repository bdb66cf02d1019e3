package cli

import (
	"context"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/problem"
)

func reportCommand(in *invocation) *cobra.Command {
	var open bool
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write a run's reports again",
		Long: "Writes the two reports of a finished fit again: report.md, which quotes no row and is safe to commit, " +
			"and report.html, which lets you browse the rows. It calls no model.",
		Example: "judgefit report --open",
		Args:    noArgs,
		Run: in.action(func(context.Context, []string) (output, error) {
			result, err := in.app.Report(in.dir)
			if err != nil {
				return output{}, err
			}
			if open {
				err = openPage(result.Page)
			}
			return output{result: result, text: func(p *printer) {
				printVerdict(p, result.Fit.Config)
				p.blank()
				p.line(plain, "Report:   "+result.Page)
				p.line(plain, "Markdown: "+result.Markdown)
			}}, err
		}),
	}
	cmd.Flags().BoolVar(&open, "open", false, "show the page in a browser")
	return cmd
}

func openPage(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if err := openInBrowser(path); err != nil {
		return problem.New(problem.Failed, "no browser could be started: %w", err).Try("open %s yourself", path)
	}
	return nil
}

// openInBrowser hands a path or a URL to the desktop. It does not wait, since the opener may last as long as the browser.
func openInBrowser(target string) error {
	opener := exec.Command("xdg-open", target)
	switch runtime.GOOS {
	case "darwin":
		opener = exec.Command("open", target)
	case "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", target)
	}
	if err := opener.Start(); err != nil {
		return err
	}
	return opener.Process.Release()
}
