package platform

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// message is one turn of a chat.
type message struct{ role, text string }

// roles maps other tools' names for the speakers to the usual ones.
var roles = map[string]string{"human": "user", "ai": "assistant", "gpt": "assistant", "model": "assistant", "bot": "assistant"}

// chat reads a message, a list of messages, or an object that holds only such a list.
// It returns nil for anything else.
func chat(value gjson.Result) []message {
	if value.IsObject() {
		if fields := value.Map(); len(fields) == 1 && fields["messages"].IsArray() {
			value = fields["messages"]
		}
	}
	var messages []message
	for _, item := range value.Array() {
		role := text(item, "role", "from")
		if kind := text(item, "type"); role == "" && (roles[kind] != "" || kind == "system" || kind == "tool") {
			role = kind
		}
		body, calls := get(item, "content", "parts", "value", "text"), get(item, "tool_calls")
		if role == "" || !body.Exists() && !calls.Exists() {
			return nil
		}
		parts := partTexts(body)
		for _, call := range calls.Array() {
			parts = append(parts, table.Text(call))
		}
		for range list(item, "images") {
			parts = append(parts, trace.ImageMark)
		}
		for range list(item, "attachments", "files") {
			parts = append(parts, trace.AttachmentMark)
		}
		messages = append(messages, message{cmp.Or(roles[role], role), strings.Join(parts, "\n")})
	}
	return messages
}

// partTexts reads a message's content. Parts that are not text, such as tool calls, stay
// JSON; media is only named, since its bytes mean nothing to a judge.
func partTexts(body gjson.Result) (texts []string) {
	for _, part := range body.Array() {
		switch kind := text(part, "type"); {
		case part.IsObject() && (kind == "" || strings.HasSuffix(kind, "text")) && get(part, "text", "content").Exists():
			texts = append(texts, text(part, "text", "content"))
		case strings.Contains(kind, "image") || strings.Contains(kind, "audio") || kind == "blob":
			texts = append(texts, "["+kind+"]")
		case isAttachment(part):
			texts = append(texts, trace.AttachmentMark)
		case table.Text(part) != "":
			texts = append(texts, table.Text(part))
		}
	}
	return texts
}

func transcript(messages []message) string {
	lines := make([]string, len(messages))
	for i, m := range messages {
		lines[i] = m.role + ": " + m.text
	}
	return strings.Join(lines, "\n")
}

// Readable returns a cell as a judge should see it: a chat as "role: text" lines, and
// anything else as it is.
func Readable(cell string) string {
	if messages := chat(table.Literal(cell)); messages != nil {
		return transcript(messages)
	}
	return cell
}

// Exchange returns the readable input and output of a row. With split, the app's turns at the
// end of a chat are the output. If the input still holds such turns, Request is what precedes them.
func Exchange(input, output string, split bool) trace.Content {
	c := trace.Content{Type: trace.Flat, Input: input, Output: output}
	replies := chat(table.Literal(output))
	if messages := chat(table.Literal(input)); messages != nil {
		// Judges that have been measured read their input cut at these two roles, and no others.
		end := len(messages)
		for split && end > 1 && (messages[end-1].role == "assistant" || messages[end-1].role == "tool") {
			end--
		}
		c.Input = transcript(messages[:end])
		if end < len(messages) {
			replies = messages[end:]
		}
	}
	if request, last := withoutReply(input); last != nil {
		if text := Readable(request); text != c.Input {
			c.Request = text
		}
		if split && replies == nil {
			replies = last
		}
	}
	if len(replies) == 1 {
		c.Output = replies[0].text
	} else if len(replies) > 1 {
		c.Output = transcript(replies)
	}
	return c
}
