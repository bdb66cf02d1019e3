package claudecli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/wire"
)

// result is what claude prints with --output-format json.
type result struct {
	Type       string          `json:"type"`
	Subtype    string          `json:"subtype"`
	IsError    bool            `json:"is_error"`
	Text       string          `json:"result"`
	Errors     []string        `json:"errors"`
	Structured json.RawMessage `json:"structured_output"`
	StopReason string          `json:"stop_reason"`
	Status     int             `json:"api_error_status"`
	Models     map[string]any  `json:"modelUsage"`
	Usage      struct {
		Input      int `json:"input_tokens"`
		Output     int `json:"output_tokens"`
		CacheRead  int `json:"cache_read_input_tokens"`
		CacheWrite int `json:"cache_creation_input_tokens"`
	} `json:"usage"`
}

func (p *provider) read(req model.Request, stdout []byte, stderr string, exit error) (model.Reply, error) {
	// With verbose on, claude prints all of its events.
	if events := gjson.ParseBytes(stdout); events.IsArray() {
		stdout = []byte(events.Get(`#(type=="result")`).Raw)
	}
	var r result
	if json.Unmarshal(stdout, &r) != nil || r.Type != "result" {
		said := wire.Scrub(cmp.Or(stderr, string(stdout), fmt.Sprint(exit)), p.key)
		if strings.Contains(said, "unknown option") {
			return model.Reply{}, model.Failf(model.Fatal, "claude lacks a flag that keeps rows away from your files: %s", said).
				Try("run claude update, or choose another model with --model")
		}
		return model.Reply{}, model.Failf(model.Rejected, "claude gave no result: %s", said).Try("check that claude -p works")
	}
	reply := model.Reply{Usage: model.Usage(r.Usage)}
	if req.ExtraRoom > 0 {
		reply.MaxTokens = outputLimit(req)
	}
	answered := r.Subtype == "success" && !r.IsError
	switch {
	case r.StopReason == "refusal" && strings.Contains(r.Text, "reasoning_extraction"):
		reply.Stop = model.FieldRefused
	case r.StopReason == "refusal":
		reply.Stop = model.Refused
	case r.StopReason == "max_tokens":
		reply.Stop = model.CutOff
	case r.Subtype == "error_max_structured_output_retries":
		reply.Stop = model.Done // paid for and empty, which the reader finds unreadable
	case !answered:
		return p.explain(r)
	case !p.answeredBy(r.Models):
		return model.Reply{}, model.Failf(model.Rejected, "claude answered with %s", wire.Scrub(strings.Join(slices.Sorted(maps.Keys(r.Models)), ", "), p.key)).
			Try("name that model with --model, or remove the setting that switches models")
	case req.Schema == nil:
		reply.Stop, reply.Text = model.Done, r.Text
	default:
		reply.Stop, reply.Text = model.Done, string(r.Structured)
	}
	return reply, nil
}

var modelName = regexp.MustCompile(`^(claude-[\w-]+|fable|opus|sonnet|haiku)(\[|$)`)

// answeredBy checks that the model asked for took part. An alias such as "default" names
// none, and passes. So does a company's own name for a model, which tells nothing.
func (p *provider) answeredBy(models map[string]any) bool {
	asked := modelName.FindStringSubmatch(p.id)
	return asked == nil || len(models) == 0 || slices.ContainsFunc(slices.Collect(maps.Keys(models)), func(used string) bool {
		return strings.Contains(used, asked[1]) || !strings.Contains(used, "claude-")
	})
}

// explain reads a failed result as the API error behind it.
func (p *provider) explain(r result) (model.Reply, error) {
	e := &wire.ServiceError{Status: r.Status, Message: cmp.Or(r.Text, strings.Join(r.Errors, "; "), r.Subtype)}
	said := wire.Scrub(e.Message, p.key)
	switch {
	case e.Mentions("prompt is too long"):
		return model.Reply{Stop: model.TooLong}, nil
	case e.Status == http.StatusUnauthorized || e.Mentions("/login", "not logged in"):
		return model.Reply{}, model.Failf(model.Fatal, "%s", said).Try("run claude and sign in, then run the same command")
	case e.Mentions("hit your", "limit reached") && !e.Mentions("rate limit reached"): // the plan's limit, not a passing 429
		return model.Reply{}, model.Failf(model.Fatal, "%s", said).Try("run the same command once the limit resets; it resumes where it stopped")
	case e.Status == 0:
		return model.Reply{}, model.Failf(model.Retry, "%s", said)
	}
	return wire.NewClient("claude's login", p.key).Outcome(model.Reply{}, e)
}
