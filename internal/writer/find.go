package writer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

const (
	mostProbes = 6
	probeRoom  = 90_000
	// mostPieces is how many pieces of a trace one label's evidence may have.
	mostPieces = 4
)

// Finding is where the writer found a label's evidence.
type Finding struct {
	Places    []evidence.Place
	Rationale string
	// OutOfReach is set when the reviewers' reasons rest on something that no span holds.
	OutOfReach bool
}

// FindEvidence reads a few whole train rows and says where the evidence for the label
// at index i lies. The choices cover every piece of those rows and favour none.
func (m Model) FindEvidence(ctx context.Context, task Task, train corpus.Train, i int) (Finding, error) {
	probes := pickProbes(train, i)
	contents := make([]trace.Content, len(probes))
	for n, row := range probes {
		contents[n] = row.Content
	}
	places := evidence.Places(contents, task.Framing)
	if len(places) < 2 {
		return Finding{Places: places, Rationale: "The rows hold nothing else."}, nil
	}
	ids := make([]string, len(places))
	for n, place := range places {
		ids[n] = place.ID
	}
	fields := []judge.Field{
		textField("rationale", "two or three sentences on what a reviewer has to compare to decide this label, and which spans hold it"),
		{Key: "pieces", Type: "array", Description: fmt.Sprintf("the pieces that are needed, at most %d, the one that matters most first", mostPieces), Enum: ids},
	}
	hasReasons := slices.ContainsFunc(probes, func(row corpus.Row) bool { return row.Truth[i].Reason != "" })
	if hasReasons {
		fields = append(fields, judge.Field{Key: "out_of_reach", Type: "boolean", Description: "whether the reviewers' reasons rest on something that is not in the traces, the facts about the product or common knowledge"})
	}
	var r evidenceReply
	err := m.ask(ctx, question{prompt: "evidence", task: task, fields: fields, tokens: 600, room: probeRoom, material: func(room int) any {
		shown := make([]Example, len(probes))
		for n, row := range probes {
			outline := evidence.Outline(row.Content, task.Framing, room/len(probes), places...)
			shown[n] = Example{Payload: outline, Truth: row.Truth[i].Value, Reason: clip(row.Truth[i].Reason, 600)}
		}
		return shown
	}}, &r)
	if err != nil {
		return Finding{}, err
	}
	chosen := map[string]bool{}
	for _, piece := range r.Pieces[:min(len(r.Pieces), mostPieces)] {
		if n := piece.indexIn(ids); n >= 0 {
			chosen[ids[n]] = true
		}
	}
	return Finding{
		Places:     withBothEnds(places, chosen, contents, task.Framing),
		Rationale:  string(r.Rationale),
		OutOfReach: hasReasons && r.OutOfReach,
	}, nil
}

type evidenceReply struct {
	Rationale  line
	Pieces     []line
	OutOfReach bool `json:"out_of_reach"`
}

func (r *evidenceReply) check() error {
	if len(r.Pieces) == 0 {
		return errors.New("no piece is chosen")
	}
	return nil
}

// withBothEnds returns the chosen places, and the row's own input and output where the
// choice lacks them: the framing, not the writer, says that the judge sees those.
func withBothEnds(places []evidence.Place, chosen map[string]bool, contents []trace.Content, framing label.Framing) []evidence.Place {
	picked := func() []evidence.Place {
		return slices.DeleteFunc(slices.Clone(places), func(p evidence.Place) bool { return !chosen[p.ID] })
	}
	if !slices.ContainsFunc(picked(), func(p evidence.Place) bool { return strings.Contains(p.ID, "input") }) {
		chosen["input"] = true
	}
	renderer, err := evidence.Compile(evidence.FromPlaces(evidence.TypeOf(contents), picked(), ""), framing)
	if err != nil || slices.ContainsFunc(contents, func(c trace.Content) bool {
		payload, _ := renderer.Render(c)
		return !strings.Contains(payload, c.AppOutput())
	}) {
		chosen["output"] = true
	}
	return picked()
}

// pickProbes covers the classes, with two rows of the rarest, and prefers rows with reasons.
func pickProbes(train corpus.Train, i int) []corpus.Row {
	truth := func(row corpus.Row) label.Value { return row.Truth[i].Value }
	rows := slices.DeleteFunc(slices.Clone(train), func(row corpus.Row) bool { return truth(row).IsZero() })
	slices.SortStableFunc(rows, func(a, b corpus.Row) int { return min(len(b.Truth[i].Reason), 1) - min(len(a.Truth[i].Reason), 1) })
	rows = mixClasses(rows, truth)
	if len(rows) <= mostProbes {
		return rows
	}
	if second := 1 + slices.IndexFunc(rows[1:], func(row corpus.Row) bool { return truth(row) == truth(rows[0]) }); second >= mostProbes {
		rows[mostProbes-1] = rows[second]
	}
	return rows[:mostProbes]
}
