package outfile

import (
	"cmp"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// lines writes each object key by key, since a map would lose the order of the columns.
type lines struct {
	root    field
	encoder *jsontext.Encoder
}

// field is a key of a line. It has both a column and inner fields where a source has an
// object under that key in some rows only.
type field struct {
	key string
	// column is -1 for a key that only holds others.
	column int
	inner  []*field
}

func (f *field) find(path []string) *field {
	if len(path) == 0 {
		return f
	}
	i := slices.IndexFunc(f.inner, func(inner *field) bool { return inner.key == path[0] })
	if i < 0 {
		i, f.inner = len(f.inner), append(f.inner, &field{key: path[0], column: -1})
	}
	return f.inner[i].find(path[1:])
}

func startLines(w io.Writer, header []string, paths map[string][]string) (writer, error) {
	t := &lines{encoder: jsontext.NewEncoder(w, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForJS(true))}
	for i, name := range header {
		path := paths[name]
		if path == nil {
			path = []string{name}
		}
		t.root.find(path).column = i
	}
	return t, nil
}

func (t *lines) put(row []any) error { return t.object(&t.root, row) }

func (t *lines) object(f *field, row []any) error {
	err := t.encoder.WriteToken(jsontext.BeginObject)
	for _, inner := range f.inner {
		err = cmp.Or(err, t.encoder.WriteToken(jsontext.String(inner.key)))
		if inner.inner == nil || inner.column >= 0 && row[inner.column] != nil {
			err = cmp.Or(err, json.MarshalEncode(t.encoder, row[inner.column]))
		} else {
			err = cmp.Or(err, t.object(inner, row))
		}
	}
	return cmp.Or(err, t.encoder.WriteToken(jsontext.EndObject))
}

func (*lines) finish() error { return nil }
func (*lines) release()      {}
