package settings

import (
	"cmp"

	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/phrase"
)

// FitCommand is the command that makes this fit with no question asked.
func FitCommand(s Settings, dir string) string { return CommandWith("fit", s, dir) }

// CommandWith writes the named command with the sources, and each setting that is not the default.
func CommandWith(name string, s Settings, dir string) string {
	bind := func(s Settings) func(*pflag.FlagSet) { return func(fs *pflag.FlagSet) { BindFit(fs, &s) } }
	return CommandLine(append([]string{name}, s.Sources...), bind(s), bind(Defaults()), dir)
}

// PublishCommand is the publish command with these settings.
func PublishCommand(d Datadog, m Models, dir string) string {
	bind := func(d Datadog, m Models) func(*pflag.FlagSet) {
		return func(fs *pflag.FlagSet) {
			BindQueue(fs, &d)
			BindPublish(fs, &d)
			BindModels(fs, &m)
		}
	}
	return CommandLine([]string{"publish"}, bind(d, m), bind(Datadog{}, Models{}), dir)
}

// CommandLine adds to args each flag whose value is not the usual one.
func CommandLine(args []string, bindGiven, bindUsual func(*pflag.FlagSet), dir string) string {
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
			return
		}
		args = append(args, "--"+f.Name)
		if f.Value.Type() != "bool" {
			args = append(args, f.Value.String())
		}
	})
	return Command(dir, args...)
}

// Command writes a judgefit command for the run in dir, as a POSIX shell reads it.
func Command(dir string, args ...string) string {
	args = append([]string{"judgefit"}, args...)
	if cmp.Or(dir, DefaultDir) != DefaultDir {
		args = append(args, "--dir", dir)
	}
	return phrase.Shell(args...)
}
