package edit

import (
	"slices"

	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/settings"
)

// Bind defines the flags of edit.
func (r *Request) Bind(fs *pflag.FlagSet) {
	fs.StringVar(&r.From, "from", "", "take the edited rubric from this `FILE`, and open no editor")
	fs.BoolVar(&r.Print, "print", false, "print the rubric as the editor would show it, and stop")
	addLimits(fs, &r.Models)
}

func addLimits(fs *pflag.FlagSet, m *settings.Models) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.BindModels(all, m)
	all.VisitAll(func(f *pflag.Flag) {
		if !slices.Contains([]string{"model", "base-url"}, f.Name) {
			fs.AddFlag(f)
		}
	})
}

func bindLimits(m settings.Models) func(*pflag.FlagSet) {
	return func(fs *pflag.FlagSet) { addLimits(fs, &m) }
}
