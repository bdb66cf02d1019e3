// Package cli is the command line: commands, forms and progress over the use cases of
// package app. Start at Run.
//
// A command is one file and one line in commands. Its action calls a use case and returns
// an output; finish alone prints results, errors and JSON, and picks the exit code. All text
// for people goes through a printer, which makes control characters visible.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/app"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// commands are listed in the help in this order.
var commands = []func(*invocation) *cobra.Command{
	demoCommand,
	labelCommand,
	inspectCommand,
	fitCommand,
	publishCommand,
	reportCommand,
	scoreCommand,
	applyCommand,
	suggestCommand,
	checkCommand,
	compareCommand,
	editCommand,
	historyCommand,
	useCommand,
	exportCommand,
	mcpCommand,
}

// Config is what the command line needs from main.
type Config struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Providers      model.Providers
	// Version is empty to take the build's own.
	Version string
}

// invocation is one run of the program.
type invocation struct {
	Config
	stdout, stderr *printer

	// The flags that every command takes.
	dir              string
	json, yes, quiet bool

	// app and progress are set when an action starts. So is forms, if there is somebody to ask.
	progress *progress
	app      *app.App
	forms    *forms
	// output and err are how the action ended.
	output output
	err    error
}

// Run runs the command that args name, and returns its exit code.
func Run(ctx context.Context, args []string, config Config) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C ends the process at once

	config.Version = cmp.Or(config.Version, buildVersion())
	in := &invocation{Config: config, stdout: newPrinter(config.Stdout), stderr: newPrinter(config.Stderr)}
	if cmd, err := in.root(args).ExecuteContextC(ctx); err != nil {
		in.json = in.json || slices.Contains(args, "--json") // parsing may have stopped before it
		in.err = usageProblem(cmd, err)
	}
	if in.err != nil && ctx.Err() != nil {
		in.err = context.Canceled
	}
	in.output.resume = cmp.Or(in.output.resume, settings.Command(run.DefaultDir, args...))
	return in.finish()
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// root builds the command tree. Cobra returns only errors of usage: an action keeps its own in the invocation.
func (in *invocation) root(args []string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "judgefit COMMAND",
		Short: "Fit an LLM judge to your reviewers' labels, and learn how far it can be trusted.",
		Example: `# No key needed
judgefit demo
# What your labels offer
judgefit inspect labels.csv
# A guided fit
judgefit fit labels.csv`,
		Args:                       cobra.ArbitraryArgs,
		SuggestionsMinimumDistance: 2,
		Version:                    in.Version,
		SilenceErrors:              true,
		SilenceUsage:               true,
		Run: func(cmd *cobra.Command, args []string) {
			if len(args) == 0 {
				in.help(cmd, nil)
			} else {
				in.err = unknownCommand(cmd, args[0])
			}
		},
	}
	root.SetArgs(append([]string{}, args...)) // cobra takes nil for os.Args
	root.SetIn(in.Stdin)
	root.SetOut(in.Stdout)
	root.SetErr(in.Stderr)
	root.SetHelpFunc(in.help)
	flags := root.PersistentFlags()
	flags.StringVar(&in.dir, "dir", "", "the run `FOLDER` (default: "+run.DefaultDir+")")
	flags.BoolVar(&in.json, "json", false, "print one JSON object, and ask nothing")
	flags.BoolVarP(&in.yes, "yes", "y", false, "confirm the recap; it answers nothing else")
	flags.BoolVarP(&in.quiet, "quiet", "q", false, "show no progress")
	_ = root.MarkPersistentFlagDirname("dir") // it is defined just above
	for _, build := range commands {
		cmd := build(in)
		cmd.Flags().SortFlags = false
		offerValues(cmd)
		root.AddCommand(cmd)
	}
	return root
}

func usageProblem(cmd *cobra.Command, err error) error {
	return problem.New(problem.Usage, "%w", err).Try("see %s --help", cmd.CommandPath())
}

func unknownCommand(root *cobra.Command, name string) error {
	unknown := problem.New(problem.Usage, "there is no command %q", name)
	if near := root.SuggestionsFor(name); len(near) > 0 {
		return unknown.Try("did you mean %s?", strings.Join(near, " or "))
	}
	return unknown.Try("see judgefit --help")
}

// action makes a command's Run. While act runs, in.app shows its progress and, at a
// terminal, asks its questions.
func (in *invocation) action(act func(ctx context.Context, args []string) (output, error)) func(*cobra.Command, []string) {
	return func(cmd *cobra.Command, args []string) {
		display := startProgress(in.stderr, in.quiet)
		defer display.stop()
		in.progress = display
		in.app = &app.App{Providers: in.Providers, Getenv: os.Getenv, LookPath: exec.LookPath, Stdin: in.Stdin, OnEvent: display.handle}
		if isTerminal(in.Stdin) && isTerminal(in.Stderr) && !in.json && !slices.Contains(args, "-") {
			in.forms = &forms{in: in.Stdin, out: in.stderr, progress: display}
			in.app.Asker = in.forms
		}
		in.output, in.err = act(cmd.Context(), args)
	}
}

// noArgs is cobra.NoArgs, without calling the stray word a command.
func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes only flags, and %q is not one", cmd.Name(), args[0])
	}
	return nil
}
