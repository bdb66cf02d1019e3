package datadogtest

import (
	"bytes"
	"encoding/csv"
	"strings"
	"sync"

	"github.com/judgefit/judgefit/internal/demo"
)

// demoSlipEvery is how often SimulateWithDemo is wrong: on one row in this many.
const demoSlipEvery = 10

// SimulateWithDemo is Simulate for the tutorial. The demo's rows hold no cue, so it looks
// up each row's label instead, and gives the other answer on every tenth row.
func SimulateWithDemo(call Inference) string {
	for _, reply := range rejectedDemoReplies() {
		if strings.Contains(call.User, reply) {
			call.User += "\n" + CueBad
			break
		}
	}
	return Simulate(call)
}

var rejectedDemoReplies = sync.OnceValue(func() []string {
	const outputColumn, labelColumn = 2, 3
	records, err := csv.NewReader(bytes.NewReader(demo.Data)).ReadAll()
	if err != nil {
		panic(err)
	}
	var replies []string
	for i, record := range records[1:] {
		unacceptable := record[labelColumn] == "false"
		slips := (i+1)%demoSlipEvery == 0
		if unacceptable != slips {
			replies = append(replies, record[outputColumn])
		}
	}
	return replies
})
