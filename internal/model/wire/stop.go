package wire

import (
	"strings"

	"github.com/judgefit/judgefit/internal/model"
)

// Reply returns a reply that ended for that reason, in any provider's word for it. Only a finished one keeps its text.
func Reply(reason, text string, usage model.Usage) model.Reply {
	reason, _, _ = strings.Cut(strings.ToLower(reason), ":") // Gemini adds which filter it was
	switch reason {
	case "length", "max_tokens", "max_output_tokens":
		return model.Reply{Stop: model.CutOff, Usage: usage}
	case "refusal", "content_filter", "content_filtered", "safety", "guardrail_intervened":
		return model.Reply{Stop: model.Refused, Usage: usage}
	case "model_context_window_exceeded":
		return model.Reply{Stop: model.TooLong, Usage: usage}
	}
	return model.Reply{Stop: model.Done, Text: text, Usage: usage}
}
