package app

import (
	"cmp"

	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
)

// FitCommand is the command that makes this fit with no question asked.
func FitCommand(s run.Settings, dir string) string { return settingsCommand("fit", s, dir) }

func settingsCommand(name string, s run.Settings, dir string) string {
	bind := func(s run.Settings) func(*pflag.FlagSet) { return func(fs *pflag.FlagSet) { BindFit(fs, &s) } }
	return commandLine(append([]string{name}, s.Sources...), bind(s), bind(NewSettings()), dir)
}

// commandLine adds to args each flag whose value is not the usual one.
func commandLine(args []string, bindGiven, bindUsual func(*pflag.FlagSet), dir string) string {
	given, usual := pflag.NewFlagSet("", 0), pflag.NewFlagSet("", 0)
	given.SortFlags = false
	bindGiven(given)
	bindUsual(usual)
	given.VisitAll(func(f *pflag.Flag) {
		if f.Value.String() == usual.Lookup(f.Name).Value.String() {
			return
		}
		if list, ok := f.Value.(interface{ GetSlice() []string }); ok {
			for _, value := range list.GetSlice() {
				args = append(args, "--"+f.Name, value)
			}
		} else if args = append(args, "--"+f.Name); f.Value.Type() != "bool" {
			args = append(args, f.Value.String())
		}
	})
	return Command(dir, args...)
}

// Command writes a judgefit command for the run in dir, as a POSIX shell reads it.
func Command(dir string, args ...string) string {
	args = append([]string{"judgefit"}, args...)
	if cmp.Or(dir, run.DefaultDir) != run.DefaultDir {
		args = append(args, "--dir", dir)
	}
	return phrase.Shell(args...)
}
