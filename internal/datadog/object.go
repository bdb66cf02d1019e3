package datadog

import (
	"bytes"
	"encoding/json"
	"strings"
)

// object is decoded JSON whose shape the service does not promise. Its readers take
// dotted paths, try them in order, and give the zero value when none fits.
type object map[string]any

func asObject(v any) object {
	switch x := v.(type) {
	case object:
		return x
	case map[string]any:
		return x
	}
	return nil
}

func (o object) value(paths ...string) any {
	for _, path := range paths {
		var v any = o
		for key := range strings.SplitSeq(path, ".") {
			v = asObject(v)[key]
		}
		if v != nil {
			return v
		}
	}
	return nil
}

// text also reads a number, since ids arrive as either.
func (o object) text(paths ...string) string {
	for _, path := range paths {
		switch x := o.value(path).(type) {
		case string:
			if x != "" {
				return x
			}
		case json.Number:
			return x.String()
		}
	}
	return ""
}

func (o object) integer(paths ...string) int64 {
	number := json.Number(o.text(paths...))
	if n, err := number.Int64(); err == nil {
		return n
	}
	f, _ := number.Float64()
	return int64(f)
}

func (o object) child(paths ...string) object { return asObject(o.value(paths...)) }

func (o object) list(paths ...string) []any {
	list, _ := o.value(paths...).([]any)
	return list
}

// decode keeps numbers as json.Number: ids and start times do not fit a float64.
func decode(data []byte, v any) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	return d.Decode(v)
}

// encode leaves <, > and & as they are, for people and models to read.
func encode(v any) ([]byte, error) {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	err := e.Encode(v)
	return bytes.TrimSpace(b.Bytes()), err
}

func recode(from, to any) error {
	data, err := encode(from)
	if err != nil {
		return err
	}
	return decode(data, to)
}
