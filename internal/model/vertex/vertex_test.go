package vertex

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/model/providertest"
)

const (
	gemini = "vertex/gemini-2.5-pro"
	claude = "vertex/claude-haiku-4-5@20251001"
)

func TestGemini(t *testing.T) { providertest.Run(t, providertest.At(Open, gemini)) }
func TestClaude(t *testing.T) { providertest.Run(t, providertest.At(Open, claude)) }

func TestLoginGivesTheTokenAndTheProject(t *testing.T) {
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":3600}`, providertest.Key)
	}))
	defer tokens.Close()
	login := filepath.Join(t.TempDir(), "login.json")
	text := fmt.Sprintf(`{"type":"authorized_user","client_id":"c","client_secret":"s","refresh_token":"r","quota_project_id":"own","token_uri":%q}`, tokens.URL)
	if err := os.WriteFile(login, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	open := providertest.At(Open, gemini, "GOOGLE_OAUTH_ACCESS_TOKEN=", "GOOGLE_CLOUD_PROJECT=", "ANTHROPIC_VERTEX_PROJECT_ID=", "GOOGLE_APPLICATION_CREDENTIALS="+login)
	p := open(t, providertest.Serve(t, modeltest.Options{}).URL)
	providertest.Complete(t, p, providertest.Request(1))
	providertest.Equal(t, "the login's project is in the URL", strings.Contains(providertest.URL(p), "/projects/own/"), true)

	revoked := providertest.Serve(t, modeltest.Options{Fault: providertest.Always(modeltest.Revoked)})
	providertest.Equal(t, "a token that is refused", providertest.Fail(t, open(t, revoked.URL), providertest.Request(1)).Kind, model.Fatal)
}

func TestDefaultURLs(t *testing.T) {
	for location, host := range map[string]string{
		"global": "aiplatform.googleapis.com", "eu": "aiplatform.eu.rep.googleapis.com", "us-east5": "us-east5-aiplatform.googleapis.com",
	} {
		p := providertest.At(Open, gemini, "GOOGLE_CLOUD_LOCATION="+location)(t, "")
		providertest.Equal(t, "URL", providertest.URL(p), "https://"+host+"/v1/projects/demo/locations/"+location+"/endpoints/openapi")
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	providertest.Refuses(t, Open, gemini, "has no Google Cloud credentials", "GOOGLE_OAUTH_ACCESS_TOKEN=")
	providertest.Refuses(t, Open, gemini, "needs a Google Cloud project", "GOOGLE_CLOUD_PROJECT=", "ANTHROPIC_VERTEX_PROJECT_ID=")
	providertest.Refuses(t, Open, gemini, "is not a location", "GOOGLE_CLOUD_LOCATION=Europe West")
}
