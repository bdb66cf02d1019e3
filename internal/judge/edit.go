package judge

import (
	"reflect"
	"slices"
)

// Edited returns d with the change that turns from into to. All three are judges of the same
// labels. It lets an edit be tried on a judge that was fitted on other rows, and so is worded
// otherwise: for a rule that d does not have, it loses the one that is most like it, if any is.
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
	for _, rule := range from.Rules {
		if !slices.Contains(to.Rules, rule) && !slices.Contains(c.Rules, rule) {
			c.Rules = withoutTwin(c.Rules, rule, to.Rules)
		}
	}
	if len(from.Rules) > 0 && !slices.ContainsFunc(from.Rules, func(rule string) bool { return slices.Contains(to.Rules, rule) }) {
		c.Rules = nil
	}
	c.Fixed = changed(c.Fixed, from.Fixed, to.Fixed)
	c.Rules = editedRules(c.Rules, from.Rules, to.Rules)
	return c
}

// withoutTwin drops the rule that shares most of its words with the given one, if it shares a third, and is none of those to keep.
func withoutTwin(rules []string, rule string, keep []string) []string {
	wanted, twin, best := words(rule), -1, 1.0/3
	for n, other := range rules {
		has := words(other)
		all := words(rule + " " + other)
		likeness := float64(len(wanted)+len(has)-len(all)) / float64(len(all))
		if likeness >= best && !slices.Contains(keep, other) {
			twin, best = n, likeness
		}
	}
	if twin < 0 {
		return rules
	}
	return slices.Delete(rules, twin, twin+1)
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
