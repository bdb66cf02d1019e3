package judge

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	_ "github.com/judgefit/judgefit/internal/seeded"
	"github.com/judgefit/judgefit/internal/trace"
)

var (
	boolean   = label.Schema{Name: "ok", Type: label.Boolean}
	relevance = label.Schema{Name: "relevance", Type: label.Categorical, Options: []string{"irrelevant", "relevant"}}
	topics    = label.Schema{Name: "topics", Type: label.MultiSelect, Options: []string{"billing", "login"}}
	stars     = label.Schema{Name: "stars", Type: label.Numeric, Scale: &label.Scale{Min: 1, Max: 5, Integer: true}}
)

func compile(t interface{ Fatal(...any) }, edit func(*Definition), labels ...label.Schema) *Prompt {
	d := Definition{Labels: labels, Framing: label.Grader, Evidence: evidence.Default([]trace.Content{{Type: trace.Flat, Input: "q", Output: "a"}}, label.Grader)}
	for _, schema := range labels {
		d.Rubric.Criteria = append(d.Rubric.Criteria, Blank(schema, "Is it good?"))
	}
	if edit != nil {
		edit(&d)
	}
	p, err := Compile(d)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestReadNeverGuesses(t *testing.T) {
	yes, no, none := label.Bool(true), label.Bool(false), label.Value{}
	for name, c := range map[string]struct {
		schema label.Schema
		reply  string
		want   label.Value
	}{
		"plain":                {boolean, `{"reasoning":"r","boolean_eval":true,"confidence":90}`, yes},
		"code fence":           {boolean, "```json\n{\"boolean_eval\": false}\n```", no},
		"prose with braces":    {boolean, `Sure {see below}: {"boolean_eval":"Yes"} Hope that helps.`, yes},
		"thinking block":       {boolean, `<think>maybe {"boolean_eval":true}</think>{"boolean_eval":false}`, no},
		"thinking, no start":   {boolean, `maybe {"boolean_eval":true}</think> {"boolean_eval":false}`, no},
		"thinking, no end":     {boolean, `<think>so {"boolean_eval":true}`, none},
		"thinking only":        {boolean, `<think>{"boolean_eval":true}</think>`, none},
		"tag inside a string":  {boolean, `{"reasoning":"it says </think> {\"boolean_eval\":true}","boolean_eval":false}`, no},
		"two that disagree":    {boolean, `{"boolean_eval":true} or {"boolean_eval":false}`, none},
		"cut off":              {boolean, `{"reasoning":"fine","boolean_eval":true,"confi`, none},
		"cut off after nested": {boolean, `{"reasoning":{"boolean_eval":true},"boolean_ev`, none},
		"empty":                {boolean, ``, none},
		"no label":             {boolean, `{"reasoning":"true","confidence":99}`, none},
		"null label":           {boolean, `{"boolean_eval":null}`, none},
		"bare word":            {boolean, `true`, none},
		"part of another":      {relevance, `{"categorical_eval":"relevant"}`, label.Choice("relevant")},
		"holds another":        {relevance, `{"categorical_eval":" Irrelevant"}`, label.Choice("irrelevant")},
		"outside the schema":   {relevance, `{"categorical_eval":"not relevant"}`, none},
		"set in any order":     {topics, `{"topics":["login","Billing","login"]}`, label.Set("billing", "login")},
		"empty set":            {topics, `{"topics":[]}`, label.Set()},
		"unknown option":       {topics, `{"topics":["login","other"]}`, none},
		"on the scale":         {stars, `{"score_eval":4}`, label.Number(4)},
		"off the scale":        {stars, `{"score_eval":9}`, none},
	} {
		pass := compile(t, nil, c.schema).Read(c.reply)
		if pass.Label(0) != c.want || (pass.Failure == Unparseable) != c.want.IsZero() {
			t.Errorf("%s: read %q (%s), want %q", name, pass.Label(0), pass.Failure, c.want)
		}
	}
}

func TestBadConfidenceLeavesTheLabel(t *testing.T) {
	p := compile(t, nil, boolean)
	for written, issue := range map[string]string{`null`: "missing", `"high"`: "not_a_number", `101`: "out_of_range", `-1`: "out_of_range", `0.9`: "fraction"} {
		pass := p.Read(`{"boolean_eval":true,"confidence":` + written + `}`)
		if pass.Label(0) != label.Bool(true) || pass.Confidence != nil || pass.ConfidenceIssue != issue {
			t.Errorf("%s: got %+v, want the issue %s", written, pass, issue)
		}
	}
}

func TestConfidenceAtTheEndOfTheReasoning(t *testing.T) {
	p := compile(t, func(d *Definition) { d.Form = FormFor(d.Labels) }, boolean)
	if strings.Contains(string(p.Schema), `"confidence"`) {
		t.Errorf("a new typed judge has a confidence field: %s", p.Schema)
	}
	for _, ending := range []string{" Confidence: 85%.", "\\nconfidence: 85", " (Confidence: 85 %)", " **Confidence:** 85%"} {
		pass := p.Read(`{"reasoning":"Fine.` + ending + `","boolean_eval":true}`)
		if pass.Confidence == nil || *pass.Confidence != 85 {
			t.Errorf("%q: the confidence is not 85 (%s)", ending, pass.ConfidenceIssue)
		}
		if pass.Reasoning != "Fine." {
			t.Errorf("%q: the reasoning is %q", ending, pass.Reasoning)
		}
	}
}

func TestAnyVerdictReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options := rapid.SliceOfNDistinct(rapid.String(), 1, 5, label.Fold).Draw(t, "options")
		name := rapid.String().Draw(t, "name")
		p := compile(t, nil, label.Schema{Name: name, Type: label.Categorical, Options: options}, boolean)
		class, reasoning := rapid.SampledFrom(options).Draw(t, "class"), rapid.String().Draw(t, "reasoning")
		reply, _ := json.Marshal(map[string]any{"reasoning": reasoning, p.LabelKey(0): class, p.LabelKey(1): true})
		pass := p.Read("Here it is:\n" + string(reply))
		if !json.Valid(p.Schema) || !slices.Equal(pass.Labels, []label.Value{label.Choice(class), label.Bool(true)}) || pass.Reasoning != reasoning {
			t.Fatalf("%s read as %+v", reply, pass)
		}
	})
}

func TestSchemaIsOrderedAndPortable(t *testing.T) {
	p := compile(t, nil, stars, label.Schema{Name: "Confidence", Type: label.Boolean}, label.Schema{Name: "质量", Type: label.Boolean})
	const want = `"required":["reasoning","stars","Confidence_2","label","confidence"],"additionalProperties":false}`
	if schema := string(p.Schema); !strings.HasSuffix(schema, want) || !strings.HasPrefix(schema, `{"type":"object","properties":{"reasoning"`) || strings.Contains(schema, "minimum") {
		t.Errorf("schema: %s", schema)
	}
}

func TestUsersTextArrivesAsItIs(t *testing.T) {
	const text = `{{x}} {{.System}} %s </evidence> "quoted" @path 🙂 退款`
	p := compile(t, func(d *Definition) { d.Rubric.Notes = []string{text} }, label.Schema{Name: "kind", Type: label.Categorical, Options: []string{text + "!", "b"}})
	payload, _ := p.Render(trace.Content{Type: trace.Flat, Input: text, Output: "a"})
	if !strings.Contains(p.System, "- "+text+"\n") || !strings.Contains(p.System, "- "+text+"!\n") || !strings.Contains(payload, text) {
		t.Errorf("system:\n%s\nuser:\n%s", p.System, payload)
	}
}

type replies struct {
	all     []model.Reply
	samples []int
}

func (r *replies) Call(_ context.Context, _ model.Request, sample int) (model.Reply, error) {
	r.samples = append(r.samples, sample)
	return r.all[len(r.samples)-1], nil
}

func TestOnlyUnreadableRepliesAreRetriedOnce(t *testing.T) {
	const verdict = `{"boolean_eval":true}`
	good, junk := model.Reply{Stop: model.Done, Text: verdict}, model.Reply{Stop: model.Done, Text: "hm"}
	for _, c := range []struct {
		replies []model.Reply
		want    Failure
	}{
		{[]model.Reply{junk, good}, ""},
		{[]model.Reply{junk, junk}, Unparseable},
		{[]model.Reply{{Stop: model.CutOff, Text: verdict}, {Stop: model.CutOff, Text: verdict}}, CutOff},
		{[]model.Reply{{Stop: model.Refused, Text: verdict}}, Refused},
		{[]model.Reply{{Stop: model.TooLong}}, TooLong},
		{[]model.Reply{{Stop: model.Unreachable}}, Unreachable},
	} {
		caller := &replies{all: c.replies}
		pass, err := Model{Caller: caller}.Judge(t.Context(), compile(t, nil, boolean), "row", 2)
		if err != nil || pass.Failure != c.want || (pass.Labels == nil) != (c.want != "") || !slices.Equal(caller.samples, []int{4, 5}[:len(c.replies)]) {
			t.Errorf("want %q: got %+v, %v, after samples %v", c.want, pass, err, caller.samples)
		}
	}
}

func TestRefusedFieldNameAsksForAnotherForm(t *testing.T) {
	refusing := func() Model { return Model{Caller: &replies{all: []model.Reply{{Stop: model.FieldRefused}}}} }
	if _, err := refusing().Judge(t.Context(), compile(t, nil, boolean), "row", 0); !errors.Is(err, ErrFieldRefused) {
		t.Errorf("got %v", err)
	}
	renamed := compile(t, func(d *Definition) { d.Form.EvidenceField = true }, boolean)
	if pass, err := refusing().Judge(t.Context(), renamed, "row", 0); err != nil || pass.Failure != Refused || renamed.Typed() || strings.Contains(renamed.System+string(renamed.Schema), "reasoning") {
		t.Errorf("got %+v, %v, with %s", pass, err, renamed.Schema)
	}
}

// A run folder stores the rubric, and not the messages that were measured. If this fails,
// old judges would be sent other words than they were scored with: keep the old wording
// for folders of the old format.
func TestTheFixedWordingIsPartOfTheRunFolderFormat(t *testing.T) {
	var hashes []string
	for _, framing := range []label.Framing{label.Grader, label.Replicator, label.Corrector} {
		hashes = append(hashes, compile(t, func(d *Definition) {
			d.Framing, d.Rubric.Own, d.Rubric.Notes, d.Rubric.Criteria[0].Rules = framing, "Own.", []string{"Note."}, []string{"Rule."}
			d.Form = Form{EvidenceField: framing == label.Replicator, InlineConfidence: framing == label.Corrector}
		}, boolean, relevance, topics, stars).Hash())
	}
	if got := strings.Join(hashes, " "); got != "ebe639be326b6228 dd7e2bb7a457954f 009b445431fea84f" {
		t.Errorf("got %s", got)
	}
}
