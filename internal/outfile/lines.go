package outfile

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
)

// lines writes each object by hand, since a map would lose the order of the columns.
type lines struct {
	w       io.Writer
	root    field
	line    bytes.Buffer
	encoder *json.Encoder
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
	t := &lines{w: w}
	for i, name := range header {
		path := paths[name]
		if path == nil {
			path = []string{name}
		}
		t.root.find(path).column = i
	}
	t.encoder = json.NewEncoder(&t.line)
	t.encoder.SetEscapeHTML(false)
	return t, nil
}

func (t *lines) put(row []any) error {
	t.line.Reset()
	if err := t.object(&t.root, row, '\n'); err != nil {
		return err
	}
	_, err := t.w.Write(t.line.Bytes())
	return err
}

// object writes f's inner fields, and then the byte that follows them.
func (t *lines) object(f *field, row []any, next byte) error {
	t.line.WriteByte('{')
	for _, inner := range f.inner {
		err := t.value(inner.key, ':')
		switch {
		case err != nil:
		case inner.inner == nil || inner.column >= 0 && row[inner.column] != nil:
			err = t.value(row[inner.column], ',')
		default:
			err = t.object(inner, row, ',')
		}
		if err != nil {
			return err
		}
	}
	t.line.Truncate(t.line.Len() - 1)
	t.line.Write([]byte{'}', next})
	return nil
}

// value writes v, and next in place of the encoder's line break.
func (t *lines) value(v any, next byte) error {
	if err := t.encoder.Encode(v); err != nil {
		return err
	}
	t.line.Bytes()[t.line.Len()-1] = next
	return nil
}

func (*lines) finish() error { return nil }
func (*lines) release()      {}
