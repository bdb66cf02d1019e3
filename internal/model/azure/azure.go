// Package azure is the provider of azure/DEPLOYMENT: Azure OpenAI's v1 API, with a key or a Microsoft Entra login.
package azure

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"golang.org/x/oauth2"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/model/openai"
	"github.com/judgefit/judgefit/internal/model/wire"
	"github.com/judgefit/judgefit/internal/problem"
)

const endpointVariable = "AZURE_OPENAI_ENDPOINT"

// Open is the model.Opener of azure/DEPLOYMENT.
func Open(ctx context.Context, cfg model.Config) (model.Provider, error) {
	if cfg.Env(endpointVariable) == "" {
		return nil, problem.New(problem.Usage, "%s needs the address of an Azure OpenAI resource", cfg.Name).
			Try("set %s=https://NAME.openai.azure.com", endpointVariable)
	}
	endpoint, err := cfg.URL(endpointVariable, "")
	if err != nil {
		return nil, err
	}
	// The portal also shows addresses that go on to a deployment, and name a dated API.
	root, _, _ := strings.Cut(endpoint.Path+"/", "/openai/")
	base := (&url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host, Path: root}).JoinPath("openai/v1")

	keyName := catalog.Azure.KeyVariable
	key := cmp.Or(cfg.Env(keyName), cfg.Env("AZURE_OPENAI_AD_TOKEN"))
	client := wire.NewClient(keyName, key)
	if key == "" {
		if client, err = signIn(ctx); err != nil {
			return nil, problem.New(problem.Usage, "%s has no Azure credentials: %s", cfg.Name, wire.Scrub(err.Error(), "")).
				Try("set %s, or run az login", keyName)
		}
	}
	return openai.Hosted(cfg.ID(), base, client, wire.Options{NoTemperature: true, CompletionTokens: true}), nil
}

func signIn(ctx context.Context) (*wire.Client, error) {
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return wire.NewTokenClient("your Azure login", oauth2.ReuseTokenSource(nil, entra{ctx, credential}))
}

// entra gives Microsoft Entra's tokens for Azure OpenAI.
type entra struct {
	ctx        context.Context
	credential *azidentity.DefaultAzureCredential
}

func (e entra) Token() (*oauth2.Token, error) {
	token, err := e.credential.GetToken(e.ctx, policy.TokenRequestOptions{Scopes: []string{"https://cognitiveservices.azure.com/.default"}})
	return &oauth2.Token{AccessToken: token.Token, Expiry: token.ExpiresOn}, err
}
