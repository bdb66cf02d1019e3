package wordcount

import (
	"slices"
	"strings"
	"unicode"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/writer"
)

var apostrophes = strings.NewReplacer("'", "", "’", "")

// words returns the distinct words of text, or its character pairs in scripts without
// spaces. Words with digits are left out: they are ids and amounts, which do not recur.
func words(text string) []string {
	var found []string
	for field := range strings.FieldsFuncSeq(apostrophes.Replace(strings.ToLower(text)), isBreak) {
		if strings.ContainsFunc(field, writer.Unspaced) {
			runes := []rune(field)
			for i := range max(len(runes)-1, 1) {
				found = append(found, string(runes[i:min(i+2, len(runes))]))
			}
		} else if !strings.ContainsFunc(field, unicode.IsDigit) {
			found = append(found, field)
		}
	}
	slices.Sort(found)
	return slices.Clone(slices.Compact(found))
}

func isBreak(r rune) bool { return !writer.InWord(r) }

// row is an example, read.
type row struct {
	words []string
	truth label.Value
}

func read(examples []writer.Example) []row {
	rows := make([]row, len(examples))
	for i, e := range examples {
		rows[i] = row{words(e.Payload), e.Truth}
	}
	return rows
}

// readPlain keeps only the words that may go in a rubric, which is committed and can be
// published: those that stand alone and in lower case somewhere. That leaves out names,
// codes, and the parts of addresses.
func readPlain(examples []writer.Example) []row {
	plain := map[string]bool{}
	for _, e := range examples {
		for token := range strings.FieldsSeq(apostrophes.Replace(e.Payload)) {
			token = strings.TrimFunc(token, isBreak)
			if !strings.ContainsFunc(token, isBreak) {
				plain[token] = true
			}
		}
	}
	rows := read(examples)
	for i := range rows {
		rows[i].words = slices.DeleteFunc(rows[i].words, func(word string) bool { return !plain[word] && !strings.ContainsFunc(word, writer.Unspaced) })
	}
	return rows
}
