package datadogtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// The organisation has one account each with openai and anthropic, and they know these models.
const (
	Model       = "simulated"
	SecondModel = "simulated-large" // with openai it refuses max_tokens, as a reasoning model does
	LockedModel = "locked"          // listed, but without access
)

// Claude is served by the anthropic account under Faults.Clouds. It refuses a reply field named "reasoning", and Datadog does not say why.
const Claude = "claude-sonnet-5-5"

// AzureDeployment is the name under which the Azure account serves Model, and no other.
const AzureDeployment = "judge-prod"

// Inference is one call of the model.
type Inference struct {
	Model        string
	System, User string
	Schema       json.RawMessage
	Temperature  *float64
}

func accountID(provider string) string { return provider + "-account" }

func (s *Server) accounts(provider string) (ids []string, known bool) {
	if !slices.Contains(append([]string{"openai", "anthropic"}, sdkSpellings...), provider) {
		return nil, false
	}
	if provider == "llmproxy" || slices.Contains(sdkSpellings, provider) && !s.faults.Clouds {
		return nil, true
	}
	if s.faults.BrokenAccount || s.faults.NoWorkingAccount {
		ids = append(ids, provider+"-broken")
	}
	if !s.faults.NoWorkingAccount {
		ids = append(ids, accountID(provider))
	}
	return ids, true
}

func (s *Server) listAccounts(r *http.Request) reply {
	provider := r.PathValue("provider")
	ids, known := s.accounts(provider)
	if !known {
		return s.violation("%q is not an integration", provider)
	}
	accounts := []object{}
	for _, id := range ids {
		account := object{"id": id, "account_id": "external-" + id, "account_name": strings.ReplaceAll(id, "-", " "), "integration": provider}
		switch provider {
		case "vertex_ai":
			account["vertex_ai_metadata"] = object{"project_ids": []string{"shop-prod"}}
		case "azure_openai":
			account["azure_openai_metadata"] = object{"resource_name": "shop", "deployment_id": AzureDeployment}
		}
		accounts = append(accounts, account)
	}
	return ok(accounts)
}

func (s *Server) hasAccount(r *http.Request) bool {
	ids, _ := s.accounts(r.PathValue("provider"))
	return slices.Contains(ids, r.PathValue("account"))
}

func (s *Server) listModels(r *http.Request) reply {
	if !s.hasAccount(r) {
		return refuse(http.StatusBadRequest, "unknown account")
	}
	provider := r.PathValue("provider")
	var models []object
	ids := []string{Model, SecondModel, LockedModel}
	if s.faults.Clouds && provider == "anthropic" {
		ids = append(ids, Claude)
	}
	for _, id := range ids {
		models = append(models, object{
			"id": provider + "/" + id, "model_id": id, "model_display_name": id, "has_access": id == Model || id == Claude || id == SecondModel && provider != "azure_openai", "json_schema": true,
			"integration": provider, "integration_display_name": provider, "provider": provider, "provider_display_name": provider,
		})
	}
	return ok(models)
}

func (s *Server) infer(r *http.Request) reply {
	var request struct {
		Model    string `json:"model_id"`
		Messages []struct {
			Role    string `json:"role"`
			Content string `json:"content"`
		} `json:"messages"`
		Temperature *float64                  `json:"temperature"`
		Schema      string                    `json:"json_schema"`
		MaxTokens   int                       `json:"max_tokens"`
		Bedrock     struct{ Region string }   `json:"bedrock_metadata"`
		Vertex      struct{ Location string } `json:"vertex_ai_metadata"`
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || len(request.Messages) == 0 || request.Schema != "" && !json.Valid([]byte(request.Schema)) {
		return s.violation("an inference needs model_id, messages, and any json_schema as a string that holds JSON")
	}
	s.mu.Lock()
	known, faults, answer := s.hasAccount(r), s.faults, s.answer
	s.mu.Unlock()
	if !known {
		return refuse(http.StatusBadRequest, "unknown account")
	}
	call := Inference{Model: request.Model, Schema: json.RawMessage(request.Schema), Temperature: request.Temperature}
	for _, m := range request.Messages {
		if m.Role == "system" {
			call.System += m.Content
		} else {
			call.User += m.Content
		}
	}
	body := object{"model_id": request.Model, "messages": request.Messages}
	content, finish, read := "", "", 0
	switch {
	case strings.HasSuffix(r.PathValue("account"), "-broken"):
		body["error_response"] = object{"type": "authentication_error", "message": "the provider rejected the account's API key"}
	case call.Model == Claude && strings.Contains(request.Schema, `"reasoning":`):
		finish = "refusal"
	case call.Model != Model && call.Model != SecondModel && call.Model != Claude:
		body["error_response"] = object{"type": "not_found_error", "message": "no access to model " + call.Model}
	case r.PathValue("provider") == "amazon_bedrock" && request.Bedrock.Region == "", r.PathValue("provider") == "vertex_ai" && request.Vertex.Location == "":
		return refuse(http.StatusBadRequest, "the region or location is required")
	case r.PathValue("provider") == "openai" && call.Model == SecondModel && request.MaxTokens > 0:
		body["error_response"] = object{"type": "invalid_request_error", "message": "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."}
	case faults.RefuseTemperature && call.Temperature != nil:
		body["error_response"] = object{"type": "invalid_request_error", "message": "temperature is not supported by this model"}
	default:
		content, finish, read = answer(call), "stop", len(call.System+call.User)/4
	}
	body["response"] = object{
		"content": content, "finish_reason": finish, "assessment": nil, "inference_codes": []object{}, "tools": []object{},
		"input_tokens": read, "output_tokens": len(content) / 4, "total_tokens": read + len(content)/4, "latency": 1,
	}
	return ok(body)
}
