package judge

import (
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
)

// Read turns the text of a finished reply into a pass. It accepts code fences and
// prose around the object, but never guesses: a reply with no verdict, one outside
// the schema, or two that disagree is unparseable.
func (p *Prompt) Read(text string) Pass {
	unreadable := Pass{Raw: text, Failure: Unparseable}
	pass := unreadable
	for _, object := range Objects(text) {
		values, found := p.values(object)
		switch {
		case !found:
			continue
		case values == nil, pass.Labels != nil && !slices.Equal(pass.Labels, values):
			return unreadable
		}
		pass = Pass{Raw: text, Labels: values}
		pass.Reasoning, _ = object[p.ReasonKey()].(string)
		confidence := object[confidenceKey]
		if tail := confidenceTail.FindStringSubmatch(pass.Reasoning); p.Form.InlineConfidence && tail != nil {
			confidence = json.Number(tail[1])
			pass.Reasoning = strings.TrimSuffix(pass.Reasoning, tail[0])
		}
		pass.Confidence, pass.ConfidenceIssue = ReadConfidence(confidence)
	}
	return pass
}

// values reads every label of an object. found is false when it holds none of them,
// and the values are nil when one is missing or outside its schema.
func (p *Prompt) values(object map[string]any) (values []label.Value, found bool) {
	complete := true
	for i, schema := range p.Labels {
		raw, present := object[p.LabelKey(i)]
		value, err := schema.Parse(raw)
		found, complete = found || present, complete && err == nil
		values = append(values, value)
	}
	if !complete {
		return nil, found
	}
	return values, true
}

var (
	thinkingStart = regexp.MustCompile(`(?i)<(think|thinking|reasoning|scratchpad)>`)
	thinkingEnd   = regexp.MustCompile(`(?i)</(think|thinking|reasoning|scratchpad)>`)
)

// Objects returns the outermost JSON objects in a reply, less those in a thinking
// block, which may hold a verdict that the model went on to reject.
func Objects(text string) []map[string]any {
	var objects []map[string]any
	thinking := false
	for {
		// Tags count only between objects: inside one they are quoted text.
		prose, _, more := strings.Cut(text, "{")
		text = text[len(prose):]
		if ends := thinkingEnd.FindAllStringIndex(prose, -1); ends != nil {
			// Some chat templates open the block themselves, so an end needs no start.
			objects, thinking, prose = nil, false, prose[ends[len(ends)-1][1]:]
		}
		thinking = thinking || thinkingStart.MatchString(prose)
		if !more {
			return objects
		}
		var object map[string]any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		err := decoder.Decode(&object)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			text = text[max(syntax.Offset-1, 1):]
			continue
		} else if err != nil {
			return nil // the reply ends inside an object, which may be the one that counts
		}
		if !thinking {
			objects = append(objects, object)
		}
		text = text[decoder.InputOffset():]
	}
}

var confidenceTail = regexp.MustCompile(`(?i)[\s(*]*confidence:[\s*]*(-?[0-9.]*[0-9])\s*%?\W*$`)

// ReadConfidence returns the confidence, or why there is none. A fraction is flagged
// and not scaled: 0.9 may mean 90, or under 1.
func ReadConfidence(raw any) (*int, string) {
	if raw == nil {
		return nil, "missing"
	}
	number, _ := raw.(json.Number)
	n, err := strconv.ParseFloat(number.String(), 64)
	switch {
	case err != nil:
		return nil, "not_a_number"
	case n < 0 || n > 100:
		return nil, "out_of_range"
	case n != math.Trunc(n):
		return nil, "fraction"
	}
	return new(int(n)), ""
}
