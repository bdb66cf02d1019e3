package datadogtest

import "time"

// Queue is an annotation queue with everything that its rows point to.
type Queue struct {
	ID, Name, Description string
	// ProjectID resolves only if it is the constant ProjectID.
	ProjectID string
	Labels    []Label
	Rows      []*Row
}

// Label is a label's schema. Type is boolean, categorical, score or text.
type Label struct {
	ID            string   `json:"id,omitempty"`
	Name          string   `json:"name"`
	Type          string   `json:"type"`
	Description   string   `json:"description,omitempty"`
	Values        []string `json:"values,omitempty"`
	Min           *float64 `json:"min,omitempty"`
	Max           *float64 `json:"max,omitempty"`
	IsInteger     bool     `json:"is_integer,omitempty"`
	IsAssessment  bool     `json:"is_assessment,omitempty"`
	HasAssessment bool     `json:"has_assessment,omitempty"`
	HasReasoning  bool     `json:"has_reasoning,omitempty"`
}

// Row is an interaction. Type is trace, span, session or experiment_trace. With neither
// spans nor an experiment event, its content is gone.
type Row struct {
	ID, Type, ContentID string
	Created             time.Time
	Annotations         []Annotation
	Spans               []*Span
	Experiment          *ExperimentEvent
}

// Annotation is what one reviewer saved.
type Annotation struct {
	Reviewer string
	Values   []Value
}

// Value is one label's saved value. A categorical value is a []string.
type Value struct {
	LabelID    string `json:"label_schema_id"`
	SavedName  string `json:"name_when_saved,omitempty"`
	Value      any    `json:"value"`
	Assessment string `json:"assessment,omitempty"`
	Reasoning  string `json:"reasoning,omitempty"`
}

// Span is a span in the REST form. A root's ParentID is "undefined".
type Span struct {
	ID       string         `json:"span_id"`
	TraceID  string         `json:"trace_id"`
	ParentID string         `json:"parent_id"`
	Name     string         `json:"name"`
	Kind     string         `json:"span_kind"`
	MLApp    string         `json:"ml_app"`
	Status   string         `json:"status"`
	StartNS  int64          `json:"start_ns"`
	Duration int64          `json:"duration"`
	Tags     []string       `json:"tags,omitempty"`
	Input    map[string]any `json:"input,omitempty"`
	Output   map[string]any `json:"output,omitempty"`
	Metadata map[string]any `json:"metadata,omitempty"`
	// Evaluation holds the verdicts of live evaluators, by name.
	Evaluation map[string]Verdict `json:"evaluation,omitempty"`
}

// Verdict is what a live evaluator said.
type Verdict struct {
	Value      any    `json:"value,omitempty"`
	Assessment string `json:"assessment,omitempty"`
	Reasoning  string `json:"reasoning,omitempty"`
	Status     string `json:"status,omitempty"`
}

// ExperimentEvent is one run of a data set's record.
type ExperimentEvent struct {
	ExperimentID, SpanID, RecordID string
	Input, Output, ExpectedOutput  any
}

func (s *Server) queue(id string) *Queue {
	for _, q := range s.queues {
		if q.ID == id {
			return q
		}
	}
	return nil
}

func (s *Server) rows(yield func(*Row) bool) {
	for _, q := range s.queues {
		for _, row := range q.Rows {
			if !yield(row) {
				return
			}
		}
	}
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

const longAgo = "2026-01-05T09:00:00Z"

func (q *Queue) schema() any {
	if len(q.Labels) == 0 {
		return nil
	}
	return object{"label_schemas": q.Labels}
}

func (q *Queue) attributes() object {
	return object{
		"name": q.Name, "description": q.Description, "project_id": q.ProjectID, "annotation_schema": q.schema(),
		"can_manage_access": true, "restrict_to_assignees": false, "restrict_to_reviewers": false,
		"created_at": longAgo, "created_by": "owner", "modified_at": longAgo, "modified_by": "owner", "owned_by": "owner",
	}
}

func (row *Row) wire() object {
	annotations := []object{}
	for _, a := range row.Annotations {
		annotations = append(annotations, object{
			"id": row.ID + "-" + a.Reviewer, "interaction_id": row.ID, "label_values": append([]Value{}, a.Values...),
			"created_by": a.Reviewer, "created_at": stamp(row.Created), "modified_by": a.Reviewer, "modified_at": stamp(row.Created),
		})
	}
	return object{
		"id": row.ID, "type": row.Type, "content_id": row.ContentID, "can_annotate": true,
		"created_at": stamp(row.Created), "modified_at": stamp(row.Created), "annotations": annotations,
	}
}

func (q *Queue) wireRows() []object {
	rows := []object{}
	for _, row := range q.Rows {
		rows = append(rows, row.wire())
	}
	return rows
}

func (row *Row) experimentEvent() object {
	e := row.Experiment
	return object{
		"id": e.SpanID, "span_id": e.SpanID, "trace_id": row.ContentID, "parent_id": "undefined", "name": "run_task",
		"status": "ok", "dataset_record_id": e.RecordID, "tags": []string{"ml_app:" + ExperimentApp},
		"meta":         object{"input": e.Input, "output": e.Output, "expected_output": e.ExpectedOutput},
		"eval_metrics": []object{{"label": "other_judge", "metric_type": "boolean", "boolean_value": true, "reasoning": OtherVerdict}},
	}
}
