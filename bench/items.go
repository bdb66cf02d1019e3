package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// item is the lines that share an id: one for each rater.
type item []map[string]any

// writeRows cuts the set's two files down. judgefit reads each rater's line of the labels. GEPA, and the
// test, take one settled line for each item.
func (r trial) writeRows() error {
	labelled, err := firstItems(filepath.Join(r.set, "labels.jsonl"), r.fitRows)
	if err != nil {
		return err
	}
	test, err := firstItems(filepath.Join(r.set, "test.jsonl"), r.testRows)
	if err != nil {
		return err
	}
	return errors.Join(
		writeJSONL(r.path("labels.jsonl"), slices.Concat(labelled...)),
		writeJSONL(r.path("settled.jsonl"), settle(labelled, r.label)),
		writeJSONL(r.path("test.jsonl"), settle(test, r.label)),
	)
}

func firstItems(path string, most int) ([]item, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var items []item
	place := map[string]int{}
	for text := range bytes.Lines(data) {
		var line map[string]any
		if err := json.Unmarshal(text, &line); err != nil || line["id"] == nil {
			return nil, fmt.Errorf("each line of %s must be a JSON object with an id", path)
		}
		id := fmt.Sprint(line["id"])
		if _, seen := place[id]; !seen {
			place[id], items = len(items), append(items, nil)
		}
		items[place[id]] = append(items[place[id]], line)
	}
	return items[:min(len(items), most)], nil
}

// settle gives each item its raters' commonest answer, or their mean for a number.
func settle(items []item, label string) []map[string]any {
	lines := make([]map[string]any, len(items))
	for i, raters := range items {
		lines[i] = maps.Clone(raters[0])
		votes, most, sum := map[string]int{}, 0, 0.0
		for n, line := range raters {
			answer := fmt.Sprint(line[label])
			votes[answer]++
			if number, ok := line[label].(float64); ok {
				sum += number
				lines[i][label] = sum / float64(n+1)
			} else if votes[answer] > most {
				lines[i][label], most = line[label], votes[answer]
			}
		}
	}
	return lines
}

func writeJSONL[T any](path string, lines []T) error {
	var text bytes.Buffer
	for _, line := range lines {
		if err := json.NewEncoder(&text).Encode(line); err != nil {
			return err
		}
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}
