package exports

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// verdict is what a target recorded for a row.
type verdict struct {
	Labels map[string]any
	Pass   bool
	Error  string
}

// target loads the export in dir, judges the rows, and returns the verdicts by row id.
type target struct {
	format, variable string
	judge            func(t *testing.T, program, dir string, rows []map[string]any) map[string]verdict
}

var targets = []target{{"promptfoo", "JUDGEFIT_PROMPTFOO", runPromptfoo}, {"mlflow", "JUDGEFIT_PYTHON", runMLflow}}

// command runs in dir with none of the user's keys or settings. promptfoo reports to its
// makers even when told not to, so all but loopback goes to a proxy here that refuses it.
func command(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Logf("kept %s from reaching %s", filepath.Base(program), r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "JUDGEFIT_API_KEY=" + key, "ANTHROPIC_API_KEY=" + key,
		"AWS_BEARER_TOKEN_BEDROCK=" + key, "GOOGLE_OAUTH_ACCESS_TOKEN=" + key,
		"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1",
		"PROMPTFOO_DISABLE_TELEMETRY=1", "PROMPTFOO_DISABLE_UPDATE=1", "PROMPTFOO_DISABLE_SHARING=1",
		"MLFLOW_DISABLE_TELEMETRY=true", "DO_NOT_TRACK=true",
	}
	return cmd
}

func save(t *testing.T, path string, v any) {
	t.Helper()
	data, err := json.Marshal(v)
	if err := errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, path string, v any) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err := errors.Join(err, json.Unmarshal(data, v)); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(data), key) {
		t.Errorf("%s holds the key", path)
	}
}

func runPromptfoo(t *testing.T, program, dir string, rows []map[string]any) map[string]verdict {
	var tests []any
	for _, row := range rows {
		tests = append(tests, map[string]any{"vars": row})
	}
	save(t, filepath.Join(dir, "tests.yaml"), tests) // JSON is YAML
	return evalPromptfoo(t, program, dir, "promptfooconfig.yaml")
}

func evalPromptfoo(t *testing.T, program, dir, config string) map[string]verdict {
	const someTestFailed = 100
	cmd := command(t, dir, program, "eval", "-c", config, "--no-cache", "--no-share", "--no-table", "-o", "results.json")
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != someTestFailed {
		t.Fatalf("promptfoo: %v\n%s", err, output)
	}
	var file struct {
		Results struct {
			Results []struct {
				Vars          struct{ ID string }
				Success       bool
				Error         string
				GradingResult struct {
					ComponentResults []struct{ Metadata verdict }
				}
			}
		}
	}
	load(t, filepath.Join(dir, "results.json"), &file)
	verdicts := map[string]verdict{}
	for _, result := range file.Results.Results {
		v := verdict{Pass: result.Success, Error: result.Error}
		if parts := result.GradingResult.ComponentResults; len(parts) > 0 && parts[0].Metadata.Labels != nil {
			v.Labels, v.Error = parts[0].Metadata.Labels, "" // promptfoo also puts a failure's reason in Error
		}
		verdicts[result.Vars.ID] = v
	}
	return verdicts
}

func runMLflow(t *testing.T, python, dir string, rows []map[string]any) (verdicts map[string]verdict) {
	script, err := filepath.Abs("run_mlflow.py")
	if err != nil {
		t.Fatal(err)
	}
	save(t, filepath.Join(dir, "rows.json"), rows)
	if output, err := command(t, dir, python, script, dir, "rows.json", "results.json").CombinedOutput(); err != nil {
		t.Fatalf("MLflow: %v\n%s", err, output)
	}
	load(t, filepath.Join(dir, "results.json"), &verdicts)
	return verdicts
}
