package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/model"
)

// Why a name cannot be written to.
var (
	ErrTaken   = errors.New("the name is taken by another evaluator")
	ErrEnabled = errors.New("the name is taken by an enabled evaluator, which is never overwritten")
)

// ErrConfidenceRefused is a typed output that was refused in every form, and has a confidence field.
var ErrConfidenceRefused = errors.New("the confidence field of the output schema was refused")

// Journal keeps the record of a write, because Datadog keeps no history. An error from it stops the write.
type Journal interface {
	// Replacing is given an evaluator before it is overwritten.
	Replacing(old datadog.Evaluator) error
	// Sending is given each configuration before it is sent.
	Sending(e datadog.Evaluator) error
	// Pay counts the model call that send makes, or refuses it with model.ErrBudget.
	Pay(ctx context.Context, req model.Request, send func() (model.Usage, error)) error
}

// Write makes the evaluator exist, and returns it as it was read back. It writes nothing
// when the name already holds the same evaluator, so it is safe to repeat.
//
// With ErrConfidenceRefused nothing has landed, and the caller may measure the
// judge with judge.Form.InlineConfidence and write that.
func Write(ctx context.Context, client *datadog.Client, s Spec, replace bool, journal Journal) (datadog.Evaluator, error) {
	old, err := client.Evaluator(ctx, s.Name)
	switch {
	case err != nil:
		return nil, err
	case Same(old, s.Build()):
		return old, listed(ctx, client, s.Name)
	case old != nil && old.Enabled():
		return nil, ErrEnabled
	case old != nil && !replace:
		return nil, ErrTaken
	case old != nil:
		if err := journal.Replacing(old); err != nil {
			return nil, err
		}
	}
	s.Route, err = s.Route.working(ctx, client, journal)
	if err != nil {
		return nil, err
	}
	refusal := put(ctx, client, s, old, journal)

	// A write's status proves nothing either way: a reply can be lost, and so can a write.
	got, err := client.Evaluator(ctx, s.Name)
	if err != nil {
		return nil, errors.Join(refusal, fmt.Errorf("the evaluator could not be read back, so whether it landed is not known: %w", err))
	}
	lost := slices.DeleteFunc(differences(got, s.Build()), func(path string) bool { return s.Build().Get(path) == nil })
	if Same(got, old) {
		lost = differences(got, s.Build())
	}
	switch {
	case len(lost) == 0 && got.Enabled():
		return nil, errors.New("the evaluator was sent disabled and reads back as enabled; disable it in Datadog")
	case len(lost) == 0:
		return got, listed(ctx, client, s.Name)
	case refusal != nil:
		return nil, fmt.Errorf("%w (a read confirms that it did not land)", refusal)
	case got == nil:
		return nil, errors.New("the write was accepted, but the evaluator is not there when read back")
	}
	return nil, fmt.Errorf("the write was accepted, but the evaluator reads back with another %s", strings.Join(lost, ", "))
}

// put tries the other spelling of the provider, and the other form of the schema, while
// Datadog finds fault with the content. Its own sources disagree on which a write takes.
func put(ctx context.Context, client *datadog.Client, s Spec, old datadog.Evaluator, journal Journal) error {
	var refusal error
	for _, wrapped := range []bool{s.Route.wraps(), !s.Route.wraps()} {
		for _, provider := range datadog.Spellings(s.Route.Provider) {
			e := over(old, s.build(wrapped))
			setText(e, providerPath, provider)
			if err := journal.Sending(e); err != nil {
				return err
			}
			err := client.PutEvaluator(ctx, e)
			switch {
			case errors.Is(err, datadog.ErrSchemaForm):
				refusal = err
			case !errors.Is(err, datadog.ErrInvalid):
				return err
			case refusal == nil:
				refusal = err
			}
		}
		if !errors.Is(refusal, datadog.ErrSchemaForm) {
			return refusal
		}
	}
	// Datadog refuses a confidence field in the same words as a wrong form, and does not name it.
	if s.HasTypedConfidence() {
		return fmt.Errorf("%w, it seems: %w", ErrConfidenceRefused, refusal)
	}
	return refusal
}

func listed(ctx context.Context, client *datadog.Client, name string) error {
	all, err := client.Evaluators(ctx)
	if err == nil && !slices.ContainsFunc(all, func(e datadog.Evaluator) bool { return e.Name() == name }) {
		return errors.New("the evaluator can be read back by its name, but is not in the organisation's list, so it cannot be opened")
	}
	return err
}

// ReadBackGaps lists what Datadog changed of the evaluator when it stored it.
func (s Spec) ReadBackGaps(got datadog.Evaluator, backend string) (gaps []string) {
	for _, path := range differences(got, s.Build()) {
		gaps = append(gaps, fmt.Sprintf("Datadog filled in %s, as %s. judgefit sent none.", path, marshal(got.Get(path))))
	}
	order := propertyOrder(got)
	if slices.Index(order, s.Prompt.ReasonKey()) <= 0 {
		return gaps
	}
	gap := "The schema reads back with its keys in the order " + strings.Join(order, ", ") + ", so the model may give its verdict before its reasoning. The measured judge reasoned first."
	if backend == datadog.Pup {
		gap += " pup sorts the keys that it prints, so Datadog may have kept the order."
	}
	return append(gaps, gap)
}

// Notes says which form of an evaluator shipped, and what is left for the user to do.
func (s Spec) Notes(sent datadog.Evaluator) []string {
	output, form, confidence := "free JSON", "bare", "a field of its own"
	if s.Prompt.Typed() {
		output = "a typed output (" + s.Prompt.SchemaName() + ")"
	}
	if _, wrapped := bareSchema(sent); wrapped {
		form = "wrapped"
	}
	if s.Prompt.Form.InlineConfidence {
		confidence = "at the end of the reasoning"
	}
	notes := []string{fmt.Sprintf("It shipped as %s with a %s schema; the confidence is %s.", output, form, confidence)}
	if sent.Get(criteriaPath) == nil && sent.Get(functionPath) == nil {
		notes = append(notes, "It has no passing side, so it records its answers without a pass or a fail.")
	}
	if sent.Text(accountPath) == "" {
		notes = append(notes, fmt.Sprintf("No %s account could be confirmed to serve %s. Pick one in Datadog before you enable it.", s.Route.Provider, s.Route.Model))
	}
	return notes
}
