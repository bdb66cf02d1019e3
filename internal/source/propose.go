package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

// The words of a column's name that hint at its role.
var (
	// reasonWords name a reviewer's reason so plainly that the column is taken without asking.
	reasonWords  = strings.Fields("reason reasons reasoning rationale justification critique comment comments why")
	remarkWords  = strings.Fields("note notes explanation feedback remark remarks")
	contextWords = strings.Fields("kb knowledge context contexts reference references ref passage passages document documents docs retrieved " +
		"evidence gold golden truth ideal policy guidelines grading rubric history system")
	outputWords = strings.Fields("reply response resp answer output completion generation generated summary translation bot assistant agent " +
		"prediction decoded hypothesis candidate chosen rejected")
	inputWords = strings.Fields("query question prompt request instruction message messages text utterance input customer user source src " +
		"claim sentence conversation transcript dialogue dialog chat post review article instance body content")
)

func hasAny(words, among []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(among, word) })
}

// roleByName is the role that a column's name hints at, or "".
func (c *column) roleByName() trace.Role {
	words := nameWords(leaf(c.name))
	if len(words) == 0 {
		return ""
	}
	isRemark := func(word string) bool {
		return slices.Contains(reasonWords, word) || slices.Contains(remarkWords, word)
	}
	switch last := words[len(words)-1]; {
	case hasAny(words, []string{"expected", "corrected"}):
		return trace.RoleUnused
	case hasAny(words, contextWords):
		return trace.RoleContext
	case isRemark(last), isRemark(words[0]) && !slices.Contains(inputWords, last):
		if programName.MatchString(strings.Join(words, "_")) {
			return trace.RoleUnused
		}
		return trace.RoleReason
	case hasAny(words, outputWords):
		return trace.RoleOutput
	case hasAny(words, inputWords):
		return trace.RoleInput
	}
	return ""
}

// notText matches a cell that a program wrote: an id, a date, a time or a link.
var notText = regexp.MustCompile(`^(?:[\w.:/#-]*\d[\w.:/#+-]*(?: [\d:.+Z-]+(?: [A-Z]{2,3})?)?|https?://\S+|\S+@\S+)$`)

// replyName matches the names that can only be the app's reply, however short its cells are.
var replyName = regexp.MustCompile(`^((model|ai|llm|bot|app|assistant|generated)_(answer|response|output|reply|completion)|(answer|response|output|reply|completion)_text|reply|resp|completion|generation)$`)

// isText reports whether a column holds free text, and not classes, numbers or ids.
func (c *column) isText() bool {
	if c.filled == 0 || bookkeeping.MatchString(c.snakeName()) {
		return false
	}
	trial := labelReader{tally: c.tally}
	trial.Type = trial.guessType()
	codes, _ := c.split(notText.MatchString)
	named := c.roleByName() != ""
	switch {
	case trial.Type != label.Boolean && replyName.MatchString(c.snakeName()):
		return true
	case trial.Type == label.Boolean || trial.Type == label.Numeric && !named:
		return false
	case codes.filled*2 > c.counted() && c.roleByName() != trace.RoleOutput:
		return false
	case trial.Type == label.Text || !trial.plausible(c):
		return len(c.spellings) != 1 || c.prose > 0 || named
	}
	// Replies that several reviewers rated repeat as classes do, but are more and longer.
	return trial.Type == label.Categorical && (named && len(c.spellings) > 10 || c.meanWords() > 3 && len(c.spellings) > 20)
}

// claimReasonByName takes the only column that is plainly reviewers' reasons, such as grounding_rationale.
func (p *layout) claimReasonByName() error {
	var found []int
	for i, c := range p.grid.columns {
		if p.reason != absent || !p.free(i) || c.roleByName() != trace.RoleReason || isCompanion(c.key) && p.hasStem(c.key) {
			continue
		}
		if words := nameWords(c.name); slices.Contains(reasonWords, words[len(words)-1]) && c.isText() {
			found = append(found, i)
		}
	}
	if len(found) == 1 {
		p.reason = found[0]
		p.assign(p.reason, trace.RoleReason, "")
	}
	return nil
}

// findUnusedText marks the text columns, and picks the unused ones that tell lines apart:
// all but reviewers' remarks, columns that some file lacks, and those that many signed lines lack.
func (p *layout) findUnusedText() error {
	for i, c := range p.grid.columns {
		role := &p.roles[i]
		role.Sample = c.sample
		role.IsText = slices.Contains([]trace.Role{trace.RoleInput, trace.RoleOutput, trace.RoleContext, trace.RoleReason}, role.Role)
		// Where lines are signed, text that the user leaves out may be each reviewer's own.
		if !p.free(i) && (role.Why != excluded || p.rater != absent) || !c.isText() {
			continue
		}
		role.IsText = true
		if p.free(i) {
			p.unusedText = append(p.unusedText, i)
		}
		isRemark := c.roleByName() == trace.RoleReason || reviewersWork.MatchString(c.snakeName())
		if !isRemark && c.files == p.grid.files && (p.rater == absent || 2*c.filled > p.grid.count) {
			p.distinguishing = append(p.distinguishing, i)
		}
	}
	return nil
}

// proposeRoles gives each unused text column the role that its name, or else its place, suggests.
func (p *layout) proposeRoles() {
	if p.spans != absent || p.grid.contents != nil {
		return
	}
	byRole := map[trace.Role][]int{}
	for _, i := range p.unusedText {
		role := p.grid.columns[i].roleByName()
		if (role == "" || role == trace.RoleInput) && p.hasTwin(i) {
			role = trace.RoleOutput
		}
		byRole[role] = append(byRole[role], i)
	}
	// take proposes the role for the first column left under one of the hints.
	take := func(role trace.Role, needed bool, hints ...trace.Role) bool {
		for _, hint := range hints {
			if columns := byRole[hint]; len(columns) > 0 {
				if c := &p.roles[columns[0]]; role != trace.RoleContext || c.Role != trace.RoleWithheld {
					c.Proposed, c.Needed = role, needed
				}
				byRole[hint] = columns[1:]
				return true
			}
		}
		return false
	}
	hasInput := p.input != absent || take(trace.RoleInput, true, trace.RoleInput) || take(trace.RoleInput, p.context == nil, "", trace.RoleContext)
	if !hasInput && p.output == absent && byRole[trace.RoleOutput] == nil {
		// With no other text, the comment is what was labelled.
		if p.reason != absent && p.context == nil && p.opts.ReasonColumn == "" {
			byRole[trace.RoleReason] = append(byRole[trace.RoleReason], p.reason)
		}
		take(trace.RoleInput, true, trace.RoleReason)
	}
	// Replies that are compared with each other are all context, since none is the output.
	pair := p.output == absent && len(byRole[trace.RoleOutput]) > 1
	if p.output == absent && !pair && !p.chatHasReply {
		take(trace.RoleOutput, !hasInput && p.context == nil, trace.RoleOutput, "")
	}
	for take(trace.RoleContext, pair && p.context == nil, trace.RoleOutput) {
	}
	for take(trace.RoleContext, false, trace.RoleContext, trace.RoleInput) {
	}
	if p.reason == absent && !p.opts.contentOnly && !slices.ContainsFunc(p.roles, func(c trace.Column) bool { return c.Role == trace.RoleReason }) {
		take(trace.RoleReason, false, trace.RoleReason)
	}
	for _, i := range p.toldApart {
		if c := &p.roles[i]; c.Role == trace.RoleUnused {
			c.Needed = true
			if c.Proposed == "" {
				c.Proposed = trace.RoleContext
			}
		}
	}
}

// hasTwin reports whether another column of text has the same name but for a last letter
// or digit, as conversation_a and conversation_b do.
func (p *layout) hasTwin(i int) bool {
	stem := func(i int) string {
		words := nameWords(p.grid.columns[i].name)
		if len(words) < 2 || len(words[len(words)-1]) > 1 {
			return ""
		}
		return strings.Join(words[:len(words)-1], "_")
	}
	return stem(i) != "" && slices.ContainsFunc(slices.Concat(p.unusedText, p.context), func(other int) bool { return other != i && stem(other) == stem(i) })
}

// ColumnsError is a file in which no column is known to hold the text to judge.
// Options.WithRole answers it.
type ColumnsError struct {
	error
	Columns []trace.Column
}

func (p *layout) errNoContent() error {
	p.proposeRoles()
	hint := "name the text with --input-column and --output-column, or give the file that holds it with --content"
	if flags := ProposedFlags(p.columns()); flags != nil {
		hint += "; it seems to be: " + phrase.Shell(flags...)
	}
	err := fmt.Errorf("%s has no column named input, question, prompt, output, answer or response; its columns are %s", p.grid.name, p.columnList())
	return problem.New(problem.Usage, "%w", &ColumnsError{err, p.columns()}).Try("%s", hint)
}

// RoleFlag is the flag, without dashes, that gives a column the role.
func RoleFlag(role trace.Role) string {
	if role == trace.RoleUnused {
		return "exclude-column"
	}
	return string(role) + "-column"
}

// ProposedFlags returns the arguments that accept every proposed role.
func ProposedFlags(columns []trace.Column) (args []string) {
	for _, c := range columns {
		if c.Proposed != "" {
			args = append(args, "--"+RoleFlag(c.Proposed), c.Name)
		}
	}
	return args
}

// WithRole returns the options with a column given a role, and no other. RoleUnused leaves it out.
func (o Options) WithRole(name string, role trace.Role) Options {
	without := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(other string) bool { return squash(other) == squash(name) })
	}
	o.Labels, o.ContextColumns, o.ExcludeColumns = without(o.Labels), without(o.ContextColumns), without(o.ExcludeColumns)
	for other, column := range map[trace.Role]*string{
		trace.RoleInput: &o.InputColumn, trace.RoleOutput: &o.OutputColumn, trace.RoleReason: &o.ReasonColumn,
		trace.RoleID: &o.IDColumn, trace.RoleRater: &o.RaterColumn, trace.RoleGroup: &o.GroupColumn,
	} {
		if other == role {
			*column = name
		} else if squash(*column) == squash(name) {
			*column = ""
		}
	}
	switch role {
	case trace.RoleLabel:
		o.Labels = append(o.Labels, name)
	case trace.RoleContext:
		o.ContextColumns = append(o.ContextColumns, name)
	case trace.RoleUnused:
		o.ExcludeColumns = append(o.ExcludeColumns, name)
	}
	return o
}

// describing matches the names of columns that say what a row is about, and not how good it is.
var describing = regexp.MustCompile(`(^|_)(channel|queue|department|market|segment|topic|lang|language|locale|region|country|source|domain|product|team|tier|plan|turn|type)$`)

// LabelRank says how much a label looks like the one that reviewers were asked for: a
// verdict ranks above a class, and a class above a channel or a topic.
func LabelRank(schema label.Schema) (rank int) {
	name := strings.Join(nameWords(schema.Name), "_")
	if labelLike.MatchString(name) || verdictLike.MatchString(name) {
		rank += 3
	}
	if schema.Type == label.Boolean {
		rank += 2
	}
	if schema.TrueIsPass || schema.HasAssessment {
		rank += 2
	}
	if slices.Contains(schema.Options, "accept") && slices.Contains(schema.Options, "reject") {
		rank += 4
	}
	if describing.MatchString(name) {
		rank--
	}
	if programName.MatchString(name) {
		rank -= 8
	}
	return rank
}
