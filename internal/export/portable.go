package export

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// portable is judge.json: all that a program needs to make the measured request and read its reply.
type portable struct {
	Format  int    `json:"format"`
	RunID   string `json:"run_id"`
	Version string `json:"version"`
	// Model is the name that was measured. Endpoint is nil when it speaks neither API that the programs do.
	Model       string    `json:"model"`
	Endpoint    *endpoint `json:"endpoint"`
	Temperature *float64  `json:"temperature"`

	System string `json:"system"`
	// User is a list and not a template, so that no text needs escaping.
	User       []part          `json:"user"`
	Variables  []Variable      `json:"variables"`
	SchemaName string          `json:"schema_name"`
	Schema     json.RawMessage `json:"schema"`
	ReasonKey  string          `json:"reason_key"`
	Labels     []answer        `json:"labels"`
	InSample   bool            `json:"in_sample"`

	changes []string
}

// part is fixed text, or the place of a variable.
type part struct {
	Text     string `json:"text,omitempty"`
	Variable string `json:"variable,omitempty"`
	MaxChars int    `json:"max_chars,omitempty"`
}

// Variable is a text of the item under judgement.
type Variable struct {
	Name  string `json:"name"`
	About string `json:"about"`
}

// answer is one label of the reply, with its final score.
type answer struct {
	Name    string       `json:"name"`
	Key     string       `json:"key"`
	Type    label.Type   `json:"type"`
	Options []string     `json:"options,omitempty"`
	Scale   *label.Scale `json:"scale,omitempty"`
	Passing *passing     `json:"passing"`

	Metric     stats.Metric `json:"metric"`
	Deployable *float64     `json:"deployable"`
	Interval   *[2]float64  `json:"deployable_ci_95"`
}

// passing is a publish.Side. An answer passes when it is within the bounds or, with
// Values, when it chooses nothing outside them.
type passing struct {
	Values []label.Value `json:"values,omitzero"`
	Min    *float64      `json:"min,omitempty"`
	Max    *float64      `json:"max,omitempty"`
}

func passingOf(side publish.Side, t label.Type) *passing {
	switch {
	case side.IsZero():
		return nil
	case t != label.MultiSelect:
		return &passing{side.Values, side.Min, side.Max}
	}
	options := []label.Value{}
	for _, option := range side.Values[0].Options() {
		options = append(options, label.Choice(option))
	}
	return &passing{Values: options}
}

func newPortable(spec publish.Spec, c *run.Config) (*portable, error) {
	p := spec.Prompt
	j := &portable{
		Format: 1, RunID: c.ID, Version: c.BestVersion, Model: c.Final.Model, Endpoint: endpointOf(c.Final, p), Temperature: spec.Temperature,
		System: p.System, SchemaName: p.SchemaName(), Schema: p.Schema, ReasonKey: p.ReasonKey(), InSample: c.InSample(),
	}
	for i, schema := range p.Labels {
		score := c.Labels[i].Leading()
		j.Labels = append(j.Labels, answer{
			schema.Name, p.LabelKey(i), schema.Type, schema.Options, schema.Scale, passingOf(spec.Sides[i], schema.Type),
			score.Metric, score.Deployable, score.DeployableCI,
		})
	}
	if err := j.setUser(p); err != nil {
		return nil, err
	}
	j.changes = append(j.changes, "Each text is sent as you give it. judgefit cut it at 250,000 bytes, and wrote a file's chats as \"role: text\" lines.")
	if p.Framing == label.Pairwise {
		j.changes = append(j.changes, "Each pair is judged once, in the order that you give. The score is the mean of both orders.")
	}
	if p.Framing == label.Corrector {
		j.changes = append(j.changes, "The judge gives the right label, and does not compare it with the app's own.")
	}
	return j, nil
}

// setUser lays out the user message, and names the variable of each section.
func (j *portable) setUser(p *judge.Prompt) error {
	m, err := p.Evidence.For(p.Framing)
	if err != nil {
		return err
	}
	sections := m.Layout()
	taken := judge.Keys{"input": true, "output": true}
	for _, s := range sections {
		taken[strings.ToLower(s.Column)] = true
	}
	var fromSpans []string
	before := evidence.Preamble
	for _, s := range sections {
		v := Variable{s.Column, s.About}
		if v.Name == "" {
			v.Name = taken.New(s.Title)
			fromSpans = append(fromSpans, v.Name)
		}
		if !slices.ContainsFunc(j.Variables, func(other Variable) bool { return other.Name == v.Name }) {
			j.Variables = append(j.Variables, v)
		}
		j.User = append(j.User, part{Text: before + s.Open}, part{Variable: v.Name, MaxChars: s.MaxChars})
		before = s.Close
	}
	j.User = append(j.User, part{Text: before})
	if fromSpans != nil {
		j.changes = append(j.changes, "The judge was measured on text from spans, and the export reads no trace. You supply "+strings.Join(fromSpans, ", ")+
			": the texts of the matching spans in order of start, joined by line breaks, or compact JSON with sorted keys where they are not text.")
	}
	return nil
}
