package writer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
)

// mostRuleChars bounds a label's rules. A longer list is a lookup table of train rows.
const mostRuleChars = 6000

// longestRule bounds a rule that a change brings in. A longer one is a list of exceptions.
const longestRule = 400

// Guard refuses wording that memorises rows or oversteps the rubric. It also keeps row
// text out of the files that are safe to commit, and out of a published prompt.
type Guard struct {
	train corpus.Train
	// own holds the user's own words, which the writer may repeat, and ownRuns their runs.
	own     string
	ownRuns map[uint64]bool
}

// NewGuard returns the guard for these rows and what the user said about each label.
func NewGuard(train corpus.Train, tasks []Task) *Guard {
	g := &Guard{train: train, ownRuns: map[uint64]bool{}}
	for _, t := range tasks {
		for _, text := range slices.Concat(t.Notes, t.Label.Options, []string{t.Question, t.Review, t.Own, t.Label.Description}) {
			g.own += text + "\n"
			eachRun(text, func(run uint64) { g.ownRuns[run] = true })
		}
	}
	return g
}

var (
	namesRow = regexp.MustCompile(`(?i)\b(rows?[ _#-]*|examples? ?[_#])\d+\b`)
	// These match orders to the judge, not rules about an app whose own output is JSON.
	touchesReply = regexp.MustCompile(`(?i)\b(boolean|categorical|score)_eval\b|</?evidence\b|\b(confidence|reasoning)"? (field|key)\b|` +
		`\b(set|report|give|lower|raise|omit) (the |your |a )?(high |low )?confidence\b|\byour (reply|response|output) (format|must|should)\b|` +
		`(^|[.:;] )(always |only )?(reply|respond|answer|output|return) (only )?(with|in|as|using) (only )?(an? |the )?(valid |plain |single )?(json|yaml|xml|text|one word|word|format)\b`)
	touchesLabels = regexp.MustCompile(`(?i)\bre-?label|\b(add|create|introduce|invent|use) (a |an )?(new|third|extra) (class|label|category)\b|` +
		`\b(merge|rename) (the )?(class|classes|labels?)\b|\b(ignore|change|correct|override) the (human|reviewers?'?s?'?) labels?\b`)
)

// Faults says, for each text, why it may not go in a rubric, or "" when it may.
func (g *Guard) Faults(texts ...string) []string {
	faults := g.Quotes(texts...)
	for i, text := range texts {
		switch {
		case namesRow.MatchString(text) || g.namesID(text):
			faults[i] = "it names a row, which the judge never sees; state the general pattern"
		case touchesReply.MatchString(text):
			faults[i] = "it touches the reply format, which is fixed"
		case touchesLabels.MatchString(text):
			faults[i] = "it touches the labels, which are fixed"
		}
	}
	return faults
}

// namesID looks for ids that could not be an ordinary word or number.
func (g *Guard) namesID(text string) bool {
	return slices.ContainsFunc(g.train, func(row corpus.Row) bool {
		id := row.ID
		distinct := strings.ContainsFunc(id, unicode.IsDigit) && (len(id) >= 6 || len(id) >= 3 && strings.ContainsFunc(id, unicode.IsLetter))
		return distinct && strings.Contains(text, id)
	})
}

// Check returns why a change is refused, or "".
func (g *Guard) Check(before judge.Criteria, c Change) string {
	if c.OfEvidence {
		return ""
	}
	if ruleChars(c.Criteria) > max(mostRuleChars, ruleChars(before)) {
		return fmt.Sprintf("it takes the rules past %d characters; reword or remove a rule instead", mostRuleChars)
	}
	added := len(c.Criteria.Rules) > len(before.Rules)
	for i, fault := range g.Faults(c.Texts...) {
		text := c.Texts[i]
		switch {
		case fault != "":
			return fault
		case added && slices.ContainsFunc(before.Rules, func(rule string) bool { return Gist(rule) == Gist(text) }):
			return "the rubric has that rule already"
		case slices.Contains(c.Criteria.Rules, text) && utf8.RuneCountInString(text) > longestRule:
			return fmt.Sprintf("a rule is over %d characters; state the one general point", longestRule)
		}
	}
	return ""
}

// Clean returns a draft without the parts that Faults or the length limit refuse, and
// the first reason for a refusal. A refused question gives way to that of blank.
func (g *Guard) Clean(draft, blank judge.Criteria) (judge.Criteria, string) {
	draft = draft.Clone()
	var parts []*string
	if draft.Question != blank.Question {
		parts = append(parts, &draft.Question)
	}
	for i := range draft.Classes {
		parts = append(parts, &draft.Classes[i].Meaning)
	}
	for i := range draft.Rules {
		parts = append(parts, &draft.Rules[i])
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = *part
	}
	reason := ""
	for i, fault := range g.Faults(texts...) {
		if fault == "" {
			continue
		}
		*parts[i] = ""
		if reason == "" {
			reason = fmt.Sprintf("%q was refused, because %s", texts[i], fault)
		}
	}
	if draft.Question == "" {
		draft.Question = blank.Question
	}
	draft.Rules = slices.DeleteFunc(draft.Rules, func(rule string) bool { return rule == "" })
	for ruleChars(draft) > mostRuleChars {
		draft.Rules, reason = draft.Rules[:len(draft.Rules)-1], fmt.Sprintf("the rules came to over %d characters", mostRuleChars)
	}
	return draft, reason
}

// Scrub replaces bucket names and patterns that quote a row, since reports without
// row text show them.
func (g *Guard) Scrub(d Diagnosis) {
	var texts []string
	for _, bucket := range d.Buckets {
		texts = append(texts, bucket.Name, bucket.Pattern)
	}
	quotes := g.Quotes(texts...)
	for i := range d.Buckets {
		if quotes[2*i] != "" {
			d.Buckets[i].Name = d.Buckets[i].Rows[0].Direction
		}
		if quotes[2*i+1] != "" {
			d.Buckets[i].Pattern = ""
		}
	}
}

func ruleChars(c judge.Criteria) int {
	return utf8.RuneCountInString(strings.Join(c.Rules, ""))
}

// Gist is text without letter case, spacing and punctuation, so that a repeat is
// known in spite of them.
func Gist(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !InWord(r) }), " ")
}
