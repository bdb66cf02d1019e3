// Package bedrock is the provider of bedrock/ID: Amazon Bedrock's Converse API, which
// serves all of its models, with a Bedrock API key or AWS credentials.
package bedrock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/model/wire"
	"github.com/judgefit/judgefit/internal/problem"
)

const thinking = 8192

// regionName keeps a setting from changing the host that a key is sent to.
var regionName = regexp.MustCompile(`^[a-z0-9-]+$`)

type provider struct {
	url     string
	traits  model.Traits
	http    *wire.Client
	adapter *wire.Adapter
}

// Open is the model.Opener of bedrock/ID.
func Open(ctx context.Context, cfg model.Config) (model.Provider, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(cmp.Or(cfg.Env("AWS_REGION"), cfg.Env("AWS_DEFAULT_REGION"))))
	if err != nil {
		return nil, problem.New(problem.Usage, "the AWS settings cannot be read: %w", err).Try("check AWS_PROFILE and ~/.aws/config")
	}
	if !regionName.MatchString(settings.Region) {
		return nil, problem.New(problem.Usage, "%s needs an AWS region", cfg.Name).Try("set AWS_REGION to one like us-east-1")
	}
	base, err := cfg.URL("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "https://bedrock-runtime."+settings.Region+".amazonaws.com")
	if err != nil {
		return nil, err
	}
	keyName := catalog.Bedrock.KeyVariable
	client := wire.NewClient(keyName, cfg.Env(keyName))
	if cfg.Env(keyName) == "" {
		if _, err := settings.Credentials.Retrieve(ctx); err != nil {
			return nil, problem.New(problem.Usage, "%s has no AWS credentials: %s", cfg.Name, wire.Scrub(err.Error(), "")).
				Try("run aws sso login, or set AWS_PROFILE, or AWS_ACCESS_KEY_ID with AWS_SECRET_ACCESS_KEY, or %s", keyName)
		}
		client = wire.NewSigningClient("your AWS credentials and their access to this model", signer(settings))
	}
	p := &provider{
		url: catalog.Converse.URL(base.String(), cfg.ID()), http: client,
		traits: model.Traits{URL: base.String(), Hosted: true, Thinking: thinking},
	}
	claude := catalog.IsClaude(cfg.Name)
	if claude {
		p.traits.CachePrefix = 512
	}
	p.adapter = wire.NewAdapter(wire.Options{Thinking: thinking, MarkCache: claude})
	return p, nil
}

func (p *provider) Traits() model.Traits { return p.traits }

func signer(settings aws.Config) func(*http.Request) error {
	signature := v4.NewSigner()
	return func(req *http.Request) error {
		credentials, err := settings.Credentials.Retrieve(req.Context())
		if err != nil {
			return err
		}
		body, err := req.GetBody()
		if err != nil {
			return err
		}
		hash := sha256.New()
		if _, err := io.Copy(hash, body); err != nil {
			return err
		}
		return signature.SignHTTP(req.Context(), credentials, req, hex.EncodeToString(hash.Sum(nil)), "bedrock", settings.Region, time.Now())
	}
}
