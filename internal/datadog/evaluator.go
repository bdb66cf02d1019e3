package datadog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"github.com/judgefit/judgefit/internal/problem"
)

// EvaluatorTokens is a published evaluator's limit on its reply. It leaves room for thinking,
// which counts against it, and is no more than smaller models accept. A fit through Datadog
// allows as much, or it would count as cut off the replies that the evaluator finishes.
const EvaluatorTokens = 8192

// Why Datadog refused an evaluator. PutEvaluator wraps them; test with errors.Is.
var (
	ErrSchemaForm   = errors.New("the output schema was refused in this form")
	ErrVersioned    = errors.New("this Datadog site takes evaluators only through its UI")
	ErrPendingDraft = errors.New("someone has an unpublished draft of this evaluator")
	// ErrInvalid is any other fault that Datadog finds with the evaluator's content.
	ErrInvalid = errors.New("the evaluator was refused")
)

const schemaPath = "llm_judge_config.output_schema"

var evaluatorName = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

// Evaluator is the attributes of a custom evaluator in the nested REST form, on every
// backend: eval_name, target, llm_provider, llm_judge_config, and whatever else Datadog
// sends. It is a map because a write replaces the whole, so unknown fields must survive.
//
// Once decoded, numbers are json.Number and llm_judge_config.output_schema is a
// json.RawMessage, since a model fills a schema's properties in their order.
type Evaluator map[string]any

// UnmarshalJSON reads the attributes.
func (e *Evaluator) UnmarshalJSON(data []byte) error {
	var ordered struct {
		Judge struct {
			Schema json.RawMessage `json:"output_schema"`
		} `json:"llm_judge_config"`
	}
	if err := errors.Join(decode(data, (*map[string]any)(e)), decode(data, &ordered)); err != nil {
		return err
	}
	if e.Get(schemaPath) == nil {
		return nil
	}
	compact, err := encode(ordered.Judge.Schema)
	e.Set(schemaPath, json.RawMessage(compact))
	return err
}

// Get returns the value at a dotted path such as "target.filter", or nil.
func (e Evaluator) Get(path string) any { return object(e).value(path) }

// Text returns the string at a dotted path, or "".
func (e Evaluator) Text(path string) string { return object(e).text(path) }

// Set puts a value at a dotted path, making objects on the way. Nil removes the field.
func (e Evaluator) Set(path string, value any) {
	key, below, nested := strings.Cut(path, ".")
	child := asObject(e[key])
	switch {
	case !nested && value == nil:
		delete(e, key)
	case !nested:
		e[key] = value
	case child != nil:
		Evaluator(child).Set(below, value)
	case value != nil:
		e[key] = map[string]any{}
		e.Set(path, value)
	}
}

// Name is the evaluator's name, which is unique in the organisation.
func (e Evaluator) Name() string { return e.Text("eval_name") }

// Enabled reports whether the evaluator scores live traffic.
func (e Evaluator) Enabled() bool { return e.Get("target.enabled") == true }

// Message is one message of a prompt.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Prompt returns a decoded evaluator's prompt template, from either form of message.
func (e Evaluator) Prompt() []Message {
	var messages []Message
	for _, item := range object(e).list("llm_judge_config.prompt_template") {
		m := asObject(item)
		message := Message{Role: m.text("role"), Content: m.text("content")}
		if message.Content == "" {
			for _, part := range m.list("contents") {
				message.Content += asObject(part).text("value.text")
			}
		}
		messages = append(messages, message)
	}
	return messages
}

// Body is the JSON that a REST write sends, without the fields that Datadog sets itself.
func (e Evaluator) Body() ([]byte, error) {
	return encode(object{"data": object{"type": "evaluator_config", "id": e.Name(), "attributes": map[string]any(e.writable())}})
}

func (e Evaluator) writable() Evaluator {
	e = maps.Clone(e)
	for _, key := range []string{"created_at", "updated_at", "created_by", "last_updated_by"} {
		delete(e, key)
	}
	return e
}

// CheckEvaluatorName says whether Datadog allows the name.
func CheckEvaluatorName(name string) error {
	if !evaluatorName.MatchString(name) {
		return problem.New(problem.Usage, "%q cannot name an evaluator", name).Try("use only the letters a to z, digits, _ and -")
	}
	return nil
}

// Evaluators lists the organisation's custom evaluators, in full.
func (c *Client) Evaluators(ctx context.Context) ([]Evaluator, error) {
	return withFallback(ctx, c, func(s service) ([]Evaluator, error) { return s.evaluators(ctx) })
}

// Evaluator reads one evaluator, and returns nil when there is none of that name.
func (c *Client) Evaluator(ctx context.Context, name string) (Evaluator, error) {
	if err := CheckEvaluatorName(name); err != nil {
		return nil, err
	}
	e, err := withFallback(ctx, c, func(s service) (Evaluator, error) { return s.evaluator(ctx, name) })
	if errors.Is(err, errNotFound) {
		return nil, nil
	}
	return e, err
}

// CanWrite returns ErrUnsupported, naming the fields, if this backend would lose part
// of e. It sends nothing, so it can be asked before a fit is paid for.
func (c *Client) CanWrite(e Evaluator) error {
	e, err := e.asSent()
	if err != nil {
		return err
	}
	return c.current().service.canWrite(e)
}

// PutEvaluator creates an evaluator, or replaces the whole of the one with its name. It
// refuses any whose target.enabled is not false. Success does not prove that the
// evaluator landed: read it back, and look for it in the list.
func (c *Client) PutEvaluator(ctx context.Context, e Evaluator) error {
	e, err := e.asSent()
	if err != nil {
		return err
	}
	if err := CheckEvaluatorName(e.Name()); err != nil {
		return err
	}
	if e.Get("target.enabled") != false || e["enabled"] != nil && e["enabled"] != false {
		return fmt.Errorf("refusing to write %s: judgefit writes only evaluators whose target.enabled is false", e.Name())
	}
	_, err = withFallback(ctx, c, func(s service) (any, error) { return nil, s.putEvaluator(ctx, e) })
	if refused, ok := errors.AsType[*StatusError](err); ok && !Temporary(err) && refused.Status != http.StatusUnauthorized {
		// The name is the user's own word, and may hold "confidence".
		said := strings.ReplaceAll(refused.Message, `evaluator "`+e.Name()+`"`, "")
		if cause := writeRefusal(said); cause != nil {
			return fmt.Errorf("%w: %w", cause, refused)
		}
		if refused.Status == http.StatusBadRequest || refused.Status == http.StatusUnprocessableEntity {
			return fmt.Errorf("%w: %w", ErrInvalid, refused)
		}
	}
	return err
}

// asSent passes e through JSON, so that checks see what the service would see,
// whichever Go types it was built from.
func (e Evaluator) asSent() (Evaluator, error) {
	var sent Evaluator
	err := recode(e.writable(), &sent)
	return sent, err
}

func writeRefusal(message string) error {
	switch {
	case mentions(message, "discard_draft_id", "pending draft"):
		return ErrPendingDraft
	case mentions(message, "is versioned", "only be edited from"):
		return ErrVersioned
	case mentions(message, "output schema", "output_schema", "confidence"):
		return ErrSchemaForm
	}
	return nil
}

// HasTraffic reports whether the application sent any span in the last 30 days.
func (c *Client) HasTraffic(ctx context.Context, mlApp string) (bool, error) {
	if mlApp == "" {
		return false, nil // an empty filter would match every application
	}
	return withFallback(ctx, c, func(s service) (bool, error) { return s.hasTraffic(ctx, mlApp) })
}
