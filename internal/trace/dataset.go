package trace

import "github.com/judgefit/judgefit/internal/label"

// Dataset is a source as it was read, before any row is left out.
type Dataset struct {
	// Name is the queue's name, or the files' names.
	Name string
	// Description is the queue's own description of the review.
	Description string
	// Format names what was read: "queue", "csv", "langfuse" and so on.
	Format string
	// QueueID and ProjectID are set for a Datadog queue.
	QueueID, ProjectID string

	Labels []label.Schema
	// Rows are in the source's order, and their ids are unique.
	Rows []Row
	// Columns gives the role of each column of a file.
	Columns []Column
	// Skipped counts the entries that are not human labels, by cause.
	Skipped map[string]int
	// Warnings are things about the source that the user should hear. They quote no row.
	Warnings []string
}

// Count returns the number of rows, with those that others stand for.
func (ds *Dataset) Count() int {
	n := len(ds.Rows)
	for _, row := range ds.Rows {
		n += row.Copies
	}
	return n
}

// Row is one reviewed, or still pending, item.
type Row struct {
	ID string
	// ContentID is the trace, span or session id that the row points to, if any.
	ContentID string
	// Group ties rows of one conversation together, so that a split keeps them on one side.
	Group   string
	Content Content
	// Missing says why the content could not be had, and is empty when it could.
	Missing string
	// Ratings holds each reviewer's rating, by label name. With none, the row is pending.
	Ratings map[string][]label.Rating
	// Fingerprint is set for a file that has a labels file, or is read to be labelled.
	Fingerprint Fingerprint
	// ExpectedOutput is a data set's own answer. It is neither truth nor evidence.
	ExpectedOutput string
	// Suggested marks a row that judgefit picked for labelling. Such rows are not a
	// random sample, so they never enter the holdout.
	Suggested bool
	// Copies counts the further rows with the same ratings that this one stands for. It is 0
	// except in the summary of a large file, which is only for counting.
	Copies int
}

// Fingerprint knows a row of a file by its text as it is written there. Content will not do,
// since what is withheld from it depends on which labels are read. It is part of the
// labels file's format.
type Fingerprint struct {
	// Key is a hash of the input or, with none, of the first other text.
	Key string `json:"row,omitempty"`
	// Columns has a hash of each other text, by its role or name.
	Columns map[string]string `json:"columns,omitempty"`
}

// Column is one column of a file and the part that it plays.
type Column struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Why explains a role that is not obvious, such as Withheld. It quotes no row.
	Why string `json:"why,omitempty"`
	// Proposed is the role that an unused column seems meant for, and Needed is set where a
	// judge would be blind without it.
	Proposed Role `json:"proposed_role,omitempty"`
	Needed   bool `json:"-"`
	// IsText marks a column of free text. Sample is its first cell, for showing at a terminal.
	IsText bool   `json:"-"`
	Sample string `json:"-"`
	// Blank is set for a column with nothing in it.
	Blank bool `json:"-"`
}

// Role is the part that a column plays.
type Role string

// The roles. Only input, output, context and spans reach the judge.
const (
	RoleID       Role = "id"
	RoleInput    Role = "input"
	RoleOutput   Role = "output"
	RoleContext  Role = "context"
	RoleSpans    Role = "spans"
	RoleLabel    Role = "label"
	RoleReason   Role = "reason"
	RoleRater    Role = "rater"
	RoleGroup    Role = "group"
	RoleWithheld Role = "withheld" // it would give the label away
	RoleUnused   Role = "unused"
)
