package edit

import (
	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/settings"
)

// Bind defines the flags of edit.
func (r *Request) Bind(fs *pflag.FlagSet) {
	fs.StringVar(&r.From, "from", r.From, "take the edited rubric from this `FILE`, and open no editor")
	fs.BoolVar(&r.Print, "print", false, "print the rubric as the editor would show it, and stop")
	settings.BindLimits(fs, &r.Models)
}

// command repeats the edit with no question asked.
func (e *editing) command() string {
	again := Request{From: e.req.From + e.draft, Models: e.req.Models}
	return settings.CommandLine([]string{"edit"}, again.Bind, new(Request).Bind, e.req.Dir) + " --yes"
}
