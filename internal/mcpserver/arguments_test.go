package mcpserver

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// A flag of a new type, or one that mentions a flag that its tool lacks, fails here.
func TestEveryArgumentIsTypedDescribedAndSettable(t *testing.T) {
	samples := map[string]string{"boolean": "true", "integer": "4", "number": "2.5", "string": `"a"`, "array": `["a=boolean"]`, "[string array]": `["a","b"]`}
	for _, tool := range tools {
		c := tool.newCall()
		for name, p := range c.schema()["properties"].(map[string]any) {
			property := p.(map[string]any)
			if about := property["description"].(string); about == "" || strings.Contains(about, "--") {
				t.Errorf("%s: %s is described as %q", tool.name, name, about)
			}
			sample := samples[fmt.Sprint(property["type"])]
			if name == "disputed" {
				sample = `"majority"`
			}
			if err := c.set(map[string]json.RawMessage{name: json.RawMessage(sample)}, nil); err != nil || sample == "" {
				t.Errorf("%s: %s has the type %q: %v", tool.name, name, property["type"], err)
			}
		}
		c.flags.VisitAll(func(f *pflag.Flag) {
			if f.Value.String() == f.DefValue {
				t.Errorf("%s: setting %s changed nothing", tool.name, f.Name)
			}
		})
	}
}

func TestRewordNamesOnlyTheToolsOwnArguments(t *testing.T) {
	got := tool{bind: bindFit}.newCall().reword("raise --max-calls, add --yes, or use --open; a--label stays")
	if want := "raise `max_calls`, add `confirm_cost`, or use --open; a--label stays"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
