// Package publish turns a fitted judge into a disabled Datadog evaluator. Start at
// Spec.Build, which needs no connection, and Write, which verifies what it wrote.
// ReadOffer chooses the provider, and Side says which answers pass.
package publish

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model/wire"
)

// DefaultSampling is the percentage of traffic that an evaluator scores once it is enabled.
const DefaultSampling = 10

// providersTemperature is what a model uses when it is sent none, and the one value that
// reasoning models accept. Datadog refuses an evaluator without a temperature.
const providersTemperature = 1.0

const (
	schemaPath      = "llm_judge_config.output_schema"
	criteriaPath    = "llm_judge_config.assessment_criteria"
	functionPath    = "llm_judge_config.user_specified_json_post_processing_function"
	promptPath      = "llm_judge_config.prompt_template"
	parsingPath     = "llm_judge_config.parsing_type"
	temperaturePath = "llm_judge_config.inference_params.temperature"
	scopePath       = "target.eval_scope"
	filterPath      = "target.filter"
	providerPath    = "llm_provider.integration_provider"
	modelPath       = "llm_provider.model_name"
	accountPath     = "llm_provider.integration_account_id"
)

// Spec is all that decides an evaluator. It has no way to enable one.
type Spec struct {
	Name, MLApp string
	// Sampling is a percentage; 0 stands for DefaultSampling.
	Sampling float64
	Prompt   *judge.Prompt
	// Sides is parallel to the prompt's labels.
	Sides []Side
	Route Route
	// Temperature is what the measured calls were sent, and nil when they were sent none.
	Temperature *float64
	// MaxTokens is the measured limit on a reply, and 0 if that was the usual one.
	MaxTokens int
	// SchemaInWords is set where the measured server enforced no schema.
	SchemaInWords bool
}

// Build returns the evaluator, with its schema in the form that its provider most likely takes.
func (s Spec) Build() datadog.Evaluator { return s.build(s.Route.wraps()) }

func (s Spec) build(wrapped bool) datadog.Evaluator {
	p := s.Prompt
	e := datadog.Evaluator{"eval_name": s.Name, "category": "Custom"}
	e.Set("target.application_name", s.MLApp)
	e.Set("target.enabled", false)
	e.Set(scopePath, p.Evidence.Scope)
	e.Set("target.sampling_percentage", cmp.Or(s.Sampling, DefaultSampling))
	setText(e, filterPath, p.Evidence.Filter())
	s.Route.set(e)

	e.Set(promptPath, []any{
		map[string]any{"role": "system", "content": p.System},
		map[string]any{"role": "user", "content": p.Template()},
	})
	e.Set("llm_judge_config.inference_params.max_tokens", cmp.Or(s.MaxTokens, datadog.EvaluatorTokens))
	e.Set(temperaturePath, *cmp.Or(s.Temperature, new(providersTemperature)))
	schema := p.Schema
	if p.Typed() {
		schema = typedSchema(p, s.Route.wraps())
		e.Set(parsingPath, "structured_output")
		e.Set(criteriaPath, s.Sides[0].criteria(p.Labels[0]))
	} else {
		e.Set(parsingPath, "json")
		setText(e, functionPath, postProcessing(p, s.Sides))
	}
	if wrapped {
		schema = fmt.Appendf(nil, `{"name":%s,"strict":%t,"schema":%s}`, marshal(p.SchemaName()), wire.Strict(p.Schema), schema)
	}
	e.Set(schemaPath, json.RawMessage(schema))
	return e
}

func setText(e datadog.Evaluator, path, text string) {
	if text != "" {
		e.Set(path, text)
	}
}

// marshal is the JSON of plain data, which cannot fail to encode.
func marshal(v any) []byte {
	data, _ := json.Marshal(v)
	return data
}

// typedSchema is the measured schema, in its order, as Datadog documents a typed output:
// classes as constants, a score as a bounded number, and nothing else required than the
// verdict and the reasoning. OpenAI's strict mode fails every call whose schema has an
// optional property, which a write would not show, so there any confidence is required too.
func typedSchema(p *judge.Prompt, strict bool) []byte {
	type constant struct {
		Const       string `json:"const"`
		Description string `json:"description"`
	}
	type property struct {
		Type        string     `json:"type"`
		Description string     `json:"description"`
		AnyOf       []constant `json:"anyOf,omitempty"`
		Minimum     *float64   `json:"minimum,omitempty"`
		Maximum     *float64   `json:"maximum,omitempty"`
	}
	var properties []string
	for _, f := range p.Fields {
		prop := property{Type: f.Type, Description: f.Description}
		for _, class := range f.Enum {
			prop.AnyOf = append(prop.AnyOf, constant{class, class})
		}
		if scale := p.Labels[0].Scale; f.Key == p.LabelKey(0) && scale != nil {
			prop.Type, prop.Minimum, prop.Maximum = "number", &scale.Min, &scale.Max
		}
		properties = append(properties, fmt.Sprintf("%s:%s", marshal(f.Key), marshal(prop)))
	}
	required := []string{p.LabelKey(0), p.ReasonKey()}
	if strict && !p.Form.InlineConfidence {
		required = append(required, "confidence")
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s,"additionalProperties":false}`,
		strings.Join(properties, ","), marshal(required))
}

// HasTypedConfidence reports whether the judge is in the form that the first release measured.
func (s Spec) HasTypedConfidence() bool { return s.Prompt.Typed() && !s.Prompt.Form.InlineConfidence }

// Gaps lists each way in which the evaluator differs from the judge that was measured.
func (s Spec) Gaps() []string {
	p := s.Prompt
	gaps := slices.Concat(p.Evidence.Losses(), p.Evidence.Gaps())
	add := func(applies bool, format string, args ...any) {
		if applies {
			gaps = append(gaps, fmt.Sprintf(format, args...))
		}
	}
	first := p.Labels[0]
	add(s.Temperature == nil, "The judge was measured with no temperature. Datadog demands one, so the evaluator has %v, which is the providers' default.", providersTemperature)
	add(s.SchemaInWords, "The measured server took no JSON schema, so the judge was given it in words. The evaluator sends the schema itself, which its model may refuse.")
	add(s.HasTypedConfidence() && !s.Route.wraps(), "Datadog's typed output cannot require the confidence, so the evaluator may leave it out. The measured schema required it.")
	add(p.Typed() && first.Type == label.Categorical, "The schema lists the classes as Datadog's constants, where the measured one had an enum of the same classes.")
	add(p.Typed() && first.Scale != nil, "The schema gives the score as a number with bounds. The measured one had the bounds in words only.")
	add(p.Framing == label.Corrector, "The evaluator gives the right label, and does not compare it with the app's own, so the pass or fail score does not describe its assessment.")
	add(p.Framing == label.Pairwise, "The evaluator judges each pair once, in the order that the span gives. The score is the mean of both orders.")
	add(strings.Contains(p.System, "{{"), "The rubric holds double braces. Datadog documents the system message as static, so they should reach the model as they are.")
	add(s.Route.Measured != s.Route.String(), "The judge was measured as %s. The evaluator calls %s through the organisation's %s account, where the model's defaults, such as how long it thinks, may differ.",
		s.Route.Measured, s.Route.Model, s.Route.Provider)
	add(true, "An unreadable reply got a second try when the judge was measured. Datadog documents none.")
	return gaps
}
