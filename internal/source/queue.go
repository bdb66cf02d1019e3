package source

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isQueueExport recognises the CSV that Datadog's annotation queues download.
func (p *layout) isQueueExport() bool {
	has := func(key string) bool { _, ok := p.grid.byKey[key]; return ok }
	return has("content_id") && has("type") && has("input") && has("output")
}

// queueLabels returns the label in each <reviewer>_<label> header. Both parts may hold
// underscores, so it takes the reviewer to be the longest start that leaves every
// reviewer with the same labels in the same order and, where that leaves a choice,
// the words that begin with a capital.
func (p *layout) queueLabels(columns []int) []string {
	headers := make([][]string, len(columns))
	for n, i := range columns {
		headers[n] = strings.Split(p.grid.columns[i].name, "_")
	}
	names := make([]string, len(headers))
	for size := 1; size <= len(headers); size++ {
		if labels := sharedLabels(headers, size); labels != nil {
			for n := range names {
				names[n] = labels[n%size]
			}
			return names
		}
	}
	for n, words := range headers {
		names[n] = strings.Join(words[nameLength(words, len(words)-1):], "_")
	}
	return names
}

// sharedLabels returns the labels if the headers are blocks of that size, one for each reviewer.
func sharedLabels(headers [][]string, size int) []string {
	if len(headers)%size != 0 {
		return nil
	}
	first := headers[:size]
	longest := len(first[0]) - 1
	for _, words := range first {
		for longest > 0 && (longest >= len(words) || !slices.Equal(words[:longest], first[0][:longest])) {
			longest--
		}
	}
	if longest == 0 {
		return nil
	}
	for length := nameLength(first[0], longest); length <= longest; length++ {
		labels := make([]string, size)
		for n, words := range first {
			labels[n] = strings.Join(words[length:], "_")
		}
		if fitsEveryBlock(headers, labels) {
			return labels
		}
	}
	return nil
}

func fitsEveryBlock(headers [][]string, labels []string) bool {
	seen := map[string]bool{}
	for block := range slices.Chunk(headers, len(labels)) {
		reviewer := strings.TrimSuffix(strings.Join(block[0], "_"), labels[0])
		for n, words := range block {
			if strings.Join(words, "_") != reviewer+labels[n] || !strings.HasSuffix(reviewer, "_") {
				return false
			}
		}
		// Ana_failure_type and Ana_error_type are not two people's "type".
		stem := strings.Join(block[0][:nameLength(block[0], len(block[0])-1)], "_")
		if seen[stem] {
			return false
		}
		seen[stem] = true
	}
	return true
}

// nameLength counts the words, from 1 to most, up to the last that begins with a capital.
func nameLength(words []string, most int) int {
	for n := most; n > 1; n-- {
		if r, _ := utf8.DecodeRuneInString(words[n-1]); unicode.IsUpper(r) {
			return n
		}
	}
	return 1
}
