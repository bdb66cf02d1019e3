package report

import (
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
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
	if !r.InSample() {
		s.Blocks = []block{paragraph("If what you read in a holdout row leads you to change the judge, its next holdout score will flatter it.")}
	}
	s.Blocks = append(s.Blocks, perLabel(r.Config, func(fitted) []block { return nil })...)
	s.Blocks = append(s.Blocks, browser{Holdout: !r.InSample()})
	return s
}

func suspectSection(r *run.Run) section {
	return section{ID: "suspects", Title: "Labels that look wrong", Blocks: perLabel(r.Config, func(l fitted) []block {
		var blocks []block
		switch {
		case len(l.Suspect) > 0:
			blocks = []block{paragraph(fmt.Sprintf("On %s the reviewer's own reason seems to contradict the label. No label was changed: every score takes them as true.", phrase.Count(len(l.Suspect), "train row")))}
			if len(r.Rows) > 0 {
				blocks = append(blocks, suspects(l.index))
			} else {
				blocks = append(blocks, list(l.Suspect))
			}
		case l.run.Builtin():
			blocks = []block{paragraph("None was looked for: the built-in judge cannot read a reviewer's reason.")}
		case l.Balance.Reasons == 0:
			blocks = []block{paragraph("None was looked for: it takes a reviewer's reason to compare the label with.")}
		default:
			blocks = []block{paragraph("None was found among the train rows that the judge got wrong.")}
		}
		if n := l.Balance.ExpectedDisagrees; n > 0 {
			blocks = append(blocks, paragraph(fmt.Sprintf("The data set's expected output differs from the reviewers on %s.", phrase.Count(n, "row"))))
		}
		return blocks
	})}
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
	// Bucket, Description and Suspect are the writer's reading of a train error.
	Bucket      string `json:"bucket,omitempty"`
	Description string `json:"description,omitempty"`
	Suspect     bool   `json:"suspect,omitempty"`
}

func browserRows(r *run.Run) []rowData {
	rows := make([]rowData, len(r.Rows))
	for i, row := range r.Rows {
		rows[i] = rowData{ID: line(row.ID), Holdout: row.Holdout, Evidence: visible(row.Payload), Passes: make([]passData, len(row.Passes))}
		for n, pass := range row.Passes {
			rows[i].Passes[n] = passData{Answers: names(pass.Labels), Reasoning: visible(pass.Reasoning), Confidence: pass.Confidence, Failure: phrase.Key(pass.Failure)}
		}
	}
	for _, l := range labelsOf(r.Config) {
		answers := make(map[string]*answerData, len(rows))
		for i, row := range r.Rows {
			answers[row.ID] = l.outcome(row)
			rows[i].Labels = append(rows[i].Labels, answers[row.ID])
		}
		at := slices.IndexFunc(r.Errors, func(d run.Diagnosis) bool { return d.Label == l.Schema.Name })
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

func annotate(answers map[string]*answerData, d run.Diagnosis) {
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

func names(values []label.Value) []string {
	all := make([]string, len(values))
	for i, v := range values {
		all[i] = answer(v)
	}
	return all
}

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
		a.Classes = names(stats.ClassesOf(truth.Value, true))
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
		if a.Loss <= l.Scorer.Range/10 {
			a.Tone = caution
		}
	case a.Loss < 1:
		a.Outcome, a.Tone = "partly right", caution
	default:
		a.Outcome, a.Tone = "wrong", bad
	}
	return a
}
