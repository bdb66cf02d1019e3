package datadogtest

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"
)

// What the fixtures have in common. All their text and labels are invented.
const (
	ProjectID   = "5d1f0c52-7a36-4e0b-9b1d-2c6e8f4a7d90"
	ProjectName = "Support assistant"
	// MLApp sends the spans. ExperimentApp only runs experiments, and so has no traffic.
	MLApp         = "support-bot"
	ExperimentApp = "support-bot-lab"

	// Every label follows from the output.value of the tool span named CueSpan, which
	// holds CueGood or CueBad and then "Topic: billing. Issues: slow, vague. Quality: 2 of 5."
	// No other span tells. In an experiment row the same text ends the output.
	CueSpan = "review_reply"
	CueGood = "The feedback was applied."
	CueBad  = "The feedback was ignored."

	// These stand where a judge must never look, so that a test can search for a leak.
	OtherVerdict   = "another evaluator liked this one"
	ExpectedOutput = "the data set's model answer"
)

var followsFeedback = Label{
	ID: "k3x9a1bc", Name: "follows_feedback", Type: "boolean", HasReasoning: true,
	Description: "Does the reply act on the feedback that the customer gave?",
}

// Samples returns every fixed queue.
func Samples() []*Queue {
	return []*Queue{SupportReview(), ExperimentReview(), SessionReview(), SpanReview(), FullReview()}
}

// SupportReview is "Support review": 19 traces of 12 spans. Its one label,
// follows_feedback, is true on 10 and false on 3, with reasons; 6 rows are pending.
func SupportReview() *Queue {
	return build("Support review", 19, func(t ticket) *Row {
		t.good = t.n%4 != 2
		row := t.traceRow()
		if t.n < 13 {
			row.Annotations = t.verdict(t.reason())
		}
		return row
	})
}

// Traces is "Many traces": n labelled traces of 12 spans, of which every third is false.
func Traces(n int) *Queue {
	return build("Many traces", n, func(t ticket) *Row {
		row := t.traceRow()
		row.Annotations = t.verdict(t.reason())
		return row
	})
}

// ExperimentReview is "Experiment review": 89 experiment_trace rows from two experiments,
// 60 true and 29 false, with no reasons.
func ExperimentReview() *Queue {
	q := build("Experiment review", 89, func(t ticket) *Row {
		row := t.row("experiment_trace", t.hex("trace"))
		row.Annotations = t.verdict("")
		row.Experiment = &ExperimentEvent{
			ExperimentID: uuid(fmt.Sprint("experiment", t.n/50)), SpanID: t.spanID("event"), RecordID: uuid(t.hex("record")),
			Input: object{"question": t.question(), "channel": "chat"}, Output: t.answer() + " " + t.finding(), ExpectedOutput: ExpectedOutput,
		}
		return row
	})
	q.Labels[0].HasReasoning = false
	return q
}

// SessionReview is "Session review": 18 sessions of two traces, 12 true and 6 false. The
// cue is in the second trace.
func SessionReview() *Queue {
	return build("Session review", 18, func(t ticket) *Row {
		row := t.row("session", "chat-"+t.hex("session")[:12])
		opening := t.tracer("opening", row.ContentID, -time.Minute)
		opening.add("answer_turn", "workflow", value("Hello, is anyone there?"), value("Hello! How can I help?"))
		opening.add("greet", "llm", chat("user", "Hello, is anyone there?"), chat("assistant", "Hello! How can I help?"))
		row.Spans, row.Annotations = append(opening.spans, t.spans(row.ContentID)...), t.verdict(t.reason())
		return row
	})
}

// SpanReview is "Span review": 18 rows that each point to the CueSpan of a trace, 12 true
// and 6 false.
func SpanReview() *Queue {
	return build("Span review", 18, func(t ticket) *Row {
		spans := slices.DeleteFunc(t.spans(""), func(s *Span) bool { return s.Name != CueSpan })
		row := t.row("span", spans[0].ID)
		row.Spans, row.Annotations = spans, t.verdict(t.reason())
		return row
	})
}

// FullReview is "Full review": 60 traces with the labels follows_feedback (boolean, with
// assessments), topic (one choice), issues (several), quality (1 to 5) and notes (text).
// A second reviewer rated every other row, and disagrees on follows_feedback on 2.
func FullReview() *Queue {
	q := build("Full review", 60, func(t ticket) *Row {
		row := t.traceRow()
		row.Annotations = []Annotation{t.fullAnnotation("reviewer-1", t.good)}
		if t.n%2 == 0 {
			row.Annotations = append(row.Annotations, t.fullAnnotation("reviewer-2", t.good != (t.n%30 == 10)))
		}
		return row
	})
	q.Labels[0].HasAssessment = true
	q.Labels = append(q.Labels,
		Label{ID: "p7q2m4zz", Name: "topic", Type: "categorical", Values: slices.Clone(topics), Description: "What is the ticket about?"},
		Label{ID: "w5n8r2de", Name: "issues", Type: "categorical", Values: []string{"slow", "vague", "curt"}, Description: "What is wrong with the reply?"},
		Label{ID: "h4t6y0uv", Name: "quality", Type: "score", Min: new(1.0), Max: new(5.0), IsInteger: true, Description: "How good is the reply?"},
		Label{ID: "c9b3s7kl", Name: "notes", Type: "text", Description: "Anything else"},
	)
	return q
}

func build(name string, rows int, row func(ticket) *Row) *Queue {
	q := &Queue{
		ID: uuid(name), Name: name, ProjectID: ProjectID, Labels: []Label{followsFeedback},
		Description: "Replies of the support assistant to customers who asked for a change.",
	}
	start := time.Now().Add(-5 * 24 * time.Hour).Truncate(time.Hour)
	for n := range rows {
		q.Rows = append(q.Rows, row(ticket{queue: name, n: n, good: n%3 != 2, at: start.Add(time.Duration(n) * time.Minute)}))
	}
	return q
}

var (
	topics   = []string{"billing", "shipping", "account"}
	products = []string{"kettle", "desk lamp", "rain jacket", "backpack", "keyboard", "teapot", "bicycle pump"}
	wishes   = []string{"keep it short", "list the steps", "skip the apology", "give me dates", "use plain words"}
	issues   = [][]string{{"slow"}, {"slow", "vague"}, {"curt"}, {"vague"}, {"vague", "curt"}}
)

// ticket is one invented exchange with a customer. The same queue and number always
// give the same ids and text.
type ticket struct {
	queue string
	n     int
	good  bool
	at    time.Time
}

func uuid(seed string) string {
	h := sha256.Sum256([]byte(seed))
	return fmt.Sprintf("%x-%x-%x-%x-%x", h[:4], h[4:6], h[6:8], h[8:10], h[10:16])
}

func (t ticket) hash(part string) [32]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%s/%d/%s", t.queue, t.n, part))
}

func (t ticket) hex(part string) string { return fmt.Sprintf("%x", t.hash(part))[:32] }

func (t ticket) spanID(part string) string {
	h := t.hash(part)
	return fmt.Sprint(binary.BigEndian.Uint64(h[:]))
}

func (t ticket) order() int       { return 4100 + t.n }
func (t ticket) topic() string    { return topics[t.n/3%len(topics)] }
func (t ticket) product() string  { return products[t.n%len(products)] }
func (t ticket) wish() string     { return wishes[t.n%len(wishes)] }
func (t ticket) issues() []string { return slices.Clone(issues[t.n%len(issues)]) }

func (t ticket) quality() int {
	if t.good {
		return 3 + t.n/3%3
	}
	return 1 + t.n%2
}

func (t ticket) question() string {
	return fmt.Sprintf("I wrote before about my %s, order %d. Please answer again, and %s.", t.product(), t.order(), t.wish())
}

func (t ticket) answer() string {
	return fmt.Sprintf("Thanks for coming back to us. Here is where order %d for your %s stands.", t.order(), t.product())
}

func (t ticket) finding() string {
	cue := CueBad
	if t.good {
		cue = CueGood
	}
	return fmt.Sprintf("%s Topic: %s. Issues: %s. Quality: %d of 5. Order %d.", cue, t.topic(), strings.Join(t.issues(), ", "), t.quality(), t.order())
}

func (t ticket) reason() string {
	if t.good {
		return fmt.Sprintf("They said %q, and the review step shows that the reply did so.", t.wish())
	}
	return fmt.Sprintf("They said %q, and the review step shows that the reply did not.", t.wish())
}

func (t ticket) verdict(reason string) []Annotation {
	// The saved name is stale on purpose: only the id joins a value to its label.
	return []Annotation{{Reviewer: "reviewer-1", Values: []Value{{LabelID: followsFeedback.ID, SavedName: "feedback_ok", Value: t.good, Reasoning: reason}}}}
}

func (t ticket) fullAnnotation(reviewer string, good bool) Annotation {
	seen := t
	seen.good = good
	first := Value{LabelID: followsFeedback.ID, Value: good, Assessment: "fail", Reasoning: seen.reason()}
	if good {
		first.Assessment = "pass"
	}
	return Annotation{Reviewer: reviewer, Values: []Value{
		first,
		{LabelID: "p7q2m4zz", Value: []string{t.topic()}},
		{LabelID: "w5n8r2de", Value: t.issues()},
		{LabelID: "h4t6y0uv", Value: t.quality()},
		{LabelID: "c9b3s7kl", Value: []string{"", "Worth a second look.", ""}[t.n%3]},
	}}
}

func (t ticket) row(kind, contentID string) *Row {
	return &Row{ID: uuid(t.hex("row")), Type: kind, ContentID: contentID, Created: t.at}
}

func (t ticket) traceRow() *Row {
	row := t.row("trace", t.hex("trace"))
	row.Spans = t.spans("")
	return row
}

func value(text string) object { return object{"value": text} }

func chat(role, text string) object {
	return object{"messages": []object{{"role": role, "content": text}}}
}

func (t ticket) spans(session string) []*Span {
	question, answer, order := t.question(), t.answer(), fmt.Sprint("order ", t.order())
	tr := t.tracer("trace", session, 0)
	tr.add("answer_turn", "workflow", value(question), value(answer))
	tr.add("load_profile", "task", value(order), value("A customer since 2023, who writes in English."))
	tr.add("detect_language", "task", value(question), value("en"))
	tr.add("support_agent", "agent", value(question), value(answer))
	tr.add("embed_question", "embedding", value(question), value("1 vector of 768 numbers"))
	tr.add("search_help", "retrieval", value(t.product()), value("Orders can be changed until they are packed."))
	tr.add("lookup_order", "tool", value(order), value(fmt.Sprintf(`{"order": %d, "item": %q}`, t.order(), t.product())))
	tr.add("plan_reply", "llm", chat("user", question), chat("assistant", "Look the order up, then answer."))
	tr.add("write_reply", "llm", chat("user", question), chat("assistant", answer))
	tr.add(CueSpan, "tool", value(answer), value(t.finding()))
	tr.add("format_reply", "task", value(answer), value("<p>"+answer+"</p>"))
	tr.add("log_ticket", "tool", value(order), value("saved"))
	tr.spans[0].Metadata = object{"ticket_id": 1<<62 + int64(t.n) + 1}
	tr.spans[0].Evaluation = map[string]Verdict{"other_judge": {Value: true, Assessment: "pass", Reasoning: OtherVerdict}}
	return tr.spans
}

// tracer builds a trace whose first span is the root. The fourth, an agent, is the parent
// of the next six.
type tracer struct {
	ticket
	name  string
	tags  []string
	spans []*Span
}

func (t ticket) tracer(name, session string, offset time.Duration) *tracer {
	t.at = t.at.Add(offset)
	tr := &tracer{ticket: t, name: name, tags: []string{"env:prod"}}
	if session != "" {
		tr.tags = append(tr.tags, "session_id:"+session)
	}
	return tr
}

func (tr *tracer) add(name, kind string, input, output object) {
	i, parent := len(tr.spans), "undefined"
	if i > 3 && i < 10 {
		parent = tr.spans[3].ID
	} else if i > 0 {
		parent = tr.spans[0].ID
	}
	tr.spans = append(tr.spans, &Span{
		ID: tr.spanID(tr.name + name), TraceID: tr.hex(tr.name), ParentID: parent, Name: name, Kind: kind, MLApp: MLApp, Status: "ok",
		StartNS: tr.at.UnixNano() + int64(i)*7_000_001 + 1, Duration: 5_000_000, Tags: tr.tags, Input: input, Output: output,
	})
}
