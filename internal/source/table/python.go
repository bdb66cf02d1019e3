package table

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

var (
	// An unclosed string matches too, or each later quote would be searched to the end again.
	pythonToken = regexp.MustCompile(`'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|\b(?:True|False|None|nan)\b`)
	pythonWords = map[string]string{"True": "true", "False": "false", "None": "null", "nan": "null"}
)

// Literal is Structure that also reads a list or dict as Python prints it, which is how
// pandas writes one into a cell.
func Literal(text string) gjson.Result {
	text = strings.TrimSpace(text)
	if value := Structure(text); value.Exists() || !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, "{") {
		return value
	}
	return Structure(pythonToken.ReplaceAllStringFunc(text, func(token string) string {
		if word, ok := pythonWords[token]; ok {
			return word
		}
		rest, closed := strings.CutSuffix(token[1:], token[:1])
		if !closed {
			return token
		}
		var s strings.Builder
		for rest != "" {
			r, _, tail, err := strconv.UnquoteChar(rest, token[0])
			if err != nil {
				return token
			}
			s.WriteRune(r)
			rest = tail
		}
		quoted, _ := jsontext.AppendQuote(nil, s.String()) // runes always make valid UTF-8
		return string(quoted)
	}))
}
