package check

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
)

// verdictReaders is how many rows' verdicts are asked for at once, which the slowest backend allows.
const verdictReaders = 4

// Deployed is the live evaluator against the people, on the rows that it sampled.
type Deployed struct {
	Rival
	// Local is the local judge's score on those rows, and Agreement how often one pass of it says the same.
	Local     stats.Summary `json:"local_score"`
	Agreement stats.Share   `json:"agreement"`
	// Difference is the evaluator's score less the local judge's first pass.
	Difference   float64    `json:"difference"`
	DifferenceCI [2]float64 `json:"difference_ci_95"`
}

func (k *checker) findEvaluator() error {
	k.result.Evaluator = k.req.Common.Flags.EvalName
	if k.result.Evaluator == "" && k.config.Evaluator != nil {
		k.result.Evaluator = k.config.Evaluator.Name
	}
	switch {
	case !origin.IsQueue(k.session.Reading):
		return problem.New(problem.Usage, "--deployed reads verdicts from the spans of a Datadog queue, and the source is a file").Try("name the queue")
	case k.result.Evaluator == "":
		return problem.New(problem.Usage, "this run has published no evaluator").Try("run judgefit publish, or name the evaluator with --eval-name")
	}
	return nil
}

// liveVerdicts gives what the evaluator said of the rows that it sampled.
func (k *checker) liveVerdicts(ctx context.Context) (measure.Verdicts, error) {
	wanted := make(map[string]corpus.Row, len(k.rows))
	for _, row := range k.rows {
		wanted[row.ID] = row
	}
	var mu sync.Mutex
	var live measure.Verdicts
	var done, unclear int
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(verdictReaders)
	for _, row := range k.source.Dataset.Rows {
		labelled, scored := wanted[row.ID]
		if !scored || inner.Err() != nil {
			continue
		}
		group.Go(func() error {
			verdicts, err := k.source.Queue.Verdicts(inner, k.source.Dataset, row, k.result.Evaluator)
			mu.Lock()
			defer mu.Unlock()
			if labels := agreedLabels(k.prompt, row, verdicts); labels != nil {
				live = append(live, measure.Verdict{Row: labelled, Passes: []judge.Pass{{Labels: labels}}})
			} else if len(verdicts) > 0 {
				unclear++
				live = append(live, measure.Verdict{Row: labelled, Passes: []judge.Pass{{Failure: judge.Unparseable}}})
			}
			done++
			k.session.Budget.Progress("Reading the evaluator's verdicts", done, len(k.rows))
			return err
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	if unclear > 0 {
		k.warn("On %d rows the evaluator's verdicts differ between spans, or are no value of the label. They count as unanswered.", unclear)
	}
	if len(live) == unclear {
		return nil, problem.New(problem.Gate, "the evaluator %s has no usable verdict on any of the %d rows", k.result.Evaluator, len(k.rows)).
			Try("it scores only a sample of what arrives after it is enabled; label some spans that it has scored")
	}
	if len(k.holdout) == 0 {
		return live, nil
	}
	who := "the evaluator " + k.result.Evaluator
	k.warn("%s", judging.OpeningWarning(who, len(k.holdout)))
	_, err := k.session.Run.Folder.OpenHoldout(k.config, run.Opening{Version: k.config.BestVersion, Judge: k.prompt.Hash(), Model: who}, k.holdout)
	return live, err
}

// agreedLabels reads a row's verdicts. It is nil unless they say one thing.
func agreedLabels(prompt *judge.Prompt, row trace.Row, verdicts []datadog.Verdict) (agreed []label.Value) {
	for _, verdict := range verdicts {
		if row.Content.Type == trace.OneSpan && verdict.SpanID != row.Content.SpanID {
			continue
		}
		labels := readVerdict(prompt, verdict.Value)
		if labels == nil || agreed != nil && !slices.Equal(agreed, labels) {
			return nil
		}
		agreed = labels
	}
	return agreed
}

// readVerdict reads a typed value, the judge's own object, or what the post-processing
// function of package publish makes of that: "topic: billing; issues: rude, slow".
func readVerdict(prompt *judge.Prompt, value any) (labels []label.Value) {
	text, isText := value.(string)
	if !isText {
		data, _ := json.Marshal(value) // it was decoded from JSON
		text = string(data)
	}
	if pass := prompt.Read(text); pass.Failure == "" {
		return pass.Labels
	}
	for i, schema := range prompt.Labels {
		part, found := text, true
		if len(prompt.Labels) > 1 {
			part, found = strings.CutPrefix(text, schema.Name+": ")
		}
		if i+1 < len(prompt.Labels) {
			next := prompt.Labels[i+1].Name + ": "
			part, text, _ = strings.Cut(part, "; "+next)
			text = next + text
		}
		parsed, err := schema.Parse(shownValue(schema, part))
		if !found || err != nil {
			return nil
		}
		labels = append(labels, parsed)
	}
	return labels
}

// shownValue splits a multi-select label's options, which may hold the comma that joins them.
func shownValue(schema label.Schema, text string) any {
	if schema.Type != label.MultiSelect {
		return text
	}
	options := []any{}
	if text == "(none)" || json.Unmarshal([]byte(text), &options) == nil {
		return options
	}
	for parts := strings.Split(text, ", "); len(parts) > 0; {
		n := len(parts)
		for n > 1 && !slices.ContainsFunc(schema.Options, func(o string) bool { return label.Fold(o) == label.Fold(strings.Join(parts[:n], ", ")) }) {
			n--
		}
		options, parts = append(options, strings.Join(parts[:n], ", ")), parts[n:]
	}
	return options
}

// compareLive sets the evaluator against the people and the local judge, on the rows that it scored.
func compareLive(scorer stats.Scorer, i int, local, live measure.Verdicts) *Deployed {
	c := measure.Compare(scorer, i, local, live, measure.Verdict.First)
	var trials []stats.Trial
	for n, ours := range c.Before {
		if !ours.First(i).IsZero() && !c.After[n].First(i).IsZero() {
			trials = append(trials, stats.Trial{Group: ours.Row.Group, Happened: ours.First(i) == c.After[n].First(i)})
		}
	}
	return &Deployed{rivalOf(scorer, i, c), scorer.Summarize(c.Before.Observations(i)), stats.ShareOf(trials), c.Difference, c.Interval}
}
