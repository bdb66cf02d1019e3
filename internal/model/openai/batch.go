package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	sdk "github.com/openai/openai-go/v3"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/wire"
)

const (
	endpoint = sdk.BatchNewParamsEndpointV1ChatCompletions
	tagName  = "judgefit"
	// The uploaded rows are needed for the batch's one day, and should not outstay it for long.
	inputLifetime = 3 * 24 * time.Hour
	clockSkew     = 24 * time.Hour
)

// batching is a provider whose server may have the Batch API, which Ollama has not.
type batching struct{ *provider }

var _ model.Batcher = batching{}

func (batching) BatchSize() int { return 50_000 }

// BatchLine writes for OpenAI's own service whatever the URL, as a batch has no quick
// refusal to learn from.
func (p batching) BatchLine(key string, req model.Request) ([]byte, error) {
	o := p.adapter.Options(req)
	o.NoTemperature, o.CompletionTokens = true, true
	line, err := json.Marshal(map[string]any{
		"custom_id": key, "method": http.MethodPost, "url": endpoint, "body": p.params(req, o),
	})
	return append(line, '\n'), err
}

func (p batching) Submit(ctx context.Context, sub model.Submission, lines [][]byte) (string, error) {
	file, err := p.api.Files.New(ctx, sdk.FileNewParams{
		File:         sdk.File(bytes.NewReader(bytes.Join(lines, nil)), "judgefit.jsonl", "application/jsonl"),
		Purpose:      sdk.FilePurposeBatch,
		ExpiresAfter: sdk.FileNewParamsExpiresAfter{Seconds: int64(inputLifetime.Seconds())},
	})
	if err != nil {
		return "", p.http.Failure(err)
	}
	batch, err := p.api.Batches.New(ctx, sdk.BatchNewParams{
		InputFileID: file.ID, Endpoint: endpoint, CompletionWindow: sdk.BatchNewParamsCompletionWindow24h,
		Metadata: map[string]string{tagName: sub.Tag},
	})
	if err != nil {
		return "", p.http.Failure(err)
	}
	return batch.ID, nil
}

func (p batching) Find(ctx context.Context, sub model.Submission) ([]string, error) {
	list := p.api.Batches.ListAutoPaging(ctx, sdk.BatchListParams{Limit: sdk.Int(100)})
	for list.Next() && list.Current().CreatedAt > sub.At.Add(-clockSkew).Unix() {
		if list.Current().Metadata[tagName] == sub.Tag {
			return []string{list.Current().ID}, nil
		}
	}
	return nil, p.http.Failure(list.Err())
}

func (p batching) Collect(ctx context.Context, id string, visit func(model.BatchResult) error) (bool, error) {
	batch, err := p.api.Batches.Get(ctx, id)
	if err != nil {
		return wire.NotFound(err), p.http.Failure(err)
	}
	switch batch.Status {
	case sdk.BatchStatusFailed:
		return true, p.whyFailed(batch)
	case sdk.BatchStatusCompleted, sdk.BatchStatusExpired, sdk.BatchStatusCancelled:
	default:
		return false, nil
	}
	for _, file := range []string{batch.OutputFileID, batch.ErrorFileID} {
		if file == "" {
			continue
		}
		if err := p.readResults(ctx, file, visit); err != nil {
			return wire.NotFound(err), p.http.Failure(err)
		}
	}
	return true, nil
}

func (p batching) whyFailed(batch *sdk.Batch) error {
	e := &wire.ServiceError{Status: http.StatusBadRequest, Message: "the service gave no reason"}
	if causes := batch.Errors.Data; len(causes) > 0 {
		e.Message = causes[0].Message
		if causes[0].Code == "token_limit_exceeded" {
			e.Status = http.StatusTooManyRequests
		}
	}
	return p.http.Failure(e)
}

func (p batching) readResults(ctx context.Context, file string, visit func(model.BatchResult) error) error {
	res, err := p.api.Files.Content(ctx, file)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	for lines := json.NewDecoder(res.Body); ; {
		var line struct {
			Key      string `json:"custom_id"`
			Response *struct {
				Status int `json:"status_code"`
				Body   json.RawMessage
			}
			Error struct{ Code string }
		}
		if err := lines.Decode(&line); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if line.Error.Code == "batch_expired" || line.Error.Code == "batch_cancelled" {
			continue
		}
		result := model.BatchResult{Key: line.Key, Failed: true}
		if res := line.Response; res != nil {
			result.Reply, err = read(res.Body)
			if res.Status != http.StatusOK {
				result.Reply, err = p.http.Outcome(model.Reply{}, wire.ParseError(res.Status, res.Body))
			}
			result.Failed = err != nil
		}
		if err := visit(result); err != nil {
			return err
		}
	}
}
