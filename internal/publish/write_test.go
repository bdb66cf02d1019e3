package publish

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
)

type noJournal struct{}

func (noJournal) Replacing(datadog.Evaluator) error { return nil }
func (noJournal) Sending(datadog.Evaluator) error   { return nil }
func (noJournal) Pay(context.Context, model.Request, func() (model.Usage, error)) error {
	return model.ErrBudget
}

func TestBothFormsRefusedPointsToTheConfidence(t *testing.T) {
	fake := datadogtest.New(t)
	client, err := datadog.Open(t.Context(), datadog.Config{Backend: datadog.API, Getenv: fake.Getenv})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	typed := specOf(t, []Side{{}}, good)
	inline, definition := typed, typed.Prompt.Definition
	definition.Form.InlineConfidence = true
	if inline.Prompt, err = judge.Compile(definition); err != nil {
		t.Fatal(err)
	}

	fake.Set(datadogtest.Faults{RefuseBare: true, RefuseWrapped: true})
	for _, spec := range []Spec{inline, specOf(t, []Side{{}}, issues)} {
		if _, err := Write(t.Context(), client, spec, false, noJournal{}); !errors.Is(err, datadog.ErrSchemaForm) || errors.Is(err, datadog.ErrConfidenceRefused) {
			t.Errorf("with no typed confidence to drop: %v", err)
		}
	}
	fake.Set(datadogtest.Faults{RefuseConfidence: true})
	if _, err := Write(t.Context(), client, typed, false, noJournal{}); !errors.Is(err, datadog.ErrConfidenceRefused) {
		t.Errorf("with the field: %v", err)
	}
	if _, err := Write(t.Context(), client, inline, false, noJournal{}); err != nil {
		t.Errorf("without it: %v", err)
	}
}

func TestWrapperIsStrictWhereOpenAIAllows(t *testing.T) {
	for want, spec := range map[string]Spec{`"strict":true`: specOf(t, []Side{{}}, fault), `"strict":false`: specOf(t, []Side{{}}, topic)} {
		spec.Route = RouteOf("openai/m")
		if schema := fmt.Sprintf("%s", spec.Build().Get(schemaPath)); !strings.Contains(schema, want) {
			t.Errorf("no %s in %s", want, schema)
		}
	}
}

func TestOpenAIGetsNoOptionalProperty(t *testing.T) {
	for name, want := range map[string]string{
		"openai/m": `"required":["boolean_eval","reasoning","confidence"]`, "anthropic/m": `"required":["boolean_eval","reasoning"]`,
	} {
		spec := specOf(t, []Side{{}}, good)
		spec.Route = RouteOf(name)
		if schema := fmt.Sprintf("%s", spec.Build().Get(schemaPath)); !strings.Contains(schema, want) {
			t.Errorf("%s: %s", name, schema)
		}
	}
}
