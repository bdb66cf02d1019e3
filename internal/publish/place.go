package publish

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/problem"
)

// Bedrock and Vertex AI serve a model in a region, which an evaluator has to name.

// inferenceProfile is what Bedrock puts before a model's id to route its calls across regions.
var inferenceProfile = regexp.MustCompile(`^(us|us-gov|eu|apac|jp|au|ca|global)\.`)

// These find the place in a provider's URL.
var (
	bedrockRegion  = regexp.MustCompile(`bedrock-runtime(?:-fips)?\.([a-z0-9-]+)\.`)
	vertexProject  = regexp.MustCompile(`/projects/([^/]+)/locations/`)
	vertexLocation = regexp.MustCompile(`/projects/[^/]+/locations/([^/]+)`)
)

func found(pattern *regexp.Regexp, url string) string {
	if match := pattern.FindStringSubmatch(url); match != nil {
		return match[1]
	}
	return ""
}

// baseModel is a model's id without the profile or the publisher, which only one side may spell out.
func baseModel(provider, id string) string {
	switch provider {
	case datadog.Bedrock:
		return inferenceProfile.ReplaceAllString(id, "")
	case datadog.Vertex:
		return strings.TrimPrefix(id, "google/")
	}
	return id
}

// Regional reports whether the provider needs a region.
func (r Route) Regional() bool { return r.Provider == datadog.Bedrock || r.Provider == datadog.Vertex }

// placed returns an account that calls the model where it was measured, as far as that is known.
func (r Route) placed(account datadog.Account) datadog.Account {
	switch r.Provider {
	case datadog.Bedrock:
		account.Region = cmp.Or(found(bedrockRegion, r.MeasuredAt), account.Region)
	case datadog.Vertex:
		v := &account.Vertex
		v.Location = cmp.Or(found(vertexLocation, r.MeasuredAt), v.Location)
		project := found(vertexProject, r.MeasuredAt)
		// The account's credentials may reach no other project than its own.
		if v.Project == "" || slices.Contains(v.Projects, project) {
			v.Project = project
		}
	}
	return account
}

// account is the likeliest account, which has no ID where none is known.
func (r Route) account() datadog.Account {
	if len(r.Accounts) == 0 {
		return r.placed(datadog.Account{})
	}
	return r.placed(r.Accounts[0])
}

// CheckPlace refuses a route whose provider needs a region that nothing gives.
func (r Route) CheckPlace() error {
	account := r.account()
	switch {
	case r.Provider == datadog.Bedrock && account.Region == "":
		return problem.New(problem.Usage, "an evaluator on Bedrock needs a region, and the Datadog account names none").Try("set AWS_REGION")
	case r.Provider == datadog.Vertex && (account.Vertex.Location == "" || account.Vertex.Project == ""):
		return problem.New(problem.Usage, "an evaluator on Vertex AI needs a project and a location, and the Datadog account does not name both").
			Try("set GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION")
	}
	return nil
}

func (r Route) set(e datadog.Evaluator) {
	account := r.account()
	setText(e, providerPath, r.Provider)
	setText(e, modelPath, r.Model)
	setText(e, accountPath, account.ID)
	switch r.Provider {
	case datadog.Bedrock:
		setText(e, "llm_provider.bedrock.region", account.Region)
		if measured := RouteOf(r.Measured).Model; measured != r.Model && inferenceProfile.MatchString(measured) {
			e.Set("llm_provider.bedrock.inference_profile", measured)
		}
	case datadog.Vertex:
		setText(e, "llm_provider.vertex_ai.project", account.Vertex.Project)
		setText(e, "llm_provider.vertex_ai.location", account.Vertex.Location)
	}
}
