package run

import (
	"cmp"
	"encoding"
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/writer"
)

// The folder's files are structs of many packages, so a rename in any of them would change the format.
// A new key only needs adding to the list. To rename or remove one takes a new Format, and a step in migrate.
func TestKeysOfFormat2(t *testing.T) {
	const list = "testdata/format2_keys.txt"
	data, err := os.ReadFile(list)
	if err != nil {
		t.Fatal(err)
	}
	pinned := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(data), "\r", "")), "\n")

	o := outline{firstAt: map[reflect.Type]string{}}
	o.add("config", reflect.TypeFor[Config]())
	o.add("stand_ins", reflect.TypeFor[standIn]())
	o.add("split", reflect.TypeFor[corpus.Assignment]())
	o.add("holdout_log", reflect.TypeFor[Opening]())
	o.add("rows", reflect.TypeFor[RowLine]())
	o.add("predictions", reflect.TypeFor[PassLine]())
	o.add("errors", reflect.TypeFor[writer.Diagnosis]())

	for _, line := range pinned {
		if !slices.Contains(o.lines, line) {
			t.Errorf("format 2 has this, and the code does not:\n%s", line)
		}
	}
	for _, line := range o.lines {
		if !slices.Contains(pinned, line) {
			t.Errorf("the code has this, and %s does not:\n%s", list, line)
		}
	}
}

// outline has a line for each JSON object of a type, with its path and its keys.
type outline struct {
	lines   []string
	firstAt map[reflect.Type]string
}

func (o *outline) add(path string, t reflect.Type) {
	switch {
	case t.Implements(reflect.TypeFor[json.Marshaler]()), t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return
	case slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map}, t.Kind()):
		o.add(path, t.Elem())
		return
	case t.Kind() != reflect.Struct:
		return
	}
	if first, seen := o.firstAt[t]; seen {
		o.lines = append(o.lines, path+" is like "+first)
		return
	}
	o.firstAt[t] = path
	types := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && key != "-" && (key != "" || !field.Anonymous) {
			types[cmp.Or(key, field.Name)] = field.Type
		}
	}
	keys := slices.Sorted(maps.Keys(types))
	o.lines = append(o.lines, path+": "+strings.Join(keys, " "))
	for _, key := range keys {
		o.add(path+"."+key, types[key])
	}
}
