package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
)

// These stand where a judge must never look.
const (
	labelMarker    = "LABELMARK"
	reasonMarker   = "REASONMARK"
	reviewerMarker = "REVIEWERMARK"
)

// sampleRows invents n labelled rows, with the ids r0, r1… and "ticket-r0." in the input, which
// also holds the cues that simulate follows. Every fifth row is hard. The words choose the labels:
//
//	ok       boolean; false on every third row
//	verdict  the same, as two classes that no row's text holds
//	topic    billing, login or shipping
//	issues   one or two of slow, vague and rude
//	quality  1 to 5
//	better   A, B or tie: which of output_a and output_b, which replace the output, is sound
//
// and change the rows:
//
//	pending    adds 10 rows with no label
//	reviewers  has a second reviewer rate every row, and differ on ok in 2
//	routed     makes the output the app's own topic, which is wrong on every fourth row
func sampleRows(n int, words ...string) (rows []map[string]any) {
	topics, issues := []string{"billing", "login", "shipping"}, [][]string{{"slow"}, {"vague"}, {"rude", "slow"}, {"rude"}}
	total := n
	if slices.Contains(words, "pending") {
		total += 10
	}
	for i := range total {
		ok, topic, found, quality := i%3 != 0, topics[i/3%3], issues[i%4], 1+i/2%5
		cue, verdict := datadogtest.CueGood, labelMarker+"-pass"
		if !ok {
			cue, verdict = datadogtest.CueBad, labelMarker+"-fail"
		}
		if i%5 == 0 {
			cue = hardCue + " " + cue
		}
		row := map[string]any{
			"id": fmt.Sprint("r", i), "output": "Thank you for writing in.", "reviewer": reviewerMarker + "-a", "reason": reasonMarker + " as the findings say",
			"input": fmt.Sprintf("ticket-r%d. %s Topic: %s. Issues: %s. Quality: %d of 5.", i, cue, topic, strings.Join(found, ", "), quality),
		}
		better := []string{"A", "B", "A", "B", "tie"}[i%5]
		if slices.Contains(words, "better") {
			delete(row, "output")
			row["output_a"] = fmt.Sprintf("Reply %d is %s.", 2*i, map[bool]string{true: soundCue, false: "weak"}[better == "A"])
			row["output_b"] = fmt.Sprintf("Reply %d is %s.", 2*i+1, map[bool]string{true: soundCue, false: "weak"}[better == "B"])
		}
		for name, value := range map[string]any{"ok": ok, "verdict": verdict, "topic": topic, "issues": found, "quality": quality, "better": better} {
			if slices.Contains(words, name) && i < n {
				row[name] = value
			}
		}
		if slices.Contains(words, "routed") {
			row["output"] = topic
			if i%4 == 0 {
				row["output"] = topics[(i/3+1)%3]
			}
		}
		rows = append(rows, row)
		if slices.Contains(words, "reviewers") && i < n {
			second := maps.Clone(row)
			second["reviewer"] = reviewerMarker + "-b"
			if i == 1 || i == 2 {
				second["ok"] = !ok
			}
			rows = append(rows, second)
		}
	}
	return rows
}

// saveRows writes CSV or JSON Lines, by the path's extension.
func saveRows(path string, rows []map[string]any) error {
	var data bytes.Buffer
	if filepath.Ext(path) != ".csv" {
		for _, row := range rows {
			_ = json.NewEncoder(&data).Encode(row) // plain values, into memory
		}
		return os.WriteFile(path, data.Bytes(), 0o600)
	}
	columns := slices.Sorted(maps.Keys(rows[0]))
	records := [][]string{columns}
	for _, row := range rows {
		record := make([]string, len(columns))
		for i, name := range columns {
			if text, isText := row[name].(string); isText || row[name] == nil {
				record[i] = text
			} else {
				cell, _ := json.Marshal(row[name])
				record[i] = string(cell)
			}
		}
		records = append(records, record)
	}
	_ = csv.NewWriter(&data).WriteAll(records) // into memory
	return os.WriteFile(path, data.Bytes(), 0o600)
}

func writeRows(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(saveRows(ts.MkAbs(args[0]), sampleRows(n, args[2:]...)))
}
