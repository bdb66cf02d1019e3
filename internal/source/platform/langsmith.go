package platform

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/trace"
)

func isLangSmithFeedback(o gjson.Result) bool {
	return has(o, "key") && (has(o, "feedback_source", "feedback_source.type") || has(o, "run_id") && has(o, "score", "value"))
}

func (im *Importer) langSmithFeedback(f gjson.Result) {
	switch text(f, "feedback_source.type") {
	case "app":
		im.rate(entry{
			target: text(f, "run_id", "trace_id"), label: text(f, "key"), reason: text(f, "comment"),
			rater: text(f, "feedback_source.user_name", "feedback_source.user_id"),
			// A categorical rating has both: its name, and the number behind it.
			value: get(f, "value", "score"),
		})
	case "api", "":
		im.skip(byAPI, 1)
	default:
		im.skip(byModel, 1)
	}
}

func isLangSmithRun(o gjson.Result) bool { return has(o, "run_type") && has(o, "id") }

func (im *Importer) langSmithRun(run gjson.Result) { im.langSmithTree(run, trace.Span{}) }

func (im *Importer) langSmithTree(run gjson.Result, parent trace.Span) {
	s := trace.Span{
		ID: text(run, "id"), ParentID: cmp.Or(text(run, "parent_run_id"), parent.ID),
		TraceID: cmp.Or(text(run, "trace_id"), parent.TraceID, text(run, "id")),
		Name:    text(run, "name"), Kind: kind(text(run, "run_type")), Status: status(text(run, "error") != ""),
		StartNS: nanoseconds(text(run, "start_time")), Input: spanSide(get(run, "inputs")), Output: spanSide(get(run, "outputs")),
	}
	// A run's own session_id is its project; a conversation is named in its metadata.
	session := text(run, "extra.metadata.session_id", "extra.metadata.thread_id", "extra.metadata.conversation_id")
	im.spans = append(im.spans, span{Span: s, session: session})
	for _, child := range run.Get("child_runs").Array() {
		im.langSmithTree(child, s)
	}
}
