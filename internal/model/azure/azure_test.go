package azure

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/model/providertest"
)

const name = "azure/my-deployment"

// TestMain puts this binary on the PATH as az.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"az": func() {
		if os.Getenv("SIGNED_OUT") != "" {
			os.Exit(1)
		}
		fmt.Printf(`{"accessToken":%q,"expires_on":%d}`, providertest.Key, time.Now().Add(time.Hour).Unix())
	}})
}

func TestProvider(t *testing.T) { providertest.Run(t, providertest.At(Open, name)) }

func TestLoginStandsInForAKey(t *testing.T) {
	server := providertest.Serve(t, modeltest.Options{})
	p := providertest.At(Open, name, "AZURE_OPENAI_API_KEY=", "AZURE_OPENAI_AD_TOKEN=")(t, server.URL)
	providertest.Complete(t, p, providertest.Request(1))
	providertest.Equal(t, "deployment", server.Requests()[0].Model, "my-deployment")
	providertest.Equal(t, "refused requests", server.Stats().Invalid, 0)
}

func TestEachFormOfTheEndpoint(t *testing.T) {
	const host = "https://r.openai.azure.com"
	for _, rest := range []string{"", "/", "/openai", "/openai/v1/", "/openai/deployments/d/chat/completions?api-version=2025-01-01-preview"} {
		providertest.Equal(t, "URL for "+rest, providertest.URL(providertest.At(Open, name)(t, host+rest)), host+"/openai/v1")
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	providertest.Refuses(t, Open, name, "needs the address", "AZURE_OPENAI_ENDPOINT=")
	providertest.Refuses(t, Open, name, "has no Azure credentials", "AZURE_OPENAI_API_KEY=", "AZURE_OPENAI_AD_TOKEN=", "SIGNED_OUT=1")
}
