package demo

import (
	"bytes"
	"encoding/csv"
	"maps"
	"slices"
	"testing"
)

func TestData(t *testing.T) {
	records, err := csv.NewReader(bytes.NewReader(Data)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"id", "input", "output", Label, "reasoning"}; !slices.Equal(records[0], want) {
		t.Fatalf("header = %q, want %q", records[0], want)
	}

	counts := map[string]int{}
	seen := map[string]bool{}
	for _, record := range records[1:] {
		id, label, reason := record[0], record[3], record[4]
		counts[label]++
		for _, cell := range record[:3] {
			if cell == "" || seen[cell] {
				t.Errorf("%s: %q is empty or repeats an earlier cell", id, cell)
			}
			seen[cell] = true
		}
		if (label == "") != (reason == "") {
			t.Errorf("%s: label %q with reason %q, want both or neither", id, label, reason)
		}
	}
	if want := map[string]int{"true": 84, "false": 36, "": 30}; !maps.Equal(counts, want) {
		t.Errorf("labels = %v, want %v", counts, want)
	}
}
