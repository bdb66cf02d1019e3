package table

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// pageKeys are the names under which APIs and scripts wrap a list of rows.
var pageKeys = []string{"data", "rows", "records", "items", "results", "examples", "samples", "tasks", "traces", "runs", "feedback", "scores", "annotations", "labels"}

const (
	// maxWrappers is how many objects deep the rows of a document are looked for.
	maxWrappers = 5
	// minKeyed is the fewest like objects that are taken as rows under their ids.
	minKeyed = 3
)

// unwrap returns the rows inside a JSON value, or else the value itself. A file's only
// value may hold its rows at any depth. One of many is a row, unless it is plainly a page
// such as {"data": […], "meta": …}.
func unwrap(record Record, opts Options, only bool) []Record {
	object := gjson.Parse(record.JSON)
	if !object.IsObject() {
		return []Record{record}
	}
	if rows := transpose(object, record.Place, only); rows != nil {
		return rows
	}
	var lists []rowList
	if only {
		lists = rowLists(object, opts.Expected, maxWrappers)
	} else if !hasExpected(object, opts.Expected) && !hasSentence(object) {
		lists = slices.DeleteFunc(rowLists(object, opts.Expected, 1), func(l rowList) bool { return !l.named })
	}
	if empty := object.Get("data"); len(lists) == 0 && empty.IsArray() && !empty.Get("0").Exists() && !hasExpected(object, opts.Expected) {
		return nil
	}
	if len(lists) == 0 || opts.IsRecord != nil && opts.IsRecord(object) {
		return []Record{record}
	}
	longest := slices.MaxFunc(lists, func(a, b rowList) int { return cmp.Or(a.length-b.length, len(a.value.Raw)-len(b.value.Raw)) })
	if hasExpected(object, opts.Expected) && (longest.length < 2 || !hasExpected(longest.first, opts.Expected)) {
		return []Record{record}
	}
	var rows []Record
	for _, list := range lists {
		// A file may hold its rows in parts, such as "train" and "test".
		if list.value.Index == longest.value.Index || alike(list.first, longest.first) {
			rows = append(rows, list.records(record)...)
		}
	}
	return rows
}

// rowList is a list of objects that may be the rows, or an object that holds them under their ids.
type rowList struct {
	value, first gjson.Result
	length       int
	// named is set where its key, or its first row's fields, mark it as rows.
	named bool
}

func rowLists(object gjson.Result, expected map[string]bool, depth int) (lists []rowList) {
	if keyed := asRowList(object); depth > 1 && keyed.length >= minKeyed {
		return []rowList{keyed}
	}
	for key, value := range object.ForEach {
		switch {
		case expected[Key(key.Str)]: // a row's own messages or spans
		case value.IsObject() && depth > 1:
			lists = append(lists, rowLists(value, expected, depth-1)...)
		case value.IsArray():
			list := asRowList(value)
			list.named = slices.Contains(pageKeys, key.Str) || hasExpected(list.first, expected)
			if isChat := list.first.Get("role").Exists() && list.first.Get("content").Exists(); list.length > 0 && (list.named || list.length > 1 && !isChat) {
				lists = append(lists, list)
			}
		}
	}
	return lists
}

// asRowList has no length unless the value is a list that starts with an object, or an
// object whose values are all objects with a field in common.
func asRowList(value gjson.Result) rowList {
	list := rowList{value: value}
	var shared string
	for _, item := range value.ForEach {
		if list.length == 0 {
			list.first, shared = item, gjson.Escape(item.Get("@keys.0").Str)
		}
		if !list.first.IsObject() || value.IsObject() && !item.Get(shared).Exists() {
			return rowList{}
		}
		list.length++
	}
	return list
}

func (l rowList) records(within Record) (rows []Record) {
	at, from := within.Place, 0
	for key, item := range l.value.ForEach {
		start := min(max(item.Index, from), len(within.JSON))
		at.Line += strings.Count(within.JSON[from:start], "\n")
		from = start
		row := item.Raw
		if l.value.IsObject() && !item.Get("id").Exists() {
			row = `{"id":` + key.Raw + "," + row[1:]
		}
		rows = append(rows, Record{Place: at, JSON: row})
	}
	return rows
}

// alike reports whether two objects share most of their keys. A row may lack a field that others have.
func alike(a, b gjson.Result) bool {
	ours, theirs, shared := a.Map(), b.Map(), 0
	for key := range ours {
		if theirs[key].Exists() {
			shared++
		}
	}
	return 2*shared > max(len(ours), len(theirs))
}

// hasSentence reports whether an object has text of its own, as a row does and a page does not.
func hasSentence(object gjson.Result) bool {
	return slices.ContainsFunc(object.Get("@values").Array(), func(value gjson.Result) bool { return strings.Count(value.Str, " ") > 1 })
}

func hasExpected(object gjson.Result, expected map[string]bool) bool {
	for key := range object.ForEach {
		if expected[Key(key.Str)] {
			return true
		}
	}
	return false
}

// transpose reads a data frame that was written by column: pandas' {"column": {"0": …}} or,
// with lists set, {"column": […]}. It returns nil for any other object.
func transpose(frame gjson.Result, at Place, lists bool) (rows []Record) {
	var fields [][]string
	place := map[string]int{}
	hasPlainList := false
	for name, column := range frame.ForEach {
		if len(name.Raw) >= maxName || !column.IsObject() && (!lists || !column.IsArray()) {
			return nil
		}
		cells := 0
		for key, cell := range column.ForEach {
			index := key.String()
			if strings.Trim(index, "0123456789") != "" {
				return nil
			}
			i, seen := place[index]
			if !seen {
				i = len(fields)
				place[index], fields = i, append(fields, nil)
			}
			fields[i] = append(fields[i], name.Raw+":"+cell.Raw)
			cells++
		}
		// Lists line up only if they are equally long, and lists of objects alone are lists of rows.
		hasPlainList = hasPlainList || column.IsArray() && column.Get("0").Type != gjson.JSON
		if column.IsArray() && (cells < 2 || cells != len(fields) || len(fields[0]) != len(fields[cells-1]) || !hasPlainList) {
			return nil
		}
	}
	for _, row := range fields {
		rows = append(rows, Record{Place: at, JSON: "{" + strings.Join(row, ",") + "}"})
	}
	return rows
}
