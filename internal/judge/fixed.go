package judge

import (
	"slices"
	"strconv"
)

// Fixed is what a person has done to one label's criteria. No later fit may undo it. The model is not sent it.
type Fixed struct {
	Question string   `json:"question,omitempty"`
	Classes  []Class  `json:"classes,omitempty"`
	Rules    []string `json:"rules,omitempty"`
	// Removed are the rules that they took out.
	Removed []string `json:"removed_rules,omitempty"`
}

// IsZero reports whether no person has touched the criteria.
func (f Fixed) IsZero() bool {
	return f.Question == "" && len(f.Classes)+len(f.Rules)+len(f.Removed) == 0
}

// HasClass reports whether a person has defined the named class.
func (f Fixed) HasClass(name string) bool { return indexOf(f.Classes, name) >= 0 }

func indexOf(classes []Class, name string) int {
	return slices.IndexFunc(classes, func(c Class) bool { return c.Name == name })
}

// EditedByHand returns next, with all that differs from c marked as a person's. c's own marks stay where their lines do.
func (c Criteria) EditedByHand(next Criteria) Criteria {
	var f Fixed
	if next.Question != c.Question || c.Fixed.Question != "" {
		f.Question = next.Question
	}
	for _, class := range next.Classes {
		if class.Meaning != "" && (!slices.Contains(c.Classes, class) || c.Fixed.HasClass(class.Name)) {
			f.Classes = append(f.Classes, class)
		}
	}
	for _, rule := range next.Rules {
		if !slices.Contains(c.Rules, rule) || slices.Contains(c.Fixed.Rules, rule) {
			f.Rules = append(f.Rules, rule)
		}
	}
	for _, rule := range slices.Concat(c.Fixed.Removed, c.Rules) {
		if !slices.Contains(next.Rules, rule) {
			f.Removed = append(f.Removed, rule)
		}
	}
	next.Fixed = f
	return next
}

// Keeping returns the criteria with a person's lines put back.
func (c Criteria) Keeping(f Fixed) Criteria {
	c = c.Clone()
	c.Fixed = f
	if f.Question != "" {
		c.Question = f.Question
	}
	for _, class := range f.Classes {
		if n := indexOf(c.Classes, class.Name); n >= 0 {
			c.Classes[n] = class
		} else if _, err := strconv.ParseFloat(class.Name, 64); err == nil {
			c.Classes = append(c.Classes, class) // a point of a scale; any other class has left the label
		}
	}
	c.Rules = slices.DeleteFunc(c.Rules, func(rule string) bool { return slices.Contains(f.Removed, rule) })
	for _, rule := range f.Rules {
		if !slices.Contains(c.Rules, rule) {
			c.Rules = append(c.Rules, rule)
		}
	}
	return c
}
