package judge

import (
	"reflect"
	"slices"
)

// Edited returns d with the change that turns from into to. All three are judges of the same
// labels. It lets an edit be tried on a judge that was fitted on other rows, and so is worded
// otherwise: a rule that d does not have cannot be taken out of it.
func (d Definition) Edited(from, to Definition) Definition {
	d.Form = changed(d.Form, from.Form, to.Form)
	d.Evidence = changed(d.Evidence, from.Evidence, to.Evidence)
	d.Rubric.Own = changed(d.Rubric.Own, from.Rubric.Own, to.Rubric.Own)
	d.Rubric.Notes = changed(d.Rubric.Notes, from.Rubric.Notes, to.Rubric.Notes)
	for i, criteria := range d.Rubric.Criteria {
		d.Rubric = d.Rubric.With(i, criteria.edited(from.Rubric.Criteria[i], to.Rubric.Criteria[i]))
	}
	return d
}

func (c Criteria) edited(from, to Criteria) Criteria {
	c = c.Clone()
	c.Question = changed(c.Question, from.Question, to.Question)
	for _, class := range to.Classes {
		if slices.Contains(from.Classes, class) {
			continue
		}
		if n := slices.IndexFunc(c.Classes, func(own Class) bool { return own.Name == class.Name }); n >= 0 {
			c.Classes[n] = class
		} else {
			c.Classes = append(c.Classes, class)
		}
	}
	c.Rules = editedRules(c.Rules, from.Rules, to.Rules)
	return c
}

// changed is to where it differs from from, and else own.
func changed[T any](own, from, to T) T {
	if reflect.DeepEqual(from, to) {
		return own
	}
	return to
}

// editedRules takes out of own what to took out of from, and adds what it added.
func editedRules(own, from, to []string) []string {
	own = slices.DeleteFunc(own, func(rule string) bool { return slices.Contains(from, rule) && !slices.Contains(to, rule) })
	for _, rule := range to {
		if !slices.Contains(from, rule) && !slices.Contains(own, rule) {
			own = append(own, rule)
		}
	}
	return own
}
