package written

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/source/table"
)

// decoration is what Markdown and punctuation put around an answer.
const decoration = " \t\r\n*_`#>\"'“”()[].!:"

const answerNames = `verdict|answer|label|result|grade|rating|score|decision|judge?ment|assessment|category|class|classification|pass|passed`

var (
	answerKey = regexp.MustCompile(`^(final_|overall_)?(` + answerNames + `)$`)
	thinking  = regexp.MustCompile(`(?is)^.*</(think|thinking|scratchpad)>`)
	// marked finds [[PASS]] and <verdict>PASS</verdict>.
	marked = regexp.MustCompile(`(?i)\[\[([^\[\]\n]+)\]\]|<(?:` + answerNames + `)>([^<]+)</`)
	// named finds "Verdict: PASS", with the answer on that line or the next.
	named = regexp.MustCompile(`(?im)(?:^|[.!?] )[\s*#>_-]*(?:final |overall )?(?:` + answerNames + `)[*_]*\s*[:=][\s*_]*([^\n]+)`)
	// opening finds the answer of "PASS. It is…" and "No, since…".
	opening = regexp.MustCompile(`^(.+?)(?:[.!,:;]\s|\s[-–—(]|\sbecause\s)`)
	// fraction finds the answer of "4/5", and the top of its scale.
	fraction   = regexp.MustCompile(`^([\d.]+)\s?(?:/|out of)\s?(\d+)`)
	listNumber = regexp.MustCompile(`^\d+[.)]\s`)
	// closing finds the answer of "…so it is a FAIL", and the "not" that would reverse it.
	closing = regexp.MustCompile(`((?i:not|n't)\s+(?:an?\s+)?)?[*_]*\b(\p{Lu}[\p{Lu}_]+)[\s*_.!]*$`)
)

// Read finds the answer in a reply of any form. It looks in the surest places first, and
// finds none where two that are equally sure disagree.
func (t Terms) Read(reply string) Answer {
	reply = strings.TrimSpace(thinking.ReplaceAllString(reply, ""))
	lines := strings.Split(strings.Trim(reply, decoration), "\n")
	first, last := lines[0], lines[len(lines)-1]
	// A reply that marks its answer has it there or nowhere.
	for _, texts := range [][]string{t.inObjects(reply), groups(marked, reply), groups(named, reply)} {
		if len(texts) > 0 {
			return t.agreed(texts, t.phrase)
		}
	}
	if a := t.agreed([]string{last, first}, t.word); a.Known {
		return a
	}
	var ends []string
	if match := closing.FindStringSubmatch(last); match != nil && match[1] == "" {
		ends = append(ends, match[2])
	}
	return t.agreed(append(ends, first, last), t.phrase)
}

// agreed reads each text, and gives the one answer that they hold.
func (t Terms) agreed(texts []string, read func(string) Answer) Answer {
	found := read(texts[0])
	for _, text := range texts[1:] {
		switch a := read(text); {
		case a.Known && !found.Known:
			found = a
		case a.Known && a.Value != found.Value:
			return Answer{Written: found.Written + " and " + a.Written}
		}
	}
	return found
}

// word reads a text that is an answer and no more.
func (t Terms) word(text string) Answer {
	if a := t.answer(strings.TrimSpace(text)); a.Known {
		return a
	}
	return t.answer(strings.Trim(text, decoration))
}

// phrase reads a text that is an answer, or opens with one.
func (t Terms) phrase(text string) Answer {
	a, text := t.word(text), strings.Trim(text, decoration)
	if match := fraction.FindStringSubmatch(text); match != nil && t.Label.Scale != nil && match[2] == label.Number(t.Label.Scale.Max).String() {
		return t.word(match[1])
	}
	match := opening.FindStringSubmatch(text)
	if a.Known || match == nil || listNumber.MatchString(text) {
		return a
	}
	return t.word(match[1])
}

// inObjects gives the answer of each JSON object: under the label's name, under a usual
// name, or else in any field that reads as one.
func (t Terms) inObjects(reply string) (texts []string) {
	for _, object := range judge.Objects(reply) {
		var own, usual, readable []string
		for _, key := range slices.Sorted(maps.Keys(object)) {
			text := jsonText(object[key])
			switch name := table.Key(key); {
			case name == table.Key(t.Label.Name):
				own = append(own, text)
			case answerKey.MatchString(name) && name != "score":
				usual = append(usual, text)
			case name != "confidence" && t.word(text).Known:
				readable = append(readable, text)
			}
		}
		for _, found := range [][]string{own, usual, readable} {
			if len(found) > 0 {
				texts = append(texts, found...)
				break
			}
		}
	}
	return texts
}

// jsonText writes a decoded value as a reply in words would.
func jsonText(value any) string {
	list, isList := value.([]any)
	if !isList {
		return fmt.Sprint(value)
	}
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = fmt.Sprint(item)
	}
	return cmp.Or(strings.Join(items, ", "), "none")
}

// groups gives the one filled group of each match.
func groups(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, cmp.Or(match[1:]...))
	}
	return found
}
