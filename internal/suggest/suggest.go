// Package suggest picks the unlabelled rows that a person should label next: most at random,
// and the others in the order of package rank. Start at Run, or at BeforeFit.
package suggest

import (
	"cmp"
	"context"
	"strconv"

	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/run"
)

const (
	mostSuggested = 10_000
	// A model reads poolPerPick rows for each pick, which is enough to fill the list from a
	// class of one row in twenty, and at least leastPool. The built-in judge is free.
	poolPerPick, leastPool, freePool = 20, 200, 20_000
	// For each pick that is left once the rare classes have theirs, so many rows get so many more passes.
	secondLookRows, secondLookPasses = 2, 2
)

// Request is the suggest command.
type Request struct {
	Common judging.Request
	// Count is how many rows to pick, and Pool how many to read for that; 0 is the default.
	Count, Pool int
	// Teach is how many of them to pick because they teach. With nil it is the usual share.
	Teach *int
	// Output is the file for a person to fill in. It may be empty.
	Output string
}

// Result is the rows to label next. It comes with an error too, as far as it got.
type Result struct {
	Rows   []Suggestion `json:"rows"`
	Output string       `json:"output,omitempty"`
	// Queue is set when the ids are a queue's interactions, to be labelled in Datadog.
	Queue bool `json:"queue,omitempty"`
	// Unlabelled counts the source's rows, Read those that the judge was given, and Skipped
	// those that were passed over, by cause.
	Unlabelled int            `json:"unlabelled"`
	Read       int            `json:"read"`
	Skipped    map[string]int `json:"skipped,omitempty"`
	Needed     []LabelsNeeded `json:"labels_needed,omitempty"`
	Calls      model.Totals   `json:"calls"`
	Command    string         `json:"command"`
	// Refit is the fit that takes the new labels in.
	Refit string `json:"refit,omitempty"`
	// Label is the command that opens the rows for labelling.
	Label string `json:"label_command,omitempty"`
}

// Suggestion is one row to label.
type Suggestion struct {
	ID        string      `json:"id"`
	ContentID string      `json:"content_id,omitempty"`
	Because   rank.Reason `json:"suggested_because"`
	// Random is set for a row of the random sample, which a judge may be measured on.
	Random bool `json:"random"`
}

// LabelsNeeded is how many more rows, picked at random, would narrow a label's interval to
// ±0.10 and ±0.05 of its metric's scale.
type LabelsNeeded struct {
	Label     string `json:"name"`
	Tenth     int    `json:"for_0.10"`
	Twentieth int    `json:"for_0.05"`
}

// Check refuses a request that cannot work, before anything is opened.
func (r Request) Check() error {
	switch {
	case r.Count < 1 || r.Count > mostSuggested:
		return problem.New(problem.Usage, "-n is %d", r.Count).Try("give a number from 1 to %d", mostSuggested)
	case r.teach() < 0 || r.teach() > r.Count:
		return problem.New(problem.Usage, "--teach is %d", r.teach()).Try("give a number from 0 to the %d of -n", r.Count)
	case r.Pool != 0 && r.Pool < r.teach():
		return problem.New(problem.Usage, "--pool is %d", r.Pool).Try("the judge must read at least the %d rows that it is to pick", r.teach())
	}
	return r.Common.Check()
}

func (r Request) teach() int { return *cmp.Or(r.Teach, new(r.Count/rank.TeachEvery)) }

func (r Request) command() string {
	args := []string{"-n", strconv.Itoa(r.Count)}
	if r.Teach != nil {
		args = append(args, "--teach", strconv.Itoa(*r.Teach))
	}
	if r.Pool != 0 {
		args = append(args, "--pool", strconv.Itoa(r.Pool))
	}
	if r.Output != "" {
		args = append(args, "-o", r.Output)
	}
	return r.Common.Command("suggest", args...)
}

// Run ranks unlabelled rows by what a label would teach. The result is never nil.
func Run(ctx context.Context, h *host.Host, r *run.Finished, req Request) (*Result, error) {
	result := &Result{Rows: []Suggestion{}, Skipped: map[string]int{}, Command: req.command()}
	session, err := judging.Open(ctx, h, r, req.Common, result.Command)
	if err != nil {
		return result, err
	}
	defer session.Close()
	picker := &picker{selection: &selection{session: session, req: req, result: result}, config: r.Config, prompt: r.Prompt}
	err = picker.run(ctx)
	result.Calls = session.Budget.Spent()
	return result, session.Explain(err)
}

func labelsNeeded(c *run.Config) (all []LabelsNeeded) {
	for _, l := range c.Labels {
		if l.Leading().DeployableCI != nil {
			all = append(all, LabelsNeeded{l.Schema.Name, l.LabelsNeeded(0.10), l.LabelsNeeded(0.05)})
		}
	}
	return all
}
