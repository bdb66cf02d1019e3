package source

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// balance sums a source up in the terms that describe the public data sets.
func balance(data *trace.Dataset) string {
	parts := []string{fmt.Sprint(len(data.Rows), " rows")}
	for _, l := range data.Labels {
		counts, split := map[string]int{}, 0
		for _, row := range data.Rows {
			votes := map[label.Value]int{}
			for _, r := range row.Ratings[l.Name] {
				votes[r.Value]++
			}
			counts[slices.MaxFunc(slices.Collect(maps.Keys(votes)), func(a, b label.Value) int { return votes[a] - votes[b] }).String()]++
			split += min(len(votes)-1, 1)
		}
		switch {
		case l.Type == label.MultiSelect:
			parts = append(parts, fmt.Sprintf("%s %d options, %d empty", l.Name, len(l.Options), counts["(none)"]))
		case l.Type == label.Numeric && !l.Scale.Integer:
			low, high := l.Scale.Max, l.Scale.Min
			for _, row := range data.Rows {
				n := row.Ratings[l.Name][0].Value.Float()
				low, high = min(low, n), max(high, n)
			}
			parts = append(parts, fmt.Sprintf("%s %.0f-%.0f on a scale of %v-%v", l.Name, low, high, l.Scale.Min, l.Scale.Max))
		case split > 0:
			parts = append(parts, fmt.Sprintf("%s %v, %d split", l.Name, counts, split))
		default:
			parts = append(parts, fmt.Sprint(l.Name, " ", counts))
		}
	}
	return strings.ReplaceAll(strings.Join(parts, "; "), "map", "")
}

func shown(data *trace.Dataset) (text []string) {
	for _, row := range data.Rows {
		text = append(text, fmt.Sprint(row.ID, row.Content))
	}
	return text
}

// resave writes a JSON Lines file as CSV and as a workbook.
func resave(t *testing.T, jsonl string) (asCSV, asXLSX string) {
	var texts [][]string
	var cells [][]any
	for line := range strings.Lines(jsonl) {
		var names, text []string
		var header, row []any
		for key, value := range gjson.Parse(line).ForEach {
			names, header, text = append(names, key.Str), append(header, key.Str), append(text, value.String())
			if value.Type == gjson.JSON {
				row = append(row, value.Raw)
			} else {
				row = append(row, value.Value())
			}
		}
		if texts == nil {
			texts, cells = [][]string{names}, [][]any{header}
		}
		texts, cells = append(texts, text), append(cells, row)
	}
	var file bytes.Buffer
	must(t, csv.NewWriter(&file).WriteAll(texts))
	return file.String(), workbook(t, sheet{"Labels", cells})
}

func TestPublicDataSets(t *testing.T) {
	root := os.Getenv("JUDGEFIT_DATASETS")
	if root == "" {
		t.Skip("set JUDGEFIT_DATASETS to the folder of the public data sets")
	}
	for name, want := range map[string]string{
		"trivia-correctness": "300 rows; correct [false:56 true:244]",
		"card-intents": "250 rows; intent [card_acceptance:16 card_not_working:34 card_payment_not_recognised:41 card_swallowed:15 compromised_card:23 " +
			"contactless_not_working:7 declined_card_payment:31 declined_cash_withdrawal:51 lost_or_stolen_card:20 virtual_card_not_working:12]",
		"hotel-intents":        "250 rows; intents 40 options, 60 empty",
		"claim-truth":          "200 rows; claim_true [false:89 true:111]",
		"explanation-raters":   "200 rows; acceptable [false:102 true:98], 103 split",
		"translation-score-zh": "200 rows; quality 30-84 on a scale of 0-100",
		"rag-traces": "132 rows; faithfulness [1:12 2:23 3:26 4:71]; completeness [1:11 2:9 3:13 4:99]; " +
			"appropriateness [2:2 3:23 4:107]; naturalness [2:3 3:11 4:118]",
	} {
		t.Run(name, func(t *testing.T) {
			file, err := os.ReadFile(filepath.Join(root, name, "labels.jsonl"))
			must(t, err)
			first := readText(t, Options{}, string(file))
			asCSV, asXLSX := resave(t, string(file))
			for _, text := range []string{string(file), asCSV, asXLSX} {
				data := readText(t, Options{}, text)
				equal(t, balance(data), want)
				if !slices.Equal(shown(data), shown(first)) {
					t.Errorf("as %s, the rows have other content", data.Format)
				}
				if strings.Contains(roles(data), "withheld") {
					t.Errorf("an honest column is withheld: %s", roles(data))
				}
				equal(t, strings.Join(data.Warnings, "; "), "")
			}
		})
	}
}
