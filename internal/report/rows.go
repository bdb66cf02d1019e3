package report

import (
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/writer"
)

type (
	// browser is where the page's script lists and filters the rows.
	browser struct{ Holdout bool }
	// suspects is where it lists the rows whose label, at this index, looks wrong.
	suspects int
)

func rowSection(r *run.Run) section {
	s := section{ID: "rows", Title: "The rows", Short: "Rows"}
	if len(r.Rows) == 0 {
		s.Blocks = []block{paragraph("This folder has no rows: they are kept out of git. Run the same fit again to bring them back.")}
		return s
	}
	heldOut := r.Config.Rows.Holdout > 0
	s.Blocks = []block{paragraph("If what you read here leads you to change the judge, its next score on these rows will flatter it.")}
	s.Blocks = append(s.Blocks, perLabel(r.Config, func(fitted) []block { return nil })...)
	s.Blocks = append(s.Blocks, browser{Holdout: heldOut})
	return s
}

// rowData is what the page's script reads. Every text in it is already made visible.
type rowData struct {
	ID       string     `json:"id"`
	Holdout  bool       `json:"holdout,omitempty"`
	Evidence string     `json:"evidence"`
	Passes   []passData `json:"passes"`
	// Labels is parallel to the run's labels, and null where the row is left out for one.
	Labels []*answerData `json:"labels"`
}

type passData struct {
	Answers    []string `json:"answers,omitempty"`
	Reasoning  string   `json:"reasoning,omitempty"`
	Confidence *int     `json:"confidence,omitempty"`
	Failure    string   `json:"failure,omitempty"`
	Swapped    bool     `json:"swapped,omitempty"`
}

type answerData struct {
	Truth   string   `json:"truth"`
	Classes []string `json:"classes"`
	Reason  string   `json:"reason,omitempty"`
	App     string   `json:"app,omitempty"`
	Vote    string   `json:"vote,omitempty"`
	Loss    float64  `json:"loss,omitempty"`
	Outcome string   `json:"outcome"`
	Tone    tone     `json:"tone"`
	Flipped bool     `json:"flipped,omitempty"`
	// Bucket, Description and Suspect are the writer's reading of an error.
	Bucket      string `json:"bucket,omitempty"`
	Description string `json:"description,omitempty"`
	Suspect     bool   `json:"suspect,omitempty"`
}

func browserRows(r *run.Run) []rowData {
	rows := make([]rowData, len(r.Rows))
	for i, row := range r.Rows {
		rows[i] = rowData{ID: line(row.ID), Holdout: row.Holdout, Evidence: visible(row.Payload), Passes: make([]passData, len(row.Passes))}
		for n, pass := range row.Passes {
			rows[i].Passes[n] = passData{Answers: each(pass.Labels, answer), Reasoning: visible(pass.Reasoning), Confidence: pass.Confidence, Failure: phrase.Key(pass.Failure), Swapped: pass.Swapped}
		}
	}
	for _, l := range labelsOf(r.Config) {
		answers := make(map[string]*answerData, len(rows))
		for i, row := range r.Rows {
			answers[row.ID] = l.outcome(row)
			rows[i].Labels = append(rows[i].Labels, answers[row.ID])
		}
		at := slices.IndexFunc(r.Errors, func(d writer.Diagnosis) bool { return d.Label == l.Schema.Name })
		if at >= 0 {
			annotate(answers, r.Errors[at])
		}
		for _, id := range l.Suspect {
			if a := answers[id]; a != nil {
				a.Suspect = true
			}
		}
	}
	return rows
}

func annotate(answers map[string]*answerData, d writer.Diagnosis) {
	for _, bucket := range d.Buckets {
		for _, note := range bucket.Rows {
			if a := answers[note.ID]; a != nil {
				a.Bucket, a.Description = modeName(bucket.Name), visible(note.Description)
			}
		}
	}
}

// modeName is a bucket's name as the list of failures and the browser's filter both show it.
func modeName(name string) string { return phrase.Capital(line(name)) }

func (l fitted) vote(passes []judge.Pass) (v label.Value, flipped bool) {
	return stats.Vote(judge.Answers(passes, l.index))
}

func (l fitted) outcome(row run.Row) *answerData {
	truth := row.Truth[l.index]
	if truth.Value.IsZero() {
		return nil
	}
	vote, flipped := l.vote(row.Passes)
	a := &answerData{
		Truth: answer(truth.Value), Classes: []string{}, Reason: visible(truth.Reason),
		Loss: l.Scorer.Loss(truth.Value, vote), Flipped: flipped,
	}
	if n := l.Balance.Numeric; n == nil || n.Distinct <= widestMatrix {
		a.Classes = each(stats.ClassesOf(truth.Value, true), answer)
	}
	if !truth.App.IsZero() {
		a.App = answer(truth.App)
	}
	if !vote.IsZero() {
		a.Vote = answer(vote)
	}
	switch {
	case vote.IsZero():
		a.Outcome, a.Tone = "no answer", caution
	case a.Loss == 0:
		a.Outcome, a.Tone = "right", good
	case l.Schema.Type == label.Numeric:
		a.Outcome, a.Tone = fmt.Sprintf("off by %s", answer(label.Number(a.Loss))), bad
		if !l.Scorer.IsError(truth.Value, vote) {
			a.Tone = good
		}
	case a.Loss < 1:
		a.Outcome, a.Tone = "partly right", caution
	default:
		a.Outcome, a.Tone = "wrong", bad
	}
	return a
}
