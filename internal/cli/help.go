package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flagGroups sorts the flags of a command that has many.
var flagGroups = []struct{ title, flags string }{
	{"Labels", "label joint per-label type scale framing question note spelling tolerance disputed empty-is-none empty-is-unlabelled output-path"},
	{"File columns", "id-column input-column output-column reason-column rater-column group-column context-column exclude-column sheet content"},
	{"Metric", "metric beta precision-floor costly-class match groups"},
	{"Loop", "max-iterations runs candidates rubric from-evaluator fresh evidence accept-weak-evidence exhaustive"},
	{"Models", "model margin writer-model base-url concurrency max-calls max-cost price"},
	{"Datadog", "backend ml-app project-id eval-name scope filter sampling pass-when placeholder replace no-publish"},
	{"Everywhere", "dir json yes quiet help version"},
}

// help stands in for cobra's, which lists sixty flags with no group and no line break.
func (in *invocation) help(cmd *cobra.Command, _ []string) {
	p := in.stdout
	title := func(text string) { p.heading("  " + strings.ToUpper(text)) }
	p.blank()
	p.item(plain, "  ", strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)))
	title("Usage")
	p.line(plain, "    "+cmd.UseLine())
	if cmd.HasExample() {
		title("Examples")
	}
	for line := range strings.Lines(cmd.Example) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") {
			p.text(faint, "    "+line)
		} else {
			p.line(plain, "    "+line)
		}
	}

	if cmd.HasAvailableSubCommands() {
		title("Commands")
		var listed []field
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				listed = append(listed, field{"  " + sub.Name(), sub.Short})
			}
		}
		p.fields(accent, listed...)
	}

	titles, grouped := []string{"Flags"}, map[string][]field{}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			grouped[groupOf(f.Name)] = append(grouped[groupOf(f.Name)], describeFlag(f))
		}
	})
	for _, group := range flagGroups {
		titles = append(titles, group.title)
	}
	for _, name := range titles {
		if len(grouped[name]) > 0 {
			title(name)
			p.fields(accent, grouped[name]...)
		}
	}
	p.blank()
}

func groupOf(flag string) string {
	for _, group := range flagGroups {
		if slices.Contains(strings.Fields(group.flags), flag) {
			return group.title
		}
	}
	return "Flags"
}

func describeFlag(f *pflag.Flag) field {
	value, usage := pflag.UnquoteUsage(f)
	switch {
	case value == "int" || value == "float":
		value = "N"
	case strings.HasSuffix(f.Name, "-column"):
		value = "NAME"
	case strings.HasPrefix(value, "string"):
		value = "VALUE"
	}
	name := strings.TrimSpace("--" + f.Name + " " + value)
	if f.Shorthand != "" {
		name = "-" + f.Shorthand + ", " + name
	}
	if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
		usage += " (default: " + f.DefValue + ")"
	}
	return field{"  " + name, usage}
}
