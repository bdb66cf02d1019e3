package writer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/label"
)

// This file picks and shortens the rows that a briefing shows.

// mixClasses deals items out class by class, rarest first, so that any first few
// cover the classes. Numbers fall into five classes by rank.
func mixClasses[T any](items []T, truth func(T) label.Value) []T {
	var classes [][]T
	if len(items) > 0 && truth(items[0]).Type() == label.Numeric {
		sorted := slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return label.Compare(truth(a), truth(b)) })
		classes = slices.Collect(slices.Chunk(sorted, (len(sorted)+4)/5))
		slices.Reverse(classes[len(classes)-1]) // the top of the scale, as the first chunk starts at its bottom
	} else {
		classes = groupBy(items, truth)
		slices.Reverse(classes)
	}
	return deal(classes)
}

// groupBy splits items by key, largest group first, and otherwise in their order.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	place := map[K]int{}
	for _, item := range items {
		i, seen := place[key(item)]
		if !seen {
			i, groups = len(groups), append(groups, nil)
			place[key(item)] = i
		}
		groups[i] = append(groups[i], item)
	}
	slices.SortStableFunc(groups, func(a, b []T) int { return len(b) - len(a) })
	return groups
}

// deal takes one item from each group in turn.
func deal[T any](groups [][]T) []T {
	var dealt []T
	for round := 0; len(groups) > 0; round++ {
		groups = slices.DeleteFunc(groups, func(group []T) bool { return len(group) <= round })
		for _, group := range groups {
			dealt = append(dealt, group[round])
		}
	}
	return dealt
}

// fill takes the first examples that fit in room, each clipped so that a dozen do.
func fill(examples []Example, room int) []Example {
	var taken []Example
	each := max(room/12, 400)
	for _, e := range examples {
		e = e.clipped(each)
		room -= len(e.Payload) + len(e.Reason) + rowOverhead
		if room < 0 && len(taken) >= 2 {
			break
		}
		taken = append(taken, e)
	}
	return taken
}

// clipped returns e as a briefing shows it. The briefing has its own warning about
// instructions, so the one on every payload's first line is not repeated for each row.
func (e Example) clipped(limit int) Example {
	e.Payload = clip(strings.TrimSpace(strings.TrimPrefix(e.Payload, evidence.Preamble)), limit)
	e.Reason = clip(e.Reason, max(limit/2, 400))
	return e
}

func clipExamples(examples []Example, limit int) []Example {
	clipped := make([]Example, len(examples))
	for n, e := range examples {
		clipped[n] = e.clipped(limit)
	}
	return clipped
}

func clipMistakes(mistakes []Mistake, limit int) []Mistake {
	clipped := slices.Clone(mistakes)
	for n, m := range mistakes {
		clipped[n].Example = m.clipped(limit)
	}
	return clipped
}

// rowNumbers are the names by which a reply points to that many rows.
func rowNumbers(rows int) []string {
	numbers := make([]string, rows)
	for n := range numbers {
		numbers[n] = strconv.Itoa(n + 1)
	}
	return numbers
}

// nearest picks, for each failing row, the right row that shares the most words with it. One
// whose label is the judge's wrong answer counts double, since a new rule is likeliest to break it.
func nearest(failing []Mistake, right []Example) []Example {
	words := make([]map[string]bool, len(right))
	for n, e := range right {
		words[n] = wordSet(e.Payload)
	}
	var near []Example
	taken := map[int]bool{}
	for _, mistake := range failing {
		own, pick, most := wordSet(mistake.Payload), -1, 0.0
		for n, e := range right {
			likeness := overlap(own, words[n])
			if e.Truth == mistake.Answer {
				likeness *= 2
			}
			if !taken[n] && likeness > most {
				pick, most = n, likeness
			}
		}
		if pick >= 0 {
			taken[pick] = true
			near = append(near, right[pick])
		}
	}
	return near
}

// wordSet takes each character of a script without spaces as a word.
func wordSet(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(Gist(text)) {
		if !strings.ContainsFunc(word, Unspaced) {
			set[word] = true
			continue
		}
		for _, r := range word {
			set[string(r)] = true
		}
	}
	return set
}

// overlap is the Jaccard index.
func overlap(a, b map[string]bool) float64 {
	shared := 0
	for word := range a {
		if b[word] {
			shared++
		}
	}
	return float64(shared) / float64(max(len(a)+len(b)-shared, 1))
}
