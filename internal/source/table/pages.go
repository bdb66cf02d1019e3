package table

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// pageKeys are the names under which APIs and scripts wrap a list of rows.
var pageKeys = []string{"data", "rows", "records", "items", "results", "examples", "samples", "tasks", "traces", "runs", "feedback", "scores", "annotations", "labels"}

// unwrap returns the rows inside a page such as {"data": […], "meta": …} or inside a data
// frame, or else the record itself. An object with a row's own fields is never a page.
func unwrap(record Record, expected map[string]bool) []Record {
	object := gjson.Parse(record.JSON)
	if rows := transpose(object, record.Place); rows != nil {
		return rows
	}
	if !object.IsObject() || hasExpected(object, expected) {
		return []Record{record}
	}
	var list gjson.Result
	object.ForEach(func(key, value gjson.Result) bool {
		first := value.Get("0")
		holdsRows := first.IsObject() && (slices.Contains(pageKeys, key.Str) || hasExpected(first, expected))
		if value.IsArray() && (holdsRows || key.Str == "data" && !first.Exists()) {
			list = value
		}
		return !list.Exists()
	})
	if !list.Exists() {
		return []Record{record}
	}
	var items []Record
	at, from := record.Place, 0
	list.ForEach(func(_, item gjson.Result) bool {
		start := min(max(item.Index, from), len(record.JSON))
		at.Line += strings.Count(record.JSON[from:start], "\n")
		items, from = append(items, Record{Place: at, JSON: item.Raw}), start
		return true
	})
	return items
}

func hasExpected(object gjson.Result, expected map[string]bool) (found bool) {
	object.ForEach(func(key, _ gjson.Result) bool {
		found = expected[key.Str] || expected[Key(key.Str)]
		return !found
	})
	return found
}

// transpose reads what pandas' to_json writes by default, {"column": {"0": …, "1": …}},
// and returns nil for any other object.
func transpose(frame gjson.Result, at Place) (rows []Record) {
	var fields [][]string
	place := map[string]int{}
	isFrame := frame.IsObject()
	frame.ForEach(func(name, column gjson.Result) bool {
		isFrame = isFrame && column.IsObject()
		if !isFrame {
			return false
		}
		column.ForEach(func(index, cell gjson.Result) bool {
			i, seen := place[index.Str]
			if !seen {
				i, place[index.Str], fields = len(fields), len(fields), append(fields, nil)
			}
			fields[i] = append(fields[i], name.Raw+":"+cell.Raw)
			isFrame = strings.Trim(index.Str, "0123456789") == "" && len(name.Raw) < maxName
			return isFrame
		})
		return isFrame
	})
	if !isFrame {
		return nil
	}
	for _, row := range fields {
		rows = append(rows, Record{Place: at, JSON: "{" + strings.Join(row, ",") + "}"})
	}
	return rows
}
