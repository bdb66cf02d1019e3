package corpus

import (
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

// sideWords are the words by which people name the first of two outputs, and the second.
var sideWords = [2][]string{{"a", "1", "left", "first"}, {"b", "2", "right", "second"}}

var (
	wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})|(\pL)(\pN)`)
	word      = regexp.MustCompile(`[\pL\pN]+`)
	tieWord   = regexp.MustCompile(`(?i)(^|\PL)(tie|tied|draw|both|neither|equal|equally|same)($|\PL)`)
)

// sideOf says which of two outputs a name such as output_a, reply2 or "B is better" stands
// for, and returns the rest of the name. It reports false when it names neither, or both.
func sideOf(name string) (side int, rest string, ok bool) {
	var sides []int
	for _, w := range word.FindAllString(strings.ToLower(wordStart.ReplaceAllString(name, "$1$3 $2$4")), -1) {
		named := slices.IndexFunc(sideWords[:], func(words []string) bool { return slices.Contains(words, w) })
		if named < 0 {
			rest += w + " "
		} else {
			sides = append(sides, named)
		}
	}
	if len(sides) != 1 || tieWord.MatchString(name) {
		return 0, "", false
	}
	return sides[0], rest, true
}

// Twins finds the pairs of columns whose names differ only in the side that they name.
func Twins(columns []string) (found [][2]string) {
	for _, first := range columns {
		for _, second := range columns {
			a, restOfFirst, firstNames := sideOf(first)
			b, restOfSecond, secondNames := sideOf(second)
			if firstNames && secondNames && a == 0 && b == 1 && restOfFirst == restOfSecond {
				found = append(found, [2]string{first, second})
			}
		}
	}
	return found
}

// findPair works out which two of the judge's columns a label compares, and which answer
// prefers which. It guesses nothing: a wrong guess would swap the truth with the outputs.
func findPair(ds *trace.Dataset, schema label.Schema) (*label.Pair, error) {
	var columns []string
	for _, c := range ds.Columns {
		if c.Role == trace.RoleContext {
			columns = append(columns, c.Name)
		}
	}
	pair := &label.Pair{}
	switch found := Twins(columns); {
	case len(found) == 1:
		pair.Columns = found[0]
	case len(found) > 1:
		return nil, problem.New(problem.Usage, "the pairwise framing compares two outputs, and both %q and %q look like those", found[0], found[1]).
			Try("give only one such pair of columns with --context-column")
	case len(columns) == 2 && slices.Contains(schema.Options, columns[0]) && slices.Contains(schema.Options, columns[1]):
		pair.Columns = [2]string(columns)
	default:
		return nil, problem.New(problem.Usage, "the pairwise framing needs the two outputs in columns named alike, such as output_a and output_b").
			Try("give each with --context-column; their names may end in a and b, 1 and 2, or left and right")
	}

	var answers [2][]string
	for _, option := range schema.Options {
		side, _, ok := sideOf(option)
		if column := slices.Index(pair.Columns[:], option); column >= 0 {
			side, ok = column, true
		}
		if ok {
			answers[side] = append(answers[side], option)
		}
	}
	// Beside a 0, the answer 1 may as well mean the second output.
	if schema.Type != label.Categorical || len(answers[0]) != 1 || len(answers[1]) != 1 || slices.Contains(schema.Options, "0") {
		return nil, problem.New(problem.Usage, "the pairwise framing needs one answer of %s that prefers %q and one that prefers %q", schema.Name, pair.Columns[0], pair.Columns[1]).
			Try("name them A and B, or left and right; --spelling renames an answer, as in --spelling 1=A --spelling 2=B --spelling 0=tie")
	}
	pair.Answers = [2]string{answers[0][0], answers[1][0]}
	return pair, nil
}

// comparesOutputs reports whether every label reads as a preference between two outputs.
func comparesOutputs(ds *trace.Dataset, schemas []label.Schema) bool {
	return len(schemas) > 0 && !slices.ContainsFunc(schemas, func(s label.Schema) bool {
		_, err := findPair(ds, s)
		return err != nil
	})
}

// outputKeys hashes each output of a pair together with its input. Pairs that share one are
// related, as are the same two in either order.
func (c *Corpus) outputKeys(content trace.Content) (keys []string) {
	if c.Framing != label.Pairwise {
		return nil
	}
	for _, field := range content.Fields {
		if field.Text != "" && slices.Contains(c.Labels[0].Pair.Columns[:], field.Name) {
			keys = append(keys, digest("output", content.Input, field.Text))
		}
	}
	return keys
}
