package source

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/source/table"
)

// A cell may list several reviewers' ratings: as values, [4, 4, 5], or as objects,
// [{"annotator": "ana", "correct": true}, …], each field of which may be a label.

// ratingsList matches the names of columns that hold such lists.
var ratingsList = regexp.MustCompile(`(^|_)(annotations|annotators|raters|ratings|judge?ments|votes|reviews|scores|labels|evaluations|assessments)$`)

// listedRating is one item of such a list.
type listedRating struct{ value, rater, reason string }

// listed reads a cell of a slot that holds a list of ratings.
func (s slot) listed(cell string) (ratings []listedRating) {
	for i, item := range table.Literal(cell).Array() {
		r := listedRating{value: table.Text(item), rater: "rater " + strconv.Itoa(i+1)}
		if s.field != "" {
			r.value = ""
			for key, value := range item.ForEach {
				switch name := table.Key(key.Str); {
				case key.Str == s.field:
					r.value = table.Text(value)
				case isRaterField(name):
					r.rater = table.Text(value)
				case slices.Contains(reasonWords, name) || slices.Contains(remarkWords, name):
					r.reason = cleanText(table.Text(value))
				}
			}
		}
		r.value = strings.TrimSpace(r.value)
		ratings = append(ratings, r)
	}
	return ratings
}

func isRaterField(key string) bool {
	return slices.Contains(raterNames, key) || slices.Contains([]string{"user", "user_id", "worker"}, key)
}

// listsValues reports whether a column's lists are ratings and not sets of options, which
// never hold an option twice.
func (c *column) listsValues() bool {
	repeating, _ := c.split(func(text string) bool {
		items, _ := parseList(text)
		return len(slices.Compact(slices.Sorted(slices.Values(items)))) < len(items)
	})
	return repeating.filled > 1 && repeating.filled*5 >= c.counted()
}

// listedFields returns the fields that may be labels in a column of listed objects.
func (c *column) listedFields() (fields []string) {
	if !ratingsList.MatchString(c.snakeName()) {
		return nil
	}
	for _, s := range c.spellings[:min(len(c.spellings), 20)] {
		first := table.Literal(s.text).Get("0")
		if !first.IsObject() {
			continue
		}
		for key, value := range first.ForEach {
			if !value.IsObject() && !isRaterField(table.Key(key.Str)) && !slices.Contains(fields, key.Str) {
				fields = append(fields, key.Str)
			}
		}
	}
	return fields
}

// listedLabel returns a reader for one field of a column of listed objects.
func (p *layout) listedLabel(column int, field string) *labelReader {
	l := &labelReader{slots: []slot{{value: column, reason: absent, assessment: absent, isList: true, field: field}}}
	l.Name = p.grid.columns[column].name + "." + field
	return l
}

// findListedLabel finds a label by its whole name, such as annotations.correct, or by its field's.
func (p *layout) findListedLabel(name string) *labelReader {
	for i, c := range p.grid.columns {
		for _, field := range c.listedFields() {
			if l := p.listedLabel(i, field); squash(name) == squash(l.Name) || squash(name) == squash(field) {
				l.Name = name
				return l
			}
		}
	}
	return nil
}
