package writer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/judge"
)

// edit is one change that the writer may pick. Offering whole edits as a single enum
// leaves it no way to make two, or to name a rule or span that does not exist.
type edit struct {
	name string
	// worded is set when the edit needs new text.
	worded bool
	apply  func(c *Change, text string)
}

// Revise implements Writer.
func (m Model) Revise(ctx context.Context, task Task, r Revision) (Change, error) {
	edits := r.edits()
	names := make([]string, len(edits))
	for i, e := range edits {
		names[i] = e.name
	}
	fields := []judge.Field{
		textField("gap", "one or two sentences on what in the rubric or the evidence lets the target errors happen"),
		choiceField("edit", "the one edit to make", names),
		textField("text", `the whole new rule or definition, as the judge will read it; "" for an edit that needs no words`),
	}
	reply := reviseReply{edits: edits, names: names}
	err := m.ask(ctx, question{prompt: "revise", task: task, fields: fields, tokens: 600, material: func(int) any {
		return map[string]any{"R": r, "Target": r.Diagnosis.Buckets[r.Target], "Evidence": r.Evidence.Describe(), "Edits": names}
	}}, &reply)
	if err != nil {
		return Change{}, err
	}
	change := Change{Criteria: r.Criteria.Clone(), Evidence: r.Evidence, Text: string(reply.Text)}
	edits[reply.Edit.indexIn(names)].apply(&change, change.Text)
	return change, nil
}

type reviseReply struct {
	Edit, Text line
	// edits are those on offer, and names their names.
	edits []edit
	names []string
}

func (r *reviseReply) check() error {
	i := r.Edit.indexIn(r.names)
	switch {
	case i < 0:
		return errors.New("the edit is not one of the choices")
	case r.edits[i].worded && r.Text == "":
		return fmt.Errorf("it chose to %s, and gave no text", r.names[i])
	}
	return nil
}

func (r Revision) edits() []edit {
	edits := []edit{{"add a rule", true, func(c *Change, text string) {
		c.Action, c.Criteria.Rules = "added a rule", append(c.Criteria.Rules, text)
	}}}
	for i, rule := range r.Criteria.Rules {
		edits = append(edits,
			edit{fmt.Sprintf("reword rule %d", i+1), true, func(c *Change, text string) {
				c.Action, c.Criteria.Rules[i] = "reworded a rule", text
			}},
			edit{fmt.Sprintf("remove rule %d", i+1), false, func(c *Change, _ string) {
				c.Action, c.Text, c.Criteria.Rules = "removed a rule", rule, slices.Delete(c.Criteria.Rules, i, i+1)
			}})
	}
	for i, class := range r.Criteria.Classes {
		edits = append(edits, edit{"redefine " + class.Name, true, func(c *Change, text string) {
			c.Action, c.Criteria.Classes[i].Meaning = "redefined "+class.Name, text
		}})
	}
	for _, place := range r.Places {
		switch {
		case !r.Evidence.Has(place):
			edits = append(edits, edit{"show the judge " + place.ID, false, func(c *Change, _ string) {
				c.Action, c.Text, c.OfEvidence, c.Evidence = "showed the judge", place.ID, true, r.Evidence.With(place)
			}})
		case len(r.Evidence.Selectors) > 2 && place.ID != "input" && place.ID != "output": // the framing fixes those
			edits = append(edits, edit{"hide from the judge " + place.ID, false, func(c *Change, _ string) {
				c.Action, c.Text, c.OfEvidence, c.Evidence = "hid from the judge", place.ID, true, r.Evidence.Without(place)
			}})
		}
	}
	return edits
}
