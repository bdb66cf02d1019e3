package deploy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
)

// publish ends with an evaluator, or with the reason for there being none. The fit is safe on disk either way.
func (d *deployment) publish(ctx context.Context) error {
	err := d.reviewAndWrite(ctx)
	if errors.Is(err, publish.ErrConfidenceRefused) && !d.judge.Form.InlineConfidence {
		d.host.Events.Notice("Datadog refuses this judge's confidence field. It can end its reasoning with the confidence instead, and must then be measured again.")
		d.judge.Form.InlineConfidence = true
		err = d.reviewAndWrite(ctx)
	}
	kind, hint := problem.Of(err)
	switch {
	case err == nil, kind == problem.Gate, len(d.host.Interview.Missing) > 0, errors.Is(err, ask.ErrDeclined), errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, datadog.ErrVersioned):
		hint = "create it at " + d.host.Connected().EvaluationsURL() + " from the complete configuration in " + d.run.Folder.Path(run.EvaluatorFile)
	case errors.Is(err, datadog.ErrPendingDraft):
		hint = "have its author publish or discard the draft, or run judgefit publish with another --eval-name"
	case errors.Is(err, publish.ErrTaken):
		hint = "run judgefit publish with --replace, or with another --eval-name"
	case errors.Is(err, publish.ErrEnabled):
		hint = "run judgefit publish with another --eval-name"
	default:
		hint = strings.TrimPrefix(hint+"; the fit is kept, and judgefit publish tries again", "; ")
	}
	return problem.New(problem.NotPublished, "%w", err).Try("%s", hint)
}

// reviewAndWrite writes and verifies the evaluator, and only then changes the run.
func (d *deployment) reviewAndWrite(ctx context.Context) error {
	if err := d.review(ctx); err != nil {
		return err
	}
	client := d.host.Connected()
	d.judge.Evidence = d.judge.Evidence.Verify(d.publisher.offer.Templates(d.answers.name(d.run.Config.Labels)))
	spec, err := d.spec(ctx)
	if err != nil {
		return err
	}
	d.host.Events.Phase("Publishing " + spec.Name)
	busy, probeErr := client.HasTraffic(ctx, spec.MLApp)
	got, err := publish.Write(ctx, client, spec, d.publisher.replacing[spec.Name] != nil, d)
	if errors.Is(err, datadog.ErrVersioned) {
		// The configuration to paste is of this judge, so the run has to hold its score.
		return errors.Join(err, d.recordJudge(spec))
	}
	if err != nil {
		return err
	}
	if err := d.recordJudge(spec); err != nil {
		return err
	}
	sent := lastSent(d.run.Folder)
	if !publish.Same(sent, spec.Build()) {
		sent = got
		if err := d.Sending(got); err != nil {
			return err
		}
	}
	notes := spec.Notes(sent)
	switch {
	case probeErr != nil:
		notes = append(notes, fmt.Sprintf("Whether %s has traffic could not be checked: %v.", spec.MLApp, probeErr))
	case !busy:
		notes = append(notes, spec.MLApp+" has sent no spans in the last 30 days, so the evaluator cannot fire until it does.")
	}
	if got.Enabled() {
		notes = append(notes, "It was there already, and has since been enabled in Datadog. Nothing was written.")
	}
	if old := d.predecessor(); old.Enabled() {
		notes = append(notes, cutOver(old.Name(), spec.Name))
	}
	c := d.run.Config
	c.FidelityGap = append(c.FidelityGap, spec.ReadBackGaps(got, client.Backend())...)
	c.RecordEvaluator(run.Evaluator{
		Name: spec.Name, URL: client.EvaluationsURL(), MLApp: spec.MLApp, Scope: d.judge.Evidence.Scope,
		Enabled: got.Enabled(), Listed: true, Deployable: c.Labels[0].Leading().Deployable, Notes: notes,
	})
	return nil
}

// recordJudge makes the judge as it ships the run's, and leaves saving it to Conclude.
func (d *deployment) recordJudge(spec publish.Spec) error {
	if d.remeasured != nil {
		if err := d.recordMeasurement(); err != nil {
			return err
		}
	}
	c := d.run.Config
	d.run.Prompt, c.Judge = spec.Prompt, &spec.Prompt.Definition
	c.Settings.Datadog = d.answers.Settings.Datadog
	c.FidelityGap = spec.Gaps()
	if c.Final.BaseURL != "" {
		c.FidelityGap = append(c.FidelityGap, "The measured model was served at --base-url. That Datadog's model of the same name is the same model cannot be checked.")
	}
	return nil
}

// Replacing implements publish.Journal.
func (d *deployment) Replacing(old datadog.Evaluator) error {
	name := run.ReplacedDir + "/" + old.Name() + time.Now().UTC().Format("-2006-01-02-150405.000") + ".json"
	d.host.Events.Notice("A copy of the evaluator that is being replaced is in " + d.run.Folder.Path(name) + ".")
	return saveEvaluator(d.run.Folder, name, old)
}

// Sending implements publish.Journal.
func (d *deployment) Sending(e datadog.Evaluator) error {
	return saveEvaluator(d.run.Folder, run.EvaluatorFile, e)
}

// Pay implements publish.Journal.
func (d *deployment) Pay(ctx context.Context, req model.Request, send func() (model.Usage, error)) error {
	return d.budget.Meter.Pay(ctx, d.model, req, d.budget.Replies, send)
}

func saveEvaluator(folder run.Folder, name string, e datadog.Evaluator) error {
	body, err := e.Body()
	if err != nil {
		return err
	}
	return folder.WriteJSON(name, json.RawMessage(body))
}

// lastSent is the evaluator that the folder's run last tried to write, or nil.
func lastSent(folder run.Folder) datadog.Evaluator {
	var body struct {
		Data struct{ Attributes datadog.Evaluator }
	}
	if folder.ReadJSON(run.EvaluatorFile, &body) != nil {
		return nil
	}
	return body.Data.Attributes
}
