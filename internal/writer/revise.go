package writer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/judge"
)

const (
	// MostFailing is how many errors one brief shows.
	MostFailing = 16
	reviseRoom  = 96_000
	// mostAdded is how many rules one change may add to a hidden rubric. A small set of rows
	// can show that a few rules help together, where it could not show that of each.
	mostAdded = 3
)

// edit is one change that the writer may pick. Offering whole edits as a single enum
// leaves it no way to make two, or to name a rule or span that does not exist.
type edit struct {
	name string
	// worded is set when the edit needs new text.
	worded bool
	apply  func(c *Change)
}

// Revise implements Writer.
func (m Model) Revise(ctx context.Context, task Task, r Revision) (Change, error) {
	reply := reviseReply{edits: r.edits()}
	failing := r.Failing[:min(len(r.Failing), MostFailing)]
	near, numbers := nearest(failing, r.Right), rowNumbers(len(failing))
	fields := []judge.Field{
		textField("gap", "one or two sentences on what the judge would have to know to get these rows right, or on why nothing general would help"),
		{Key: "slips", Type: "array", Description: "the numbers of the failing rows whose label looks like a slip", Enum: numbers},
		choiceField("edit", "the one edit to make", reply.names()),
		textField("text", `the whole new rule or definition, as the judge will read it; "" for an edit that needs no words`),
	}
	if r.Hidden {
		fields = append(fields, listField("more_rules", fmt.Sprintf("with an added rule, up to %d more, each for another pattern", mostAdded-1)))
	}
	err := m.ask(ctx, question{prompt: "revise", task: task, fields: fields, tokens: 1000, room: reviseRoom, material: func(room int) any {
		each := room / max(len(failing)+len(near), 1)
		return map[string]any{"R": r, "Failing": clipMistakes(failing, each), "Near": clipExamples(near, each), "Evidence": r.Evidence.Describe(), "Edits": reply.names()}
	}}, &reply)
	if err != nil {
		return Change{}, err
	}
	change := Change{Criteria: r.Criteria.Clone(), Evidence: r.Evidence, Texts: []string{string(reply.Text)}}
	for _, rule := range reply.More {
		if r.Hidden && rule != "" && len(change.Texts) < mostAdded {
			change.Texts = append(change.Texts, string(rule))
		}
	}
	for n, mistake := range failing {
		if slices.Contains(reply.Slips, json.Number(numbers[n])) {
			change.Slips = append(change.Slips, mistake.ID)
		}
	}
	reply.edits[reply.Edit.indexIn(reply.names())].apply(&change)
	return change, nil
}

type reviseReply struct {
	Edit, Text line
	More       []line `json:"more_rules"`
	Slips      []json.Number
	// edits are those on offer.
	edits []edit
}

func (r *reviseReply) names() []string {
	names := make([]string, len(r.edits))
	for i, e := range r.edits {
		names[i] = e.name
	}
	return names
}

func (r *reviseReply) check() error {
	i := r.Edit.indexIn(r.names())
	switch {
	case i < 0:
		return errors.New("the edit is not one of the choices")
	case r.edits[i].worded && r.Text == "":
		return fmt.Errorf("it chose to %s, and gave no text", r.edits[i].name)
	}
	return nil
}

func (r Revision) edits() []edit {
	edits := []edit{
		{"no change", false, func(c *Change) { c.Texts = nil }},
		{"add a rule", true, func(c *Change) {
			c.Action = "added a rule"
			if len(c.Texts) > 1 {
				c.Action = fmt.Sprintf("added %d rules", len(c.Texts))
			}
			c.Criteria.Rules = append(c.Criteria.Rules, c.Texts...)
		}},
	}
	if !r.Hidden {
		edits = append(edits, r.rewordings()...)
	}
	for _, place := range r.Places {
		switch {
		case !r.Evidence.Has(place):
			edits = append(edits, edit{"show the judge " + place.ID, false, func(c *Change) {
				c.Action, c.Texts, c.OfEvidence, c.Evidence = "showed the judge", []string{place.ID}, true, r.Evidence.With(place)
			}})
		case len(r.Evidence.Selectors) > 2 && place.ID != "input" && place.ID != "output": // the framing fixes those
			edits = append(edits, edit{"hide from the judge " + place.ID, false, func(c *Change) {
				c.Action, c.Texts, c.OfEvidence, c.Evidence = "hid from the judge", []string{place.ID}, true, r.Evidence.Without(place)
			}})
		}
	}
	return edits
}

// rewordings are the edits of what the rubric says already.
func (r Revision) rewordings() (edits []edit) {
	for i, rule := range r.Criteria.Rules {
		if slices.Contains(r.Criteria.Fixed.Rules, rule) {
			continue
		}
		edits = append(edits,
			edit{fmt.Sprintf("reword rule %d", i+1), true, func(c *Change) {
				c.Action, c.Criteria.Rules[i] = "reworded a rule", c.Texts[0]
			}},
			edit{fmt.Sprintf("remove rule %d", i+1), false, func(c *Change) {
				c.Action, c.Texts, c.Criteria.Rules = "removed a rule", []string{rule}, slices.Delete(c.Criteria.Rules, i, i+1)
			}})
	}
	for i, class := range r.Criteria.Classes {
		if r.Criteria.Fixed.HasClass(class.Name) {
			continue
		}
		edits = append(edits, edit{"redefine " + class.Name, true, func(c *Change) {
			c.Action, c.Criteria.Classes[i].Meaning = "redefined "+class.Name, c.Texts[0]
		}})
	}
	return edits
}
