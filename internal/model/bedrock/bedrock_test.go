package bedrock

import (
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/model/providertest"
)

const claude = "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0"

func TestProvider(t *testing.T) { providertest.Run(t, providertest.At(Open, claude)) }

func TestAWSCredentialsSignEachRequest(t *testing.T) {
	const arn = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc"
	server := providertest.Serve(t, modeltest.Options{})
	open := func(name, secret string) model.Provider {
		return providertest.At(Open, name, "AWS_BEARER_TOKEN_BEDROCK=", "AWS_ACCESS_KEY_ID=AKIDTEST", "AWS_SECRET_ACCESS_KEY="+secret, "AWS_SESSION_TOKEN=session-token")(t, server.URL)
	}
	for i, name := range []string{claude, "bedrock/" + arn} {
		providertest.Complete(t, open(name, providertest.Key), providertest.Request(1))
		providertest.Equal(t, "model", "bedrock/"+server.Requests()[i].Model, name)
	}
	providertest.Equal(t, "with a wrong secret", providertest.Fail(t, open(claude, "wrong"), providertest.Request(1)).Kind, model.Fatal)
}

func TestTemperatureIsDroppedForAModelThatRefusesIt(t *testing.T) {
	server := providertest.Serve(t, modeltest.Options{})
	p := providertest.At(Open, "bedrock/anthropic.claude-sonnet-5-5")(t, server.URL)
	for range 2 {
		providertest.Equal(t, "temperature", providertest.Complete(t, p, model.Request{User: "row"}).Temperature, nil)
	}
	providertest.Equal(t, "refused requests", server.Stats().Invalid, 1)
}

func TestDefaultURLNamesTheRegion(t *testing.T) {
	p := providertest.At(Open, claude)(t, "").(*provider)
	providertest.Equal(t, "URL", p.url, "https://bedrock-runtime.eu-west-1.amazonaws.com/model/us.anthropic.claude-haiku-4-5-20251001-v1%3A0/converse")
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	for want, env := range map[string]string{
		"needs an AWS region":    "AWS_REGION= AWS_DEFAULT_REGION=",
		"has no AWS credentials": "AWS_BEARER_TOKEN_BEDROCK= AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY=",
	} {
		providertest.Refuses(t, Open, claude, want, strings.Fields(env)...)
	}
}
