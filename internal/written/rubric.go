package written

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

var (
	anyPlaceholder = regexp.MustCompile(doubleBraces.String() + "|" + singleBraces.String())
	// caption is what is left of "Question: {{input}}" or "<reply>{{output}}</reply>" without the placeholder.
	caption = regexp.MustCompile(`^[\s#*"'` + "`" + `-]*(?:[\pL' ]{1,30}[*]*:[*]*|<\w+>\s*(?:</\w+>)?|</\w+>|\[[\pL ]+\]:?)?[\s"'` + "`" + `]*$`)
	// sentence ends at a full stop that a space follows, or with its line.
	sentence = regexp.MustCompile(`.+?(?:[.!?]\s+|$)`)
	// replyFormat is a sentence that says how to reply, and conditional one that also says what to decide.
	replyFormat = regexp.MustCompile(`^\W*(?i:please |then |finally,? |only )*(?i:respond|reply|answer|output|return|write|end|print|give|format)\b.*` +
		`(?:\b(?i:JSON|XML|YAML|format|(?:one|single)[ -](?:word|number|digit)|last line|nothing else|(?:yes|true|pass)\W* or \W*(?:no|false|fail))\b|\b\p{Lu}{2,}\W* or \W*\p{Lu}{2,}\b)`)
	conditional = regexp.MustCompile(`(?i)\b(if|when|whether|unless|where|must|should|is|are|that)\b`)
	// skeleton is a reply that is written out, as a JSON object or a line such as "Verdict: <PASS or FAIL>".
	skeleton = regexp.MustCompile(`(?m)^[ \t]*\{+\s*"(?:` + answerNames + `|reason\w*|explanation)"[^{}]*\}+[ \t]*$|(?im)^[ \t]*(?:` + answerNames + `|reason\w*)[ \t]*:[ \t]*(?:<[^>\n]*>|\w+ or \w+|\w+[/|]\w+)?[ \t]*$`)

	capitalWord = regexp.MustCompile(`\b\p{Lu}{2,}\b`)
	blankLines  = regexp.MustCompile(`\n\s*\n`)
)

// usualNames are the placeholders that prompts have for a row's text, whatever its columns are called.
var usualNames = []string{"input", "question", "query", "prompt", "output", "answer", "response", "reply"}

// AsRubric turns a whole prompt into a rubric for one of our judges, which gets the row and the
// reply format from us. It returns what it changed, in words. A plain rubric is left as it is.
// terms is nil for a judge of several labels.
func AsRubric(name, text string, columns []trace.Column, terms *Terms) (rubric string, changes []string, err error) {
	rubric, placeholders, err := withoutPlaceholders(name, lineEnds.Replace(text), columns)
	if err != nil {
		return "", nil, err
	}
	rubric, formats := withoutReplyFormat(rubric)
	if placeholders == nil && formats == nil {
		return text, nil, nil
	}
	if placeholders != nil {
		changes = append(changes, "its placeholders "+strings.Join(placeholders, ", ")+" are taken out, since the judge gets the row in a message of its own")
	}
	if formats != nil {
		changes = append(changes, fmt.Sprintf("its reply format is taken out, since the judge has its own: %q", strings.Join(formats, " ")))
	}
	rubric = strings.TrimSpace(blankLines.ReplaceAllString(rubric, "\n\n"))
	if rubric == "" {
		return "", nil, problem.New(problem.Usage, "%s holds only placeholders and a reply format", name).Try("leave it out, to have a rubric drafted")
	}
	if meanings := terms.meanings(rubric); meanings != "" {
		rubric += "\n\n" + meanings
		changes = append(changes, fmt.Sprintf("it now ends in %q", meanings))
	}
	return rubric, changes, nil
}

// withoutPlaceholders drops a line that only presents the row, and puts words for a placeholder
// in a sentence. Braces that name nothing of a row are the rubric's own text.
func withoutPlaceholders(name, text string, columns []trace.Column) (rubric string, found []string, err error) {
	var kept []string
	presented := false // the line before was dropped for presenting the row
	for line := range strings.SplitSeq(text, "\n") {
		worded, bare := line, line
		for _, match := range anyPlaceholder.FindAllStringSubmatch(line, -1) {
			words, err := inWords(name, match[1]+match[2], columns)
			if err != nil {
				return "", nil, err
			}
			if words == "" {
				continue
			}
			worded, bare = strings.Replace(worded, match[0], words, 1), strings.Replace(bare, match[0], "", 1)
			if !slices.Contains(found, match[0]) {
				found = append(found, match[0])
			}
		}
		closesTag := presented && strings.HasPrefix(strings.TrimSpace(line), "</")
		presented = bare != line && caption.MatchString(bare)
		if last := len(kept) - 1; presented && strings.TrimSpace(bare) == "" && last >= 0 && caption.MatchString(kept[last]) {
			kept = kept[:last]
		}
		if !presented && !closesTag {
			kept = append(kept, worded)
		}
	}
	return strings.Join(kept, "\n"), found, nil
}

// inWords names what a placeholder stands for. It is empty for text that is no placeholder.
func inWords(name, placeholder string, columns []trace.Column) (string, error) {
	column := columnNamed(columns, placeholder)
	switch {
	case column != nil && Spare(*column):
		return "", problem.New(problem.Usage, "%s reads the column %q, which the judge is not shown", name, column.Name).Try("add --context-column %q", column.Name)
	case column != nil && !slices.Contains([]trace.Role{trace.RoleInput, trace.RoleOutput, trace.RoleContext, trace.RoleSpans}, column.Role):
		return "", barred(name, placeholder, *column)
	case column != nil || slices.Contains(usualNames, label.Fold(placeholder)):
		return "the item's " + placeholder, nil
	case scopeOf(placeholder) == "":
		return "", nil
	case strings.Contains(placeholder, "output"):
		return "the item's output", nil
	case strings.Contains(placeholder, "input"):
		return "the item's input", nil
	}
	return "the item", nil
}

func withoutReplyFormat(text string) (rubric string, found []string) {
	take := func(format string) string {
		found = append(found, singleSpaced(format))
		return ""
	}
	lines := strings.Split(text, "\n")
	for n, line := range lines {
		lines[n] = sentence.ReplaceAllStringFunc(line, func(s string) string {
			if replyFormat.MatchString(s) && !conditional.MatchString(s) {
				return take(s)
			}
			return s
		})
	}
	rubric = skeleton.ReplaceAllStringFunc(strings.Join(lines, "\n"), take)
	return rubric, found
}

// meanings says what the rubric's own verdicts, such as PASS, are in the label's terms.
func (t *Terms) meanings(rubric string) string {
	if t == nil {
		return ""
	}
	var parts []string
	for _, word := range capitalWord.FindAllString(rubric, -1) {
		value := t.answer(word).Value
		part := word + " means " + value.String()
		if _, assesses := assessments[label.Fold(word)]; assesses && !value.IsZero() && label.Fold(value.String()) != label.Fold(word) && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	if parts == nil {
		return ""
	}
	return "In this rubric, " + strings.Join(parts, " and ") + "."
}
