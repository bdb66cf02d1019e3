package modeltest

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/judgefit/judgefit/internal/model"
)

// Claude plays the claude program on this process's arguments and streams, and returns
// its exit code. Call it from a main, or from a test binary that is on the PATH under
// that name. It fails when it is run without one of the safeguards that keep a row's
// text from reading files or running tools.
// Its user has verbose on, and a company's login in their settings. Of the options, it uses Answer and Fault.
func Claude(opts Options) int {
	req, id, err := claudeRequest()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		return 1
	}
	var fault Fault
	if opts.Fault != nil {
		fault = opts.Fault(0, req)
	}
	reply := completed(req, opts.Answer(req))
	out := object{
		"type": "result", "subtype": "success", "is_error": false, "stop_reason": "end_turn",
		"usage": anthropicUsage(reply.Usage), "modelUsage": object{id: object{}},
	}
	switch {
	case fault != "":
		status, _ := anthropic{}.fail(fault, "")
		out["is_error"], out["api_error_status"], out["result"] = true, status, "API Error: injected "+fault
	case reply.Stop == model.TooLong:
		out["is_error"], out["result"] = true, "Prompt is too long"
	case reply.Stop == model.CutOff:
		out["is_error"], out["stop_reason"] = true, "max_tokens"
	case reply.Stop != model.Done:
		out["is_error"], out["stop_reason"] = true, "refusal"
	case req.Schema == nil:
		out["result"] = reply.Text
	case json.Valid([]byte(reply.Text)):
		out["structured_output"] = json.RawMessage(reply.Text)
	default:
		out["is_error"], out["subtype"] = true, "error_max_structured_output_retries"
	}
	if json.NewEncoder(os.Stdout).Encode([]object{{"type": "system", "subtype": "init"}, out}) != nil || out["is_error"] == true {
		return 1
	}
	return 0
}

// claudeSafeguards are the flags that must be given, with their values.
var claudeSafeguards = map[string]string{
	"p": "true", "output-format": "json", "tools": "", "disallowedTools": "mcp__*", "strict-mcp-config": "true",
	"safe-mode": "true", "setting-sources": "user", "disable-slash-commands": "true", "permission-mode": "dontAsk",
	"no-session-persistence": "true", "settings": `{"switchModelsOnFlag":false,"disableAllHooks":true,"env":{"CLAUDE_CODE_DISABLE_ATTACHMENTS":"1"}}`,
}

func claudeRequest() (req model.Request, id string, err error) {
	flags := flag.NewFlagSet("claude", flag.ContinueOnError)
	for name, want := range claudeSafeguards {
		if want == "true" {
			flags.Bool(name, false, "")
		} else {
			flags.String(name, "default", "")
		}
	}
	flags.StringVar(&id, "model", "", "")
	schema, systemFile := flags.String("json-schema", "", ""), flags.String("system-prompt-file", "", "")
	if err := flags.Parse(os.Args[1:]); err != nil {
		return req, "", err
	}
	for name, want := range claudeSafeguards {
		if flags.Lookup(name).Value.String() != want {
			return req, "", fmt.Errorf("--%s must be %q", name, want)
		}
	}
	if os.Getenv("CLAUDECODE") != "" {
		return req, "", errors.New("claude cannot be launched inside another session")
	}
	system, systemErr := os.ReadFile(*systemFile)
	user, userErr := io.ReadAll(os.Stdin)
	here, dirErr := os.ReadDir(".")
	if err := errors.Join(systemErr, userErr, dirErr); err != nil {
		return req, "", err
	}
	if len(here) > 0 || os.Getenv("CLAUDE_CODE_DISABLE_ATTACHMENTS") != "1" || strings.HasPrefix(string(user), "/") {
		return req, "", errors.New("the prompt could read files or run a command")
	}
	req = model.Request{System: string(system), User: string(user)}
	if *schema != "" {
		req.Schema = json.RawMessage(*schema)
	}
	return req, id, nil
}
