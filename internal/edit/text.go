package edit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
)

// The text is laid out as the judge reads it, so an edited copy of a run's prompt file can be read too.
const (
	ownHeading   = "# Rubric"
	labelHeading = "# The label "
	rulesHeading = "Rules:"
	notesHeading = "# Facts about the product"
	// fixedHeading opens the part of a system message that code writes.
	fixedHeading = "# The material"

	help = `<!--
Change the question, the definitions, the rules and the facts. Keep the headings and the answers' names.
An item starts with "- ", and its further lines are indented. Lines that you write survive later fits.
Save the file unchanged to stop.
-->`
)

var (
	leadingComment = regexp.MustCompile(`(?s)^<!--.*?-->`)
	bullet         = regexp.MustCompile(`^[-*](\s+|$)`)
)

func headingOf(schema label.Schema) string { return labelHeading + judge.Quote(schema.Name) }

func isHeading(line string) bool {
	return strings.HasPrefix(line, labelHeading) || slices.Contains([]string{ownHeading, rulesHeading, notesHeading, fixedHeading}, strings.TrimRight(line, " \t"))
}

// Text writes a judge's rubric for a person to edit.
func Text(d judge.Definition) string {
	blocks := []string{help}
	if own := d.Rubric.Own; own != "" {
		blocks = append(blocks, ownHeading, escaped(own, isHeading))
	}
	for i, c := range d.Rubric.Criteria {
		var classes []string
		for _, class := range c.Classes {
			classes = append(classes, class.Name+": "+class.Meaning)
		}
		question := escaped(c.Question, func(line string) bool { return isHeading(line) || bullet.MatchString(line) })
		blocks = append(blocks, headingOf(d.Labels[i]), question, list(classes), strings.TrimSpace(rulesHeading+"\n"+list(c.Rules)))
	}
	blocks = append(blocks, notesHeading, list(d.Rubric.Notes))
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n\n") + "\n"
}

// escaped puts a backslash before each line that would not be read as plain text.
func escaped(text string, special func(line string) bool) string {
	lines := strings.Split(text, "\n")
	for n, line := range lines {
		if special(line) || strings.HasPrefix(line, `\`) {
			lines[n] = `\` + line
		}
	}
	return strings.Join(lines, "\n")
}

func unescaped(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimPrefix(line, `\`) + "\n")
	}
	return strings.TrimSpace(text.String())
}

func list(items []string) string {
	var lines []string
	for _, item := range items {
		lines = append(lines, "- "+strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  "))
	}
	return strings.Join(lines, "\n")
}

// items reads a list. Any line that is not indented starts an item, with or without its dash.
func items(lines []string) (all []string) {
	for _, line := range lines {
		continues := strings.TrimSpace(line) == "" || line[0] == ' ' || line[0] == '\t'
		if continues && len(all) > 0 {
			all[len(all)-1] += "\n" + strings.TrimPrefix(line, "  ")
		} else {
			all = append(all, bullet.ReplaceAllString(strings.TrimLeft(line, " \t"), ""))
		}
	}
	for n, item := range all {
		all[n] = strings.TrimSpace(item)
	}
	return slices.DeleteFunc(all, func(item string) bool { return item == "" })
}

// sections holds the lines under each heading.
type sections struct {
	own, notes []string
	// criteria and rules are parallel to the labels. An entry of criteria is nil until its heading is met.
	criteria, rules [][]string
}

// split sorts the lines by their headings. Text before the first is the user's own rubric.
func split(text string, labels []label.Schema) (*sections, error) {
	s := &sections{criteria: make([][]string, len(labels)), rules: make([][]string, len(labels))}
	into, current := &s.own, -1
	for line := range strings.SplitSeq(text, "\n") {
		heading := strings.TrimSpace(line)
		switch {
		case !isHeading(line), heading == rulesHeading && current < 0:
			*into = append(*into, line)
		case heading == ownHeading:
			into = &s.own
		case heading == notesHeading:
			into = &s.notes
		case heading == rulesHeading:
			into = &s.rules[current]
		case heading == fixedHeading:
			return nil, problem.New(problem.Usage, "the text from %q on is judgefit's own, and cannot be changed", fixedHeading).Try("take that part out")
		default:
			current = slices.IndexFunc(labels, func(schema label.Schema) bool { return headingOf(schema) == heading })
			if current < 0 {
				return nil, problem.New(problem.Usage, "the heading %q names no label of this judge", heading).Try("keep the headings as they were, such as %s", headingOf(labels[0]))
			}
			into = &s.criteria[current]
			*into = append(*into, "")
		}
	}
	return s, nil
}

// Parse reads an edited text as the rubric of the judge. A text without the labels' headings
// is a rubric of the user's own, which takes the place of the definitions and the rules.
func Parse(text string, was *judge.Prompt) (judge.Rubric, error) {
	opening, _, _ := strings.Cut(was.System, "\n")
	file := was.Markdown()
	fixedPart := file[strings.Index(file, was.System)+strings.LastIndex(was.System, fixedHeading):]
	text = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	text = strings.TrimSpace(leadingComment.ReplaceAllString(text, ""))
	text = strings.TrimPrefix(text, opening)
	text = strings.TrimSuffix(text, strings.TrimSpace(fixedPart))
	if strings.TrimSpace(text) == "" {
		return judge.Rubric{}, problem.New(problem.Usage, "the rubric is empty").Try("judgefit edit --print shows the current one")
	}
	s, err := split(text, was.Labels)
	if err != nil {
		return judge.Rubric{}, err
	}
	rubric := judge.Rubric{Own: unescaped(s.own), Notes: items(s.notes)}
	onlyOwn := !slices.ContainsFunc(s.criteria, func(lines []string) bool { return lines != nil })
	if onlyOwn && s.notes == nil {
		rubric.Notes = was.Rubric.Notes
	}
	for i, schema := range was.Labels {
		criteria := judge.Blank(schema, was.Rubric.Criteria[i].Question)
		if !onlyOwn {
			criteria, err = parseCriteria(schema, s.criteria[i], s.rules[i])
			if err != nil {
				return judge.Rubric{}, err
			}
		}
		rubric.Criteria = append(rubric.Criteria, criteria)
	}
	return rubric, nil
}

func parseCriteria(schema label.Schema, lines, rules []string) (judge.Criteria, error) {
	if lines == nil {
		return judge.Criteria{}, problem.New(problem.Usage, "the heading %s is missing", headingOf(schema)).Try("put it back; judgefit edit --print shows the current rubric")
	}
	firstItem := slices.IndexFunc(append(lines, "-"), bullet.MatchString)
	c := judge.Criteria{Question: unescaped(lines[:firstItem]), Rules: items(rules)}
	for _, item := range items(lines[firstItem:]) {
		class, err := parseClass(schema, item)
		if err != nil {
			return c, err
		}
		if slices.ContainsFunc(c.Classes, func(other judge.Class) bool { return other.Name == class.Name }) {
			return c, problem.New(problem.Usage, "the answer %q of %s is defined twice", class.Name, schema.Name).Try("join the two definitions")
		}
		c.Classes = append(c.Classes, class)
	}
	return c, nil
}

// parseClass reads "NAME: meaning". A name may hold a colon itself, so the longest that fits counts.
func parseClass(schema label.Schema, item string) (judge.Class, error) {
	var names []string
	for _, class := range judge.Blank(schema, "").Classes {
		names = append(names, class.Name)
	}
	known := slices.Clone(names)
	if schema.Type == label.Numeric {
		point, _, _ := strings.Cut(item, ":")
		if _, err := schema.Parse(point); err == nil {
			known = append(known, point)
		}
	}
	slices.SortStableFunc(known, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, name := range known {
		if meaning, ok := strings.CutPrefix(item+":", name+":"); ok {
			return judge.Class{Name: name, Meaning: strings.TrimSpace(strings.TrimSuffix(meaning, ":"))}, nil
		}
	}
	return judge.Class{}, problem.New(problem.Usage, "%.60q defines no answer of %s", item, schema.Name).
		Try("write it as \"- ANSWER: meaning\" with one of %s, or move it under %q", strings.Join(names, ", "), rulesHeading)
}
