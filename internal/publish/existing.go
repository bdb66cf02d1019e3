package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

// Existing is an organisation's evaluator, in the parts that it takes to run it as it is written.
type Existing struct {
	Name string
	// Model is the --model that takes the evaluator's own route. It is empty where Datadog itself serves the model.
	Model string
	// System is static, and User is a template.
	System, User  string
	Scope, Filter string
	// Schema is the bare output schema, which is nil for an evaluator that searches its reply for keywords.
	Schema     json.RawMessage
	SchemaName string
	// Key is the verdict's key in a typed output, and empty for any other.
	Key  string
	Side Side

	template *evidence.Written
}

// Read reads the named evaluator. An unknown name is refused with those that exist.
func Read(ctx context.Context, client *datadog.Client, name string) (*Existing, error) {
	e, err := client.Evaluator(ctx, name)
	if err != nil {
		return nil, err
	}
	if e != nil {
		return ExistingOf(e)
	}
	all, err := client.Evaluators(ctx)
	if err != nil {
		return nil, err
	}
	unknown := problem.New(problem.Usage, "the Datadog organisation has no evaluator named %s", name)
	if len(all) == 0 {
		return nil, unknown.Try("it has no custom evaluator at all; check the organisation and DD_SITE")
	}
	var names []string
	for _, other := range all {
		names = append(names, other.Name())
	}
	return nil, unknown.Try("its custom evaluators are %s", strings.Join(names, ", "))
}

// ExistingOf takes an evaluator apart, or says why it cannot be run here as it is written.
func ExistingOf(e datadog.Evaluator) (*Existing, error) {
	x := &Existing{Name: e.Name(), Scope: scopeOf(e), Filter: e.Text(filterPath)}
	if provider, err := datadog.ProviderName(e.Text(providerPath)); err == nil {
		x.Model = Route{Provider: provider, Model: e.Text(modelPath)}.String()
	}
	refuse := func(cause error) error {
		return problem.New(problem.Usage, "the evaluator %s cannot be run here as it is written: %w", x.Name, cause).
			Try("put its prompt in a file, and give that instead")
	}
	var system, user []string
	for _, m := range e.Prompt() {
		switch m.Role {
		case "system":
			system = append(system, m.Content)
		case "user":
			user = append(user, m.Content)
		default:
			return nil, refuse(fmt.Errorf("it has a message with the role %q", m.Role))
		}
	}
	x.System, x.User = strings.Join(system, "\n\n"), strings.Join(user, "\n\n")
	var err error
	x.template, err = evidence.CompileTemplate(x.User, x.Scope, x.Filter)
	if err != nil {
		return nil, refuse(err)
	}
	x.Schema, _ = bareSchema(e)
	x.Key = verdictKey(e)
	x.SchemaName = cmp.Or(x.Key, "json_eval")
	x.Side = sideIn(e)
	return x, nil
}

// Render returns the user message for a row. It reports false when the evaluator finds nothing in it.
func (x *Existing) Render(c trace.Content) (string, bool) { return x.template.Render(c) }

// Passes assesses the decoded value under Key. known is false with no passing side, or with a value of another type.
func (x *Existing) Passes(raw any) (pass, known bool) {
	var v label.Value
	switch value := raw.(type) {
	case bool:
		v = label.Bool(value)
	case string:
		v = label.Choice(value)
	default:
		v, _ = label.Schema{Type: label.Numeric}.Parse(raw) // zero if it is no number
	}
	known = !x.Side.IsZero() && !v.IsZero() && typedOutputs[x.Key].label == v.Type()
	return known && x.Side.Passes(v), known
}

// typedOutputs gives, for each verdict key, the label's type and the assessment criteria that apply.
var typedOutputs = map[string]struct {
	label    label.Type
	criteria []string
}{
	"boolean_eval":     {label.Boolean, []string{"pass_when"}},
	"categorical_eval": {label.Categorical, []string{"pass_values"}},
	"score_eval":       {label.Numeric, []string{"min_threshold", "max_threshold"}},
}

// verdictKey is the key of a typed output's verdict, or "".
func verdictKey(e datadog.Evaluator) string {
	if e.Text(parsingPath) == "json" {
		return ""
	}
	for _, key := range propertyOrder(e) {
		if _, typed := typedOutputs[key]; typed {
			return key
		}
	}
	return ""
}

func sideIn(e datadog.Evaluator) (side Side) {
	var criteria struct {
		When   *bool    `json:"pass_when"`
		Values []string `json:"pass_values"`
		Min    *float64 `json:"min_threshold"`
		Max    *float64 `json:"max_threshold"`
	}
	_ = json.Unmarshal(marshal(e.Get(criteriaPath)), &criteria) // criteria of another shape give no side
	switch typedOutputs[verdictKey(e)].label {
	case label.Boolean:
		if criteria.When != nil {
			side.Values = []label.Value{label.Bool(*criteria.When)}
		}
	case label.Categorical:
		for _, class := range criteria.Values {
			side.Values = append(side.Values, label.Choice(class))
		}
	case label.Numeric:
		side.Min, side.Max = criteria.Min, criteria.Max
	}
	return side
}

// bareSchema returns the output schema in its own order, and whether it was in its wrapper.
func bareSchema(e datadog.Evaluator) (schema json.RawMessage, wrapped bool) {
	if e.Get(schemaPath) == nil {
		return nil, false
	}
	schema = marshal(e.Get(schemaPath))
	if inner := gjson.GetBytes(schema, "schema"); inner.Exists() {
		return json.RawMessage(inner.Raw), true
	}
	return schema, false
}

// propertyOrder lists the keys of the reply, in the order in which a model fills them.
func propertyOrder(e datadog.Evaluator) (keys []string) {
	schema, _ := bareSchema(e)
	for key := range gjson.GetBytes(schema, "properties").ForEach {
		keys = append(keys, key.Str)
	}
	return keys
}
