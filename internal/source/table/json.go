package table

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/problem"
)

// startsJSON tells JSON from a table under a title such as "[Draft] Review".
var startsJSON = regexp.MustCompile(`^\s*(\{\s*(["'}]|$)|\[\s*([{\["\]]|\d+\s*,|$))`)

// lenient lets through half of an escaped pair, as left by a tool that clipped an emoji.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// jsonReader reads a run of JSON values: objects, lists of them, or pages that wrap a list.
type jsonReader struct {
	r       io.Reader
	decoder *jsontext.Decoder
	// unread is the input from offset on, which is on the line at. It places values and faults.
	unread bytes.Buffer
	offset int64
	at     Place
}

func (j *jsonReader) Read(p []byte) (int, error) {
	if j.unread.Len() > MaxBytes {
		return 0, tooLarge(j.at.String())
	}
	n, err := j.r.Read(p)
	j.unread.Write(p[:n])
	return n, err
}

func (j *jsonReader) advance(offset int64) Place {
	if offset > j.offset {
		j.at.Line += bytes.Count(j.unread.Next(int(offset-j.offset)), []byte("\n"))
		j.offset = offset
	}
	return j.at
}

func readJSON(name string, r io.Reader, opts Options, emit func(Record) bool) error {
	j := &jsonReader{r: r, at: Place{name, 1}}
	j.decoder = jsontext.NewDecoder(j, lenient...)
	mayBePage := true // until a value proves to be a row, whose like may have lists of their own
	for first := true; ; first = false {
		inList := j.decoder.StackDepth() > 0
		if kind := j.decoder.PeekKind(); kind == '[' && !inList || kind == ']' {
			if _, err := j.decoder.ReadToken(); err != nil {
				return j.explain(err)
			}
			continue
		}
		value, err := j.decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return j.explain(err)
		}
		record := Record{Place: j.advance(j.decoder.InputOffset() - int64(len(value))), JSON: string(value)}
		if tooDeep(record.JSON) {
			return record.Place.Damaged("the JSON is nested past the limit of %d levels", maxDepth)
		}
		items := []Record{record}
		if !inList && mayBePage {
			items = unwrap(record, opts, first && j.decoder.PeekKind() == 0)
			mayBePage = len(items) != 1 || items[0].JSON != record.JSON
		}
		for _, item := range items {
			if item.JSON[0] != '{' {
				return item.Place.Damaged("a row must be a JSON object").Try(`write each row as {"input": …, "output": …, "label": …}`)
			}
			if !emit(item) {
				return nil
			}
		}
	}
}

func (j *jsonReader) explain(err error) error {
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return known
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return j.at.Damaged("%w", err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return j.advance(syntax.ByteOffset).Damaged("the JSON ends in the middle of a value").Try("the file was cut short; export it again")
	case strings.Count(string(syntax.JSONPointer), "/") > maxDepth:
		return j.advance(syntax.ByteOffset).Damaged("the JSON is nested past the limit of %d levels", maxDepth)
	}
	return j.advance(syntax.ByteOffset).Damaged("not valid JSON: %w", syntax.Err).
		Try("look there, and on the line above, for a missing bracket, a comma too many, single quotes, a comment or NaN")
}

// tooDeep reports whether JSON text is nested past the limit.
func tooDeep(text string) bool {
	if strings.Count(text, "[")+strings.Count(text, "{") <= maxDepth {
		return false
	}
	for decoder := jsontext.NewDecoder(strings.NewReader(text), lenient...); decoder.StackDepth() <= maxDepth; {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// Structure parses text that is a JSON list or object. Any other text gives a result
// that does not exist.
func Structure(text string) gjson.Result {
	text = strings.TrimSpace(text)
	if text == "" || text[0] != '[' && text[0] != '{' || tooDeep(text) || !gjson.Valid(text) {
		return gjson.Result{}
	}
	return gjson.Parse(text)
}

// Text is a JSON value as a spreadsheet would hold it: null is blank, a number keeps
// its digits, and a list or object is compact JSON with its text unescaped.
func Text(value gjson.Result) string {
	switch value.Type {
	case gjson.Null:
		return ""
	case gjson.String:
		return value.Str
	case gjson.JSON:
		compact := jsontext.Value(value.Raw)
		if compact.Format(lenient...) == nil {
			return string(compact)
		}
	}
	return value.Raw
}

// Object returns the record as a JSON object. A table's blank cells are left out, and
// the others are strings.
func (r Record) Object() gjson.Result {
	if r.JSON != "" {
		return gjson.Parse(r.JSON)
	}
	object := []byte{'{'}
	for i, cell := range r.Cells {
		if blank(cell) {
			continue
		}
		if word := strings.TrimSpace(cell); !strings.Contains(word, " ") {
			cell = strings.TrimLeft(cell, " ") // the space after a separator
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object, _ = jsontext.AppendQuote(object, r.Names[i]) // fails only on invalid UTF-8, which decoding refused
		object, _ = jsontext.AppendQuote(append(object, ':'), cell)
	}
	return gjson.ParseBytes(append(object, '}'))
}
