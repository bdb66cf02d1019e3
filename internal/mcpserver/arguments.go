package mcpserver

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/app"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// The arguments that are not flags of a use case.
const (
	sourceFlag  = "source"
	dirFlag     = "dir"
	costFlag    = "confirm-cost"
	publishFlag = "confirm-publish"
)

// call is one use of a tool: its arguments, bound to the request that act will make.
type call struct {
	flags *pflag.FlagSet
	dir   string
	// act makes the request, and fills the reply as far as it gets.
	act func(context.Context, *app.App, *reply) error
}

func (c *call) takeSource(to *[]string) {
	c.flags.StringArrayVar(to, sourceFlag, nil, "each `FILE` of labelled rows, or the name or UUID of one Datadog annotation queue")
}

func (c *call) takeDir() {
	c.flags.StringVar(&c.dir, dirFlag, "", "the run folder (default: the server's own, usually "+run.DefaultDir+")")
}

func (c *call) takeConfirm(flag string, to *bool, what string) {
	c.flags.BoolVar(to, flag, false, "true only once the person has agreed to "+what+"; it answers nothing else")
}

// take adds the flags that bind defines, less the named ones.
func (c *call) take(bind func(*pflag.FlagSet), except ...string) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	bind(all)
	all.VisitAll(func(f *pflag.Flag) {
		if !slices.Contains(except, f.Name) {
			c.flags.AddFlag(f)
		}
	})
}

func argumentOf(flag string) string { return strings.ReplaceAll(flag, "-", "_") }

// lookup finds a flag by its name on the command line, where --yes agrees to the cost.
func (c *call) lookup(flag string) *pflag.Flag {
	if flag == "yes" {
		flag = costFlag
	}
	return c.flags.Lookup(flag)
}

var flagInText = regexp.MustCompile(`\B--[a-z]+(-[a-z]+)*`)

// reword names the tool's own arguments where a message names flags.
func (c *call) reword(text string) string {
	return flagInText.ReplaceAllStringFunc(text, func(flag string) string {
		if f := c.lookup(flag[2:]); f != nil {
			return "`" + argumentOf(f.Name) + "`"
		}
		return flag
	})
}

var jsonTypes = map[string]string{"bool": "boolean", "int": "integer", "float": "number", "float64": "number", "string": "string", "stringArray": "array"}

// schema describes the arguments. It has no "default" keyword, which the SDK would fill in as if it had been answered.
func (c *call) schema() map[string]any {
	properties := map[string]any{}
	c.flags.VisitAll(func(f *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(f)
		if f.Value.Type() == "int" && f.DefValue != "0" {
			usage += " (default " + f.DefValue + ")"
		}
		property := map[string]any{"type": jsonTypes[f.Value.Type()], "description": c.reword(usage)}
		if f.Value.Type() == settings.ModelListType {
			property["type"] = []string{"string", "array"}
		}
		if strings.HasSuffix(f.Value.Type(), "Array") {
			property["items"] = map[string]any{"type": "string"}
		}
		properties[argumentOf(f.Name)] = property
	})
	schema := map[string]any{"type": "object", "properties": properties, "additionalProperties": false}
	if properties[sourceFlag] != nil {
		schema["required"] = []string{sourceFlag}
	}
	return schema
}

// set gives the flags the values of arguments that the SDK has checked against the schema.
func (c *call) set(args map[string]json.RawMessage, stdin io.Reader) error {
	for _, name := range slices.Sorted(maps.Keys(args)) {
		f := c.flags.Lookup(strings.ReplaceAll(name, "_", "-"))
		for _, text := range textsOf(args[name]) {
			if kind, _ := pflag.UnquoteUsage(f); kind == "FILE" && isProtocol(text, stdin) {
				return problem.New(problem.Usage, "`%s` is %q, but standard input carries the protocol", name, text).Try("save the data in a file, and give its path")
			}
			if err := f.Value.Set(text); err != nil {
				return problem.New(problem.Usage, "`%s` cannot be %q: %w", name, text, err).Try("see the argument's description")
			}
		}
	}
	return nil
}

// textsOf writes a JSON value as it would be typed after its flag, once for each item of a list.
func textsOf(value json.RawMessage) []string {
	var text string
	var list []string
	switch {
	case json.Unmarshal(value, &text) == nil:
		return []string{text}
	case json.Unmarshal(value, &list) == nil:
		return list
	}
	return []string{string(value)}
}

// isProtocol reports whether a path is standard input, as "-" or under another name, such as /dev/stdin.
func isProtocol(path string, stdin io.Reader) bool {
	if file, ok := stdin.(*os.File); ok && path != "-" {
		ours, _ := file.Stat()
		named, _ := os.Stat(path)
		return os.SameFile(ours, named) // false where either is missing
	}
	return path == "-"
}
