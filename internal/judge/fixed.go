package judge

import (
	"slices"
	"strconv"
	"strings"
)

// Fixed is what a person has done to one label's criteria. No later fit may undo it. The model is not sent it.
type Fixed struct {
	Question string   `json:"question,omitempty"`
	Classes  []Class  `json:"classes,omitempty"`
	Rules    []string `json:"rules,omitempty"`
	// Removed are the rules that they took out.
	Removed []string `json:"removed_rules,omitempty"`
	// Reworded are those of their lines that are still largely a writer's, who had read the train rows.
	Reworded []string `json:"reworded,omitempty"`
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
	lost := slices.DeleteFunc(c.Drafted(), func(line string) bool { return slices.Contains(next.lines(), line) })
	for _, line := range (Criteria{Classes: f.Classes, Rules: f.Rules}).lines() {
		if slices.Contains(c.Fixed.Reworded, line) || Borrows(line, lost) {
			f.Reworded = append(f.Reworded, line)
		}
	}
	next.Fixed = f
	return next
}

// lines lists the definitions and the rules.
func (c Criteria) lines() (lines []string) {
	for _, class := range c.Classes {
		if class.Meaning != "" {
			lines = append(lines, class.Meaning)
		}
	}
	return append(lines, c.Rules...)
}

// Drafted lists the definitions and rules that are wholly or largely a writer's.
func (c Criteria) Drafted() []string {
	own := c.Fixed.Unborrowed()
	ownLines := Criteria{Classes: own.Classes, Rules: own.Rules}.lines()
	return slices.DeleteFunc(c.lines(), func(line string) bool { return slices.Contains(ownLines, line) })
}

// Unborrowed returns what the person has done, less the rewordings. Only that may go into a stand-in.
func (f Fixed) Unborrowed() Fixed {
	return Fixed{
		Question: f.Question,
		Classes:  slices.DeleteFunc(slices.Clone(f.Classes), func(c Class) bool { return slices.Contains(f.Reworded, c.Meaning) }),
		Rules:    slices.DeleteFunc(slices.Clone(f.Rules), func(rule string) bool { return slices.Contains(f.Reworded, rule) }),
		Removed:  slices.DeleteFunc(slices.Clone(f.Removed), func(rule string) bool { return Borrows(rule, f.Reworded) }),
	}
}

// Borrows reports whether the text and one of the lines share half of the words of the shorter.
func Borrows(text string, lines []string) bool {
	return slices.ContainsFunc(lines, func(line string) bool {
		a, b := len(words(text)), len(words(line))
		shared := a + b - len(words(text+" "+line))
		return shared > 0 && 2*shared >= min(a, b)
	})
}

func words(text string) []string {
	return slices.Compact(slices.Sorted(strings.FieldsSeq(strings.ToLower(text))))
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
