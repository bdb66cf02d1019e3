package platform

import (
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/tidwall/gjson"
)

var (
	appRoles  = strings.Fields("assistant ai gpt chatgpt claude model bot chatbot agent support advisor operator tool function")
	userRoles = strings.Fields("user human customer client caller visitor patient student")
	// turnStart matches the start of a turn in a chat that is written out, such as "**Agent:** ".
	turnStart = regexp.MustCompile(`(?im)^(?:\[[\d:./ -]+\])?[ \t#*\[]*(system|` + strings.Join(slices.Concat(appRoles, userRoles), "|") + `)[*\]]*(?: \([^()\n]*\))?:\**[ \t]*`)
)

// Request returns a text without the app's last turns, or "" if it ends with none.
func Request(text string) string {
	if request, reply := withoutReply(text); reply != nil {
		return request
	}
	return ""
}

// withoutReply takes the app's last turns out of every chat in a cell, and returns them.
func withoutReply(cell string) (request string, reply []message) {
	value := table.Literal(cell)
	if !value.Exists() {
		return cutTranscript(cell)
	}
	request = rewrite(value, func(key string, part gjson.Result) (string, bool) {
		// What one message says is that speaker's own text, even if it quotes a chat.
		if part.IsObject() && turnOf(part).text != "" && slices.Contains(userRoles, turnOf(part).role) {
			return part.Raw, true
		}
		if kept, last := cutTranscript(part.Str); last != nil {
			reply = append(reply, last...)
			return quote(kept), true
		}
		if !part.IsArray() {
			return "", false
		}
		var turns []message
		var raw []string
		for _, item := range part.Array() {
			turns, raw = append(turns, turnOf(item)), append(raw, item.Raw)
		}
		end := replyStart(turns)
		reply = append(reply, turns[end:]...)
		return "[" + strings.Join(raw[:end], ",") + "]", end < len(turns)
	})
	return request, reply
}

// turnOf reads an object, or a pair of a speaker and a text. Anything else has no role.
func turnOf(item gjson.Result) message {
	role := text(item, "role", "Role", "from", "speaker", "sender", "author.role", "author", "type")
	body := get(item, "content", "Content", "parts", "value", "text", "message")
	if pair := item.Array(); len(pair) == 2 {
		role, body = pair[0].Str, pair[1]
	}
	return message{strings.ToLower(strings.TrimSpace(role)), strings.Join(partTexts(body), "\n")}
}

// cutTranscript is withoutReply for a chat that is written out, each turn under its speaker's name.
func cutTranscript(text string) (request string, reply []message) {
	if !strings.Contains(text, "\n") {
		return text, nil
	}
	starts := turnStart.FindAllStringSubmatchIndex(text, -1)
	turns, end := make([]message, len(starts)), len(text)
	for i, start := range slices.Backward(starts) {
		turns[i] = message{strings.ToLower(text[start[2]:start[3]]), strings.TrimSpace(text[start[1]:end])}
		end = start[0]
	}
	// A prompt may end with the speaker whose turn is to come.
	first := replyStart(turns)
	if first == len(turns) || turns[first].text == "" {
		return text, nil
	}
	return strings.TrimSpace(text[:starts[first][0]]), turns[first:]
}

// replyStart returns the first of the app's last turns, or the number of turns if there are none.
func replyStart(turns []message) int {
	start := len(turns)
	for i, turn := range slices.Backward(turns) {
		switch {
		case slices.Contains(appRoles, turn.role):
			start = i
		case turn.role == "":
			return len(turns)
		case turn.role != "system" || i == 0: // a system's note may follow the reply
			return start
		}
	}
	return len(turns) // with nobody else speaking, it is a list of tools or the like
}
