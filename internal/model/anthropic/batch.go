package anthropic

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/wire"
)

// batching is a provider with the Message Batches API, which Vertex AI has not.
type batching struct{ *provider }

// clockSkew is how far our clock may be ahead of the service's.
const clockSkew = 5 * time.Minute

var _ model.Batcher = batching{}

func (batching) BatchSize() int { return 100_000 }

func (p batching) BatchLine(key string, req model.Request) ([]byte, error) {
	return json.Marshal(map[string]any{"custom_id": key, "params": p.params(req, p.adapter.Options(req))})
}

func (p batching) Submit(ctx context.Context, _ model.Submission, lines [][]byte) (string, error) {
	body := slices.Concat([]byte(`{"requests":[`), bytes.Join(lines, []byte(",")), []byte("]}"))
	batch, err := p.messages.Batches.New(ctx, sdk.MessageBatchNewParams{}, option.WithRequestBody("application/json", body))
	if err != nil {
		return "", p.http.Failure(err)
	}
	return batch.ID, nil
}

// Find goes by time and size, as a batch carries no tag of ours.
func (p batching) Find(ctx context.Context, sub model.Submission) ([]string, error) {
	var ids []string
	batches := p.messages.Batches.ListAutoPaging(ctx, sdk.MessageBatchListParams{})
	for batches.Next() && batches.Current().CreatedAt.After(sub.At.Add(-clockSkew)) {
		n := batches.Current().RequestCounts
		if int(n.Processing+n.Succeeded+n.Errored+n.Canceled+n.Expired) == sub.Requests {
			ids = append(ids, batches.Current().ID)
		}
	}
	return ids, p.http.Failure(batches.Err())
}

func (p batching) Collect(ctx context.Context, id string, visit func(model.BatchResult) error) (bool, error) {
	batch, err := p.messages.Batches.Get(ctx, id, sdk.MessageBatchGetParams{})
	if err != nil {
		return wire.NotFound(err), p.http.Failure(err)
	}
	if batch.ProcessingStatus != sdk.MessageBatchProcessingStatusEnded {
		return false, nil
	}
	if !batch.ArchivedAt.IsZero() {
		return true, errors.New("its results are no longer kept")
	}
	results := p.messages.Batches.ResultsStreaming(ctx, id, sdk.MessageBatchResultsParams{})
	defer results.Close()
	for results.Next() {
		line := results.Current()
		result := model.BatchResult{Key: line.CustomID}
		switch line.Result.Type {
		case "succeeded":
			result.Reply, err = read(&line.Result.Message)
		case "errored":
			result.Reply, err = p.http.Outcome(model.Reply{}, wire.ParseError(http.StatusBadRequest, []byte(line.Result.Error.RawJSON())))
		default:
			continue
		}
		result.Failed = err != nil
		if err := visit(result); err != nil {
			return false, err
		}
	}
	return results.Err() == nil, p.http.Failure(results.Err())
}
