package bedrock

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/wire"
)

type object = map[string]any

type response struct {
	Output struct {
		Message struct{ Content []struct{ Text string } }
	}
	StopReason string
	Usage      struct {
		Input      int `json:"inputTokens"`
		Output     int `json:"outputTokens"`
		CacheRead  int `json:"cacheReadInputTokens"`
		CacheWrite int `json:"cacheWriteInputTokens"`
	}
}

func (p *provider) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	return p.http.Outcome(p.adapter.Send(req, func(o wire.Options) (model.Reply, error) { return p.post(ctx, request(req, o)) }))
}

func (res response) reply() (model.Reply, error) {
	if res.StopReason == "" {
		return model.Reply{}, model.Failf(model.Retry, "the server's response is not a finished message")
	}
	text := ""
	for _, block := range res.Output.Message.Content {
		text += block.Text
	}
	return wire.Reply(res.StopReason, text, model.Usage(res.Usage)), nil
}

func request(req model.Request, o wire.Options) object {
	inference := object{"maxTokens": req.MaxTokens + o.Thinking}
	if !o.NoTemperature {
		inference["temperature"] = 0
	}
	body := object{"inferenceConfig": inference, "messages": []object{{"role": "user", "content": []object{{"text": req.User}}}}}
	if text := o.System(req); text != "" {
		system := []object{{"text": text}}
		if o.MarkCache {
			system = append(system, object{"cachePoint": object{"type": "default"}})
		}
		body["system"] = system
	}
	if req.Schema != nil && o.Format == wire.JSONSchema {
		schema := object{"name": cmp.Or(req.SchemaName, "reply"), "schema": string(req.Schema)}
		body["outputConfig"] = object{"textFormat": object{"type": "json_schema", "structure": object{"jsonSchema": schema}}}
	}
	return body
}

func (p *provider) post(ctx context.Context, body object) (model.Reply, error) {
	data, _ := json.Marshal(body) // plain data
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url, bytes.NewReader(data))
	if err != nil {
		return model.Reply{}, err
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := p.http.Do(req)
	if err != nil {
		return model.Reply{}, err
	}
	defer res.Body.Close()
	var decoded response
	if err := json.NewDecoder(res.Body).Decode(&decoded); err != nil {
		return model.Reply{}, err
	}
	return decoded.reply()
}
