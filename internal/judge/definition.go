// Package judge turns a rubric into the messages and reply schema that a model is
// sent, and the model's reply into a verdict. Start at Definition, which is the whole
// of a judge, and Compile.
//
// Nothing here has a place for a human label or a reviewer's reason.
package judge

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/label"
)

// Definition is one version of a judge: all that decides what the model is sent.
type Definition struct {
	// Labels has several entries for a joint judge.
	Labels   []label.Schema `json:"labels"`
	Framing  label.Framing  `json:"framing"`
	Rubric   Rubric         `json:"rubric"`
	Evidence evidence.Map   `json:"evidence"`
	Form     Form           `json:"form,omitzero"`
}

// Rubric is the part of the prompt that is fitted.
type Rubric struct {
	// Own is a rubric that the user brought, word for word.
	Own string `json:"own,omitempty"`
	// Criteria has one entry for each label, in the same order.
	Criteria []Criteria `json:"criteria"`
	// Notes are the user's facts about the product, word for word.
	Notes []string `json:"notes,omitempty"`
}

// Criteria says how to decide one label.
type Criteria struct {
	Question string   `json:"question"`
	Classes  []Class  `json:"classes,omitempty"`
	Rules    []string `json:"rules,omitempty"`
	// Counts is all that the built-in judge reads. People see it as further rules.
	Counts []Count `json:"counts,omitempty"`
	Fixed  Fixed   `json:"written_by_hand,omitzero"`
}

// Count is words that count for a class.
type Count struct {
	Class string   `json:"class"`
	Words []Weight `json:"words"`
}

// Weight is what one word adds to a class's sum.
type Weight struct {
	Word   string  `json:"word"`
	Weight float64 `json:"weight"`
}

// String writes the count as in: Count for "false": guarantee 2.1, password 1.4.
func (c Count) String() string {
	parts := make([]string, len(c.Words))
	for i, w := range c.Words {
		parts[i] = fmt.Sprintf("%s %.1f", w.Word, w.Weight)
	}
	return fmt.Sprintf("Count for %q: %s", c.Class, strings.Join(parts, ", "))
}

// Class is one answer, or one point of a scale, in the reviewers' terms.
type Class struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning,omitempty"`
}

// Form holds the departures from the plain reply that a model or Datadog forces.
type Form struct {
	// EvidenceField names the explanation "evidence", for models that refuse "reasoning".
	EvidenceField bool `json:"evidence_field,omitempty"`
	// InlineConfidence drops the confidence field, and ends the explanation with it.
	InlineConfidence bool `json:"inline_confidence,omitempty"`
}

// With returns a copy of r in which the label at index i is decided by c.
func (r Rubric) With(i int, c Criteria) Rubric {
	r.Criteria = slices.Clone(r.Criteria)
	r.Criteria[i] = c
	return r
}

// Clone returns a copy that can be edited without changing c.
func (c Criteria) Clone() Criteria {
	c.Classes, c.Rules, c.Counts = slices.Clone(c.Classes), slices.Clone(c.Rules), slices.Clone(c.Counts)
	return c
}

// Prompt is a compiled Definition. It is safe for concurrent use.
type Prompt struct {
	Definition
	// System is the whole system message; the user message is Render's result.
	System string
	// Fields are the reply's fields, in order.
	Fields []Field
	// Schema is the portable JSON schema of Fields.
	Schema []byte
	*evidence.Renderer
}

// Compile builds the messages and the reply schema of d.
func Compile(d Definition) (*Prompt, error) {
	renderer, err := evidence.Compile(d.Evidence, d.Framing)
	if err != nil {
		return nil, err
	}
	p := &Prompt{Definition: d, Fields: d.fields(), Renderer: renderer}
	p.Schema = Schema(p.Fields)
	p.System, err = p.system()
	return p, err
}

// Hash identifies what the model is sent. Versions with the same hash are the same judge.
func (p *Prompt) Hash() string {
	// The description covers what a template cannot express, such as clipping.
	parts := append([]string{p.System, p.Template(), string(p.Schema)}, p.Evidence.Describe()...)
	h := sha256.New()
	for _, part := range parts {
		h.Write([]byte(part))
		h.Write([]byte{0})
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}

// Markdown shows both messages, as a version's file does.
func (p *Prompt) Markdown() string {
	return "<!-- system message -->\n\n" + p.System + "\n\n<!-- user message -->\n\n" + p.Template() + "\n"
}
