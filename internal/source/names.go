package source

import (
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/source/table"
)

// The usual column names, as table.Key writes them, each list in order of preference.
// An "answer" beside a "response" is more often the reference than the app's output.
var (
	idNames        = []string{"id"}
	contentIDNames = []string{"content_id", "span_id", "trace_id", "run_id"}
	inputNames     = []string{"input", "question", "prompt", "inputs", "messages", "query"}
	outputNames    = []string{"output", "response", "answer", "outputs"}
	contextNames   = []string{"context", "reference"}
	spansNames     = []string{"spans"}
	reasonNames    = []string{"reasoning", "reason", "comment"}
	raterNames     = strings.Fields("annotator rater reviewer labeler labeller annotator_id _annotator_id rater_id reviewer_id worker_id annotator_name reviewer_name")
	groupNames     = []string{"conversation_id", "session_id", "thread_id", "chat_id", "conv_id", "dialogue_id", "dialog_id", "trace_id"}
	// bareGroupNames are groups where they hold ids, and not the conversation itself.
	bareGroupNames = []string{"conversation", "session", "thread"}
	expectedNames  = []string{"expected_output"}
	suggestedNames = []string{SuggestedColumn}
)

// The columns that apply and suggest write, and that are known when they are read back.
const (
	JudgeLabelColumn = "judge_label"
	SuggestedColumn  = "suggested_because"
)

// VerdictColumns follow the judge's labels, in this order.
var VerdictColumns = []string{"judge_confidence", "judge_reasoning", "judge_error", "judge_version"}

var (
	// bookkeeping matches columns that describe a record and are no one's judgement of it.
	bookkeeping = regexp.MustCompile(`(^|[_.])(id|ids|uuid|guid|hash|index|idx|date|time|timestamp|at|latency|duration|ms|tokens|cost|url|model|version)$|^(#|no\.?|row|split|unnamed.*|(session|conversation|thread|ticket|user|case)_(no|num|number|key))$`)
	// groupLike matches the less usual names of a conversation's id.
	groupLike = regexp.MustCompile(`(^|_)(conversation|convo|conv|session|thread|chat|dialog|dialogue)_?(id|uuid|guid|key|no|num|number|ref)$`)
	// labelLike matches names that mark a label even when its values are few or all alike.
	labelLike = regexp.MustCompile(`(^|[_.])(labels?|verdict|category|class|intents?|rating|grade|score)$`)
	// verdictLike matches names that mark a reviewer's verdict.
	verdictLike = regexp.MustCompile(`(^|_)(human|pass|passed|correct|quality|judge?ment|winner|preference|target|annotations?)(_|$)`)
	wordPattern = regexp.MustCompile(`\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+|\d+`)
)

// IsPrediction reports whether the column with this key was written by our own judge. A joint judge
// adds each label's name.
func IsPrediction(key string) bool {
	return key == JudgeLabelColumn || strings.HasPrefix(key, JudgeLabelColumn+"_") || slices.Contains(VerdictColumns, key)
}

// keys returns the set of the names' keys.
func keys(names ...[]string) map[string]bool {
	set := map[string]bool{}
	for _, name := range slices.Concat(names...) {
		if name != "" {
			set[table.Key(name)] = true
		}
	}
	return set
}

// expectedKeys are the names that mark a header line.
func expectedKeys(opts Options) map[string]bool {
	return keys(idNames, contentIDNames, inputNames, outputNames, contextNames, spansNames, reasonNames, raterNames, opts.named())
}

// wholeKeys are the JSON fields that stay in one piece. Any other object is spread over
// columns with dotted names, as is one whose inner field an option names.
func wholeKeys(opts Options) map[string]bool {
	whole := keys(inputNames, outputNames, contextNames, spansNames, expectedNames, opts.ContextColumns, []string{opts.InputColumn, opts.OutputColumn})
	for key := range keys(opts.named()) {
		for i, c := range key {
			if c == '.' {
				delete(whole, key[:i])
			}
		}
	}
	return whole
}

// isRowField reports whether a dotted name lies directly in a wrapper of the row's own fields.
func isRowField(key string) bool {
	return slices.Contains([]string{"data", "fields", "item", "row", "record", "sample", "example", "vars", "request"}, key[:max(0, strings.LastIndexByte(key, '.'))])
}

// nameWords cuts a name into lower-case words, wherever a separator, a capital or a digit parts them.
func nameWords(name string) []string {
	words := wordPattern.FindAllString(name, -1)
	for i := range words {
		words[i] = strings.ToLower(words[i])
	}
	return words
}

// squash is a name without what joins its words, so that conversationId is conversation_id.
// An underscore at the start marks a tool's private field, and stays.
func squash(name string) string {
	key := table.Key(name)
	if strings.HasPrefix(key, "_") {
		return key
	}
	return strings.ReplaceAll(key, "_", "")
}

// leaf is the last part of a dotted name.
func leaf(key string) string { return key[strings.LastIndexByte(key, '.')+1:] }

// splitList cuts text at a separator, and drops outer spaces and blank items.
func splitList(text, separator string) []string {
	var items []string
	for item := range strings.SplitSeq(text, separator) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
