package source

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/answers"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// layout says what each column of a grid is for.
type layout struct {
	grid *grid
	opts Options
	// streaming is set for Stream, where the columns that only labelled data has may be missing.
	streaming bool
	// roles parallels the grid's columns. An empty role is not settled yet.
	roles []trace.Column

	id, contentID, input, output, spans, reason, rater, group, expected, suggested int

	context []int
	// unusedText are the text columns with no role. Lines that differ in a distinguishing one
	// are different rows, and toldApart are those in which some lines differed and nowhere else.
	unusedText, distinguishing, toldApart []int
	// chatHasReply is set once a row's output has been found at the end of its input.
	chatHasReply bool
	redactor     *redactor
	// buffer is scratch space for hashing.
	buffer []byte
	// labels are those being read, and known those that the format names, chosen or not.
	labels, known []*labelReader
	warnings      []string
	// entries are those of the labels file, and defined the labels that they define.
	entries []answers.Entry
	defined []label.Schema
}

// newLayout settles the roles: first what can never be anything else, then what the user
// named, then the usual names, and last the columns that look like labels.
func newLayout(g *grid, opts Options, entries []answers.Entry, streaming bool) (*layout, error) {
	p := &layout{grid: g, opts: opts, entries: entries, defined: answers.Schemas(entries), streaming: streaming, roles: make([]trace.Column, len(g.columns))}
	for i, c := range g.columns {
		p.roles[i].Name, p.roles[i].Blank = c.name, c.filled == 0
		if IsPrediction(c.key) {
			p.assign(i, trace.RoleUnused, "a judge's prediction, not a person's label")
		}
	}
	p.expected = p.claimByName(expectedNames, trace.RoleWithheld, "an expected output is neither truth nor evidence")
	p.suggested = p.claimByName(suggestedNames, trace.RoleUnused, "marks the rows that were suggested for labelling")
	for _, step := range []func() error{p.exclude, p.claimFlagged, p.claimLabels, p.claimDefined, p.claimUsual, p.claimContext, p.claimReasonByName, p.typeLabels, p.findUnusedText} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	for i := range p.roles {
		if p.free(i) {
			p.assign(i, trace.RoleUnused, "")
		}
	}
	if err := p.checkContent(); err != nil {
		return nil, err
	}
	for _, at := range slices.SortedFunc(maps.Keys(g.legends), func(a, b table.Place) int { return cmp.Compare(a.File, b.File) }) {
		p.warn("%s is left out: it describes the columns, and is no row", at)
	}
	err := p.settleDoubts()
	p.redactor = p.newRedactor()
	return p, err
}

func (p *layout) free(i int) bool { return p.roles[i].Role == "" }

func (p *layout) assign(i int, role trace.Role, why string) {
	p.roles[i].Role, p.roles[i].Why = role, why
}

func (p *layout) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.warnings, text) {
		p.warnings = append(p.warnings, text)
	}
}

// claimByName gives the role to the first free column with one of the names.
func (p *layout) claimByName(names []string, role trace.Role, why string) int {
	for _, nested := range []bool{false, true} {
		for _, name := range names {
			i := p.grid.find(name)
			if i == absent || !p.free(i) || nested != strings.Contains(p.grid.columns[i].key, ".") || nested && !p.nestedMayTake(i, role) {
				continue
			}
			p.assign(i, role, why)
			return i
		}
	}
	return absent
}

// nestedMayTake reports whether a nested field with a usual name may take that role. A
// user.id is not the row's id, and a review.answer must not reach the judge unasked.
func (p *layout) nestedMayTake(i int, role trace.Role) bool {
	switch role {
	case trace.RoleID:
		return false
	case trace.RoleInput, trace.RoleOutput, trace.RoleContext, trace.RoleSpans:
		return isRowField(p.grid.columns[i].key)
	}
	return true
}

// claim gives the role to a column that a flag names.
func (p *layout) claim(flag, name string, role trace.Role) (int, error) {
	i := p.grid.find(name)
	switch {
	case i == absent:
		return absent, problem.New(problem.Usage, "%s has no column %q", p.grid.name, name).Try("%s takes one of: %s", flag, p.columnList())
	case !p.free(i) && p.roles[i].Role != role:
		return absent, problem.New(problem.Usage, "column %q cannot be used for %s: %s", p.roles[i].Name, flag, describe(p.roles[i])).
			Try("choose another column; a label, a reason, a reviewer or a prediction never reaches the judge")
	}
	p.assign(i, role, "")
	return i, nil
}

func describe(c trace.Column) string {
	if c.Why != "" {
		return c.Why
	}
	return fmt.Sprintf("it is the %s column", c.Role)
}

func (p *layout) columnList() string {
	const most = 40
	var names []string
	for _, i := range p.shown() {
		names = append(names, fmt.Sprintf("%.40q", p.roles[i].Name))
	}
	if len(names) > most {
		names = append(names[:most], "…")
	}
	return strings.Join(names, ", ")
}

const excluded = "left out by --exclude-column"

func (p *layout) exclude() error {
	for _, name := range p.opts.ExcludeColumns {
		key, found := table.Key(name), p.grid.find(name)
		matched := p.streaming
		for i, c := range p.grid.columns {
			if i == found || strings.HasPrefix(c.key, key+".") {
				matched = true
				p.assign(i, trace.RoleUnused, excluded)
			}
		}
		if !matched {
			_, err := p.claim("--exclude-column", name, trace.RoleUnused)
			return err
		}
	}
	return nil
}

// singleRole is a role that one column plays.
type singleRole struct {
	column     *int
	flag, name string
	usual      []string
	role       trace.Role
}

func (p *layout) singleRoles() []singleRole {
	rater := p.opts.RaterColumn
	if p.raterList() != nil {
		rater = ""
	}
	return []singleRole{
		{&p.id, "--id-column", p.opts.IDColumn, idNames, trace.RoleID},
		{&p.reason, "--reason-column", p.opts.ReasonColumn, reasonNames, trace.RoleReason},
		{&p.rater, "--rater-column", rater, raterNames, trace.RoleRater},
		{&p.input, "--input-column", p.opts.InputColumn, inputNames, trace.RoleInput},
		{&p.output, "--output-column", p.opts.OutputColumn, outputNames, trace.RoleOutput},
		{&p.spans, "", "", spansNames, trace.RoleSpans},
	}
}

func (p *layout) claimFlagged() (err error) {
	for _, s := range p.singleRoles() {
		*s.column = absent
		optional := p.streaming && s.role != trace.RoleInput && s.role != trace.RoleOutput
		// A reason that is no column may be a text label, with a column for each reviewer.
		if s.role == trace.RoleReason && keys(p.grid.declared)[table.Key(s.name)] {
			continue
		}
		if s.name == "" || (optional || s.role == trace.RoleReason && p.isQueueExport()) && p.grid.find(s.name) == absent {
			continue
		}
		if *s.column, err = p.claim(s.flag, s.name, s.role); err != nil {
			return err
		}
	}
	return nil
}

func (p *layout) claimUsual() error {
	picked := keys(p.opts.ContextColumns)
	for _, s := range p.singleRoles() {
		names := s.usual
		if s.role == trace.RoleInput || s.role == trace.RoleOutput {
			names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return picked[name] })
		}
		if s.role == trace.RoleSpans && p.marksText(p.grid.find("spans")) {
			continue
		}
		if *s.column == absent {
			*s.column = p.claimByName(names, s.role, "")
		}
	}
	// A second "comment" beside the "reason" is a reviewer's words all the same.
	for p.claimByName(slices.Concat(reasonNames, raterNames), trace.RoleWithheld, "it holds a reviewer's words or name") != absent {
	}
	if p.isConstant(p.id) && p.opts.IDColumn == "" && p.grid.contents == nil {
		p.assign(p.id, trace.RoleUnused, "it is the same on every line, so it is no id")
		p.id = absent
	}
	p.contentID = p.findByName(contentIDNames)
	return p.claimGroup()
}

// marksText reports whether a column's spans are labelled stretches of text, and no trace.
func (p *layout) marksText(i int) bool {
	return i != absent && slices.ContainsFunc(p.grid.columns[i].spellings, func(s spelling) bool {
		first := table.Structure(s.text).Get("0")
		return first.Get("start").Exists() && first.Get("label").Exists()
	})
}

// minConstant is the fewest lines on which one value shows that a column names nothing.
const minConstant = 10

func (p *layout) isConstant(i int) bool {
	return i != absent && p.grid.columns[i].filled >= minConstant && len(p.grid.columns[i].spellings) == 1
}

// findByName returns the first column with one of the names, whatever its role.
func (p *layout) findByName(names []string) int {
	for _, name := range names {
		if i := p.grid.find(name); i != absent && p.roles[i].Role != trace.RoleUnused && p.roles[i].Role != trace.RoleLabel {
			return i
		}
	}
	return absent
}

// claimGroup comes late because a group may share its column: rows can be grouped by their input.
func (p *layout) claimGroup() (err error) {
	name := p.opts.GroupColumn
	if name == "" {
		p.group = p.findByName(groupNames)
		if i := p.findByName(bareGroupNames); p.group == absent && i != absent && p.free(i) && !p.grid.columns[i].isText() {
			p.group = i
		}
		if i := slices.IndexFunc(p.grid.columns, func(c *column) bool { return groupLike.MatchString(c.snakeName()) }); p.group == absent && i != absent && p.free(i) {
			p.group = i
		}
		if p.isConstant(p.group) {
			p.warn("%q is the same on every line, so it does not keep rows on one side of the split; if they are one conversation, add --group-column", p.roles[p.group].Name)
			p.group = absent
		}
		return nil
	}
	p.group = p.grid.find(name)
	if p.group == absent && !p.streaming {
		_, err = p.claim("--group-column", name, trace.RoleGroup)
	}
	return err
}

func (p *layout) claimContext() error {
	for _, name := range p.opts.ContextColumns {
		if _, err := p.claim("--context-column", name, trace.RoleContext); err != nil {
			return err
		}
	}
	for p.claimByName(contextNames, trace.RoleContext, "") != absent {
	}
	for i, c := range p.roles {
		if c.Role == trace.RoleContext {
			p.context = append(p.context, i)
		}
	}
	if p.group != absent && p.free(p.group) {
		p.assign(p.group, trace.RoleGroup, "")
	}
	if p.contentID != absent && p.free(p.contentID) && (p.id == absent || p.grid.contents != nil) {
		p.assign(p.contentID, trace.RoleID, "")
	}
	return nil
}

func (p *layout) checkContent() error {
	if p.grid.contents != nil {
		if p.id == absent && p.contentID == absent {
			return problem.New(problem.Usage, "%s has no id column to join --content on", p.grid.name).Try("--id-column takes one of: %s", p.columnList())
		}
		return nil
	}
	// A platform's labels can be inspected before their traces are at hand.
	if p.grid.declared != nil && !slices.ContainsFunc(p.grid.columns, func(c *column) bool { return isRowField(c.key) }) {
		return nil
	}
	if p.input == absent && p.output == absent && p.spans == absent && p.context == nil {
		return p.errNoContent()
	}
	return nil
}

// shown lists the columns that have a name or hold something.
func (p *layout) shown() (indexes []int) {
	for i, c := range p.grid.columns {
		if c.filled > 0 || !strings.HasPrefix(c.name, table.Unnamed) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (p *layout) columns() (columns []trace.Column) {
	for _, i := range p.shown() {
		columns = append(columns, p.roles[i])
	}
	return columns
}
