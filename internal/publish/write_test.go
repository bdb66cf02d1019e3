package publish

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

type noJournal struct{}

func (noJournal) Replacing(datadog.Evaluator) error { return nil }
func (noJournal) Sending(datadog.Evaluator) error   { return nil }
func (noJournal) Pay(_ context.Context, _ model.Request, send func() (model.Usage, error)) error {
	_, err := send()
	return err
}

func connect(t *testing.T, faults datadogtest.Faults, env map[string]string) (*datadog.Client, *datadogtest.Server) {
	t.Helper()
	fake := datadogtest.New(t)
	fake.Set(faults)
	client, err := datadog.Open(t.Context(), datadog.Config{Backend: datadog.API, Getenv: func(name string) string { return env[name] + fake.Getenv(name) }})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client, fake
}

func routeTo(t *testing.T, client *datadog.Client, name string) Route {
	t.Helper()
	offer, err := ReadOffer(t.Context(), client)
	if err != nil {
		t.Fatal(err)
	}
	route, found := offer.Find(name)
	if !found {
		t.Fatalf("%s is not among %q", name, offer.Models())
	}
	return route
}

func write(t *testing.T, client *datadog.Client, spec Spec) datadog.Evaluator {
	t.Helper()
	got, err := Write(t.Context(), client, spec, false, noJournal{})
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// withConfidenceField is the spec in the form that the first release measured.
func withConfidenceField(t *testing.T, spec Spec) Spec {
	d := spec.Prompt.Definition
	d.Form = judge.Form{}
	var err error
	spec.Prompt, err = judge.Compile(d)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestANewJudgeIsTakenAtTheFirstWrite(t *testing.T) {
	for _, schema := range []label.Schema{good, fault, stars, issues} {
		client, fake := connect(t, datadogtest.Faults{}, nil)
		spec := specOf(t, []Side{SideOf(schema, []label.Value{answers(schema).Example(1)})}, schema)
		got := write(t, client, spec)
		write(t, client, spec)
		if n := len(fake.Writes()); n != 1 {
			t.Errorf("%s took %d writes", schema.Name, n)
		}
		if temperature := fmt.Sprint(got.Get(temperaturePath)); temperature != "1" {
			t.Errorf("%s, measured with no temperature, has %s", schema.Name, temperature)
		}
	}
}

func TestOnlyAConfidenceFieldIsBlamedForBothFormsRefused(t *testing.T) {
	client, fake := connect(t, datadogtest.Faults{}, nil)
	spec := specOf(t, []Side{{}}, good)
	_, err := Write(t.Context(), client, withConfidenceField(t, spec), false, noJournal{})
	if !errors.Is(err, ErrConfidenceRefused) {
		t.Errorf("with the field: %v", err)
	}
	fake.Set(datadogtest.Faults{RefuseBare: true, RefuseWrapped: true})
	_, err = Write(t.Context(), client, spec, false, noJournal{})
	if !errors.Is(err, datadog.ErrSchemaForm) || errors.Is(err, ErrConfidenceRefused) {
		t.Errorf("without it: %v", err)
	}
}

func TestAReasoningModelKeepsItsAccount(t *testing.T) {
	client, _ := connect(t, datadogtest.Faults{BrokenAccount: true}, nil)
	spec := specOf(t, []Side{{}}, good)
	spec.Route = routeTo(t, client, "openai/"+datadogtest.SecondModel)
	if account := write(t, client, spec).Text(accountPath); account != "openai-account" {
		t.Errorf("the account is %q", account)
	}
}

func TestEachCloudPublishesToItsProvider(t *testing.T) {
	env := map[string]string{"AWS_REGION": "us-west-2", "GOOGLE_CLOUD_LOCATION": "us-east5"}
	for _, c := range []struct{ model, url, want string }{
		{
			"bedrock/eu.simulated", "https://bedrock-runtime.eu-west-1.amazonaws.com",
			`{"bedrock":{"inference_profile":"eu.simulated","region":"eu-west-1"},"integration_account_id":"amazon_bedrock-account","model_name":"simulated"}`,
		},
		{"datadog/amazon_bedrock/simulated", "", `{"bedrock":{"region":"us-west-2"},"integration_account_id":"amazon_bedrock-account","model_name":"simulated"}`},
		{
			"vertex/google/simulated", "https://aiplatform.googleapis.com/v1/projects/my-laptop/locations/europe-west4",
			`{"integration_account_id":"vertex_ai-account","model_name":"simulated","vertex_ai":{"location":"europe-west4","project":"shop-prod"}}`,
		},
		{"gemini/simulated", "", `{"integration_account_id":"vertex_ai-account","model_name":"simulated","vertex_ai":{"location":"us-east5","project":"shop-prod"}}`},
		{"azure/" + datadogtest.AzureDeployment, "", `{"integration_account_id":"azure_openai-account","model_name":"simulated"}`},
	} {
		for _, specSpelling := range []bool{false, true} {
			client, _ := connect(t, datadogtest.Faults{Clouds: true, SpecSpelling: specSpelling}, env)
			spec := specOf(t, []Side{{}}, good)
			spec.Route = routeTo(t, client, c.model)
			spec.Route.MeasuredAt = c.url
			got := write(t, client, spec)
			if provider := got.Text(providerPath); strings.Contains(provider, "-") != specSpelling {
				t.Errorf("%s: the provider is spelled %s", c.model, provider)
			}
			got.Set(providerPath, nil)
			if rest := string(marshal(got["llm_provider"])); rest != c.want {
				t.Errorf("%s:\n got %s\nwant %s", c.model, rest, c.want)
			}
		}
	}
}

func TestARegionComesFromAnEvaluatorOrIsAskedFor(t *testing.T) {
	client, fake := connect(t, datadogtest.Faults{Clouds: true}, nil)
	for name, variable := range map[string]string{"datadog/amazon-bedrock/simulated": "AWS_REGION", "datadog/vertex-ai/simulated": "GOOGLE_CLOUD_LOCATION"} {
		if _, hint := problem.Of(routeTo(t, client, name).CheckPlace()); !strings.Contains(hint, variable) {
			t.Errorf("%s: the hint is %q", name, hint)
		}
	}
	fake.SetEvaluator("theirs", []byte(`{"llm_provider": {"integration_account_id": "amazon_bedrock-account", "bedrock": {"region": "eu-north-1"}}}`))
	if region := routeTo(t, client, "datadog/amazon-bedrock/simulated").account().Region; region != "eu-north-1" {
		t.Errorf("the region is %q", region)
	}
}

func TestReadBackGaps(t *testing.T) {
	for _, c := range []struct {
		schema    label.Schema
		keepOrder bool
		want      string
	}{{good, false, "order boolean_eval, reasoning"}, {good, true, ""}, {stars, false, ""}} {
		client, _ := connect(t, datadogtest.Faults{KeepKeyOrder: c.keepOrder}, nil)
		spec := specOf(t, []Side{{}}, c.schema)
		gaps := strings.Join(spec.ReadBackGaps(write(t, client, spec), datadog.API), "\n")
		if (gaps == "") != (c.want == "") || !strings.Contains(gaps, c.want) {
			t.Errorf("%s, order kept %t: the gaps are %q, want %q", c.schema.Name, c.keepOrder, gaps, c.want)
		}
	}
}

func TestADefaultIsAGapAndNoFailure(t *testing.T) {
	client, fake := connect(t, datadogtest.Faults{KeepKeyOrder: true}, nil)
	fake.Observe(func(x datadogtest.Exchange) {
		if x.Request.Method == http.MethodPut {
			fake.SetEvaluator("ours", []byte(strings.Replace(string(fake.Evaluator("ours")), `"parsing_type"`, `"assessment_criteria":{"pass_when":true},"parsing_type"`, 1)))
		}
	})
	spec := specOf(t, []Side{{}}, good)
	gaps := spec.ReadBackGaps(write(t, client, spec), datadog.API)
	if want := []string{"Datadog filled in llm_judge_config.assessment_criteria.pass_when, as true. judgefit sent none."}; !slices.Equal(gaps, want) {
		t.Errorf("the gaps are %q", gaps)
	}
}

func TestALostWriteThatOnlyRemovesASettingIsNoticed(t *testing.T) {
	client, fake := connect(t, datadogtest.Faults{}, nil)
	write(t, client, specOf(t, []Side{SideOf(good, good.Classes()[:1])}, good))
	fake.Set(datadogtest.Faults{DropWrites: true})
	_, err := Write(t.Context(), client, specOf(t, []Side{{}}, good), true, noJournal{})
	if err == nil || !strings.Contains(err.Error(), "pass_when") {
		t.Errorf("got %v", err)
	}
}

func TestReadGivesAnEvaluatorAsItIsWritten(t *testing.T) {
	client, fake := connect(t, datadogtest.Faults{}, nil)
	fake.AddEvaluator("polite", true)
	x, err := Read(t.Context(), client, "polite")
	if err != nil {
		t.Fatal(err)
	}
	row := trace.Content{Type: trace.OneTrace, Traces: []trace.Trace{{Spans: []trace.Span{
		{ID: "1", Input: map[string]any{"value": "Refund?"}},
		{ID: "2", ParentID: "1", Kind: "llm", Output: map[string]any{"messages": []any{map[string]any{"content": "No."}}}},
	}}}}
	user, _ := x.Render(row)
	_, rendersNothing := x.Render(trace.Content{Type: trace.Flat})
	for _, c := range []struct {
		what      string
		got, want any
	}{
		{"the model", x.Model, "datadog/openai/simulated"},
		{"the system message", x.System, "Decide whether the reply is polite."},
		{"the user message", user, "Refund?\nNo."},
		{"rendering an empty row", rendersNothing, false},
		{"the key", x.Key, "boolean_eval"},
		{"the schema being bare", strings.Contains(string(x.Schema), `"strict"`), false},
		{"passing on true", fmt.Sprint(x.Passes(true)), "true true"},
		{"passing on false", fmt.Sprint(x.Passes(false)), "false true"},
		{"passing on a text", fmt.Sprint(x.Passes("true")), "false false"},
	} {
		if c.got != c.want {
			t.Errorf("%s is %v, want %v", c.what, c.got, c.want)
		}
	}
	_, err = Read(t.Context(), client, "rude")
	if _, hint := problem.Of(err); !strings.Contains(hint, "polite") {
		t.Errorf("an unknown name gave %v, with the hint %q", err, hint)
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
		spec := withConfidenceField(t, specOf(t, []Side{{}}, good))
		spec.Route = RouteOf(name)
		if schema := fmt.Sprintf("%s", spec.Build().Get(schemaPath)); !strings.Contains(schema, want) {
			t.Errorf("%s: %s", name, schema)
		}
	}
}
