// Package vertex is the provider of vertex/ID: Google's Vertex AI, with a Google Cloud login.
// Claude speaks Anthropic's Messages API there, and the other models Chat Completions.
package vertex

import (
	"cmp"
	"context"
	"regexp"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/anthropic"
	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/model/openai"
	"github.com/judgefit/judgefit/internal/model/wire"
	"github.com/judgefit/judgefit/internal/problem"
)

// locationName keeps a setting from changing the host that a token is sent to.
var locationName = regexp.MustCompile(`^[a-z0-9-]+$`)

// Open is the model.Opener of vertex/ID.
func Open(ctx context.Context, cfg model.Config) (model.Provider, error) {
	location := cmp.Or(cfg.Env("GOOGLE_CLOUD_LOCATION"), cfg.Env("CLOUD_ML_REGION"), "global")
	if !locationName.MatchString(location) {
		return nil, problem.New(problem.Usage, "%q is not a location of Vertex AI", location).Try("set GOOGLE_CLOUD_LOCATION to one like global or europe-west4")
	}
	root, err := cfg.URL("GOOGLE_VERTEX_BASE_URL", host(location))
	if err != nil {
		return nil, err
	}
	client, ownProject, err := signIn(ctx, cfg)
	if err != nil {
		return nil, problem.New(problem.Usage, "%s has no Google Cloud credentials: %s", cfg.Name, wire.Scrub(err.Error(), "")).
			Try("run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS")
	}
	project := cmp.Or(cfg.Env("GOOGLE_CLOUD_PROJECT"), cfg.Env("ANTHROPIC_VERTEX_PROJECT_ID"), ownProject)
	if project == "" {
		return nil, problem.New(problem.Usage, "%s needs a Google Cloud project", cfg.Name).Try("set GOOGLE_CLOUD_PROJECT")
	}
	base := root.JoinPath("v1/projects", project, "locations", location)
	api, id := catalog.Speaks(cfg.Name)
	if api == catalog.VertexMessages {
		return anthropic.OnVertex(id, base.JoinPath("publishers/anthropic/models"), client), nil
	}
	return openai.Hosted(id, base.JoinPath("endpoints/openapi"), client, wire.Options{NoTemperature: true}), nil
}

func host(location string) string {
	switch location {
	case "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + location + ".rep.googleapis.com"
	}
	return "https://" + location + "-aiplatform.googleapis.com"
}

// signIn also returns the project that the credentials name, if any.
func signIn(ctx context.Context, cfg model.Config) (client *wire.Client, project string, err error) {
	if token := cfg.Env(catalog.Vertex.KeyVariable); token != "" {
		return wire.NewClient(catalog.Vertex.KeyVariable, token), "", nil
	}
	credentials, err := google.FindDefaultCredentials(ctx, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return nil, "", err
	}
	client, err = wire.NewTokenClient("your Google Cloud login", oauth2.ReuseTokenSource(nil, credentials.TokenSource))
	return client, cmp.Or(credentials.ProjectID, gjson.GetBytes(credentials.JSON, "quota_project_id").Str), err
}
