package template

import (
	"maps"
	"slices"
)

// maxPutIndex bounds the empty items that Put adds to reach an index.
const maxPutIndex = 1000

// CanPut reports whether Put can make the path render a given text. It cannot for
// {{*}}, an alias, a filter that tests the very key that is read, or a far index.
func (p Path) CanPut() bool {
	const probe = "a probe"
	_, alias := aliases[p.source]
	far := slices.ContainsFunc(p.steps, func(s step) bool { return s.from > maxPutIndex })
	last := len(p.steps) - 1
	if alias || far || last < 0 || p.steps[last].selector == filter {
		return false
	}
	return p.Text(p.Put(nil, probe)) == probe
}

// Put returns a root in which the path renders as text. It copies what it changes and
// leaves root as it was. The path must pass CanPut.
func (p Path) Put(root map[string]any, text string) map[string]any {
	object, _ := put(root, p.steps, text).(map[string]any)
	return object
}

// put stores value under the first item that each step picks, and clears the others.
func put(node any, steps []step, value any) any {
	if len(steps) == 0 {
		return value
	}
	if items, ok := node.([]any); ok {
		return putItem(items, step{}, steps, value)
	}
	s, rest := steps[0], steps[1:]
	old, _ := node.(map[string]any)
	object := make(map[string]any, len(old)+1)
	maps.Copy(object, old)
	if s.selector == none {
		object[s.key] = put(old[s.key], rest, value)
	} else {
		items, _ := old[s.key].([]any)
		object[s.key] = putItem(items, s, rest, value)
	}
	return object
}

func putItem(items []any, by step, steps []step, value any) []any {
	items = slices.Clone(items)
	for by.selector != filter && len(items) <= by.from {
		items = append(items, nil)
	}
	for i, item := range items {
		if by.picks(i, item) {
			items[i], value = put(item, steps, value), nil
		}
	}
	if by.selector == filter && value != nil {
		items = append(items, put(put(nil, by.field, by.value), steps, value))
	}
	return items
}
