package platform

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/source/table"
)

// get returns the first of the dotted paths that has a value. Exports write the same
// path as nested objects, as one dotted key, or as JSON text inside a string.
func get(object gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if found := walk(object, path); found.Type != gjson.Null && found.Raw != `""` {
			return found
		}
	}
	return gjson.Result{}
}

func walk(object gjson.Result, path string) (found gjson.Result) {
	object = unquoted(object)
	if !object.IsObject() {
		return found
	}
	object.ForEach(func(key, value gjson.Result) bool {
		if rest, ok := strings.CutPrefix(path, key.Str); ok && rest == "" {
			found = value
		} else if ok && rest[0] == '.' {
			found = walk(value, rest[1:])
		}
		return found.Type == gjson.Null
	})
	return found
}

// unquoted parses a string that holds a list or object, and leaves any other value alone.
func unquoted(value gjson.Result) gjson.Result {
	if value.Type == gjson.String {
		if inner := table.Literal(value.Str); inner.Exists() {
			return inner
		}
	}
	return value
}

func text(object gjson.Result, paths ...string) string { return table.Text(get(object, paths...)) }

func has(object gjson.Result, paths ...string) bool { return get(object, paths...).Exists() }

func list(object gjson.Result, paths ...string) []gjson.Result {
	return unquoted(get(object, paths...)).Array()
}

// decoded returns a value as Go data, with numbers as written.
func decoded[T any](value gjson.Result) (data T) {
	decoder := json.NewDecoder(strings.NewReader(unquoted(value).Raw))
	decoder.UseNumber()
	_ = decoder.Decode(&data) // a value of another shape is as good as none
	return data
}

// nanoseconds reads a time as nanoseconds, and gives 0 for anything else. A bare number is
// only ever compared with its like, so its unit does not matter.
func nanoseconds(value string) int64 {
	if n, err := strconv.ParseInt(value, 10, 64); err == nil {
		return n
	}
	value = strings.Replace(value, " ", "T", 1)
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05.999999999"} {
		if t, err := time.Parse(layout, value); err == nil {
			return t.UnixNano()
		}
	}
	return 0
}
