package source

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// slot is the columns in which one rating is written.
type slot struct {
	value, reason, assessment int
	// rater is set where the column itself belongs to one reviewer.
	rater string
	// isList is set where a cell lists several reviewers' ratings, and field where those are objects.
	isList bool
	field  string
}

// claimLabels finds the columns of the labels that the user or the format names. The
// reviewers of a label have one line each, or one column each.
func (p *layout) claimLabels() error {
	if names := p.raterList(); names != nil {
		return p.claimRaterList(names)
	}
	var known []*labelReader
	if p.grid.declared == nil {
		known = p.raterColumns()
	}
	for _, name := range p.grid.declared {
		if i := p.grid.find(name); i != absent && p.free(i) {
			known = append(known, p.newLabel(name, []int{i}, nil))
		}
	}
	p.known = known
	if len(p.opts.Labels) == 0 {
		p.labels = known
		return nil
	}
	for _, name := range p.opts.Labels {
		if labelNamed(p.labels, name) != nil {
			continue
		}
		if l := labelNamed(known, name); l != nil {
			l.Name = name
			p.labels = append(p.labels, l)
		} else if err := p.claimLabel(name); err != nil {
			return err
		}
	}
	for _, l := range known {
		for _, s := range l.slots {
			if !slices.ContainsFunc(p.labels, func(chosen *labelReader) bool { return chosen.reads(s.value) }) {
				p.assign(s.value, trace.RoleUnused, "it holds another label's ratings")
			}
		}
	}
	return nil
}

func (p *layout) claimLabel(name string) error {
	// A label that was made on the page is not the text whose name happens to be like its own.
	isDefined := p.definition(name).Name != ""
	isText := func(i int) bool { return isDefined && p.grid.columns[i].isText() }
	if i := p.grid.find(name); i == absent || isText(i) {
		if l := p.findListedLabel(name); l != nil {
			p.assign(l.slots[0].value, trace.RoleLabel, "")
			p.labels = append(p.labels, l)
			return nil
		}
		columns, raters := p.columnsByRater(name)
		if (len(columns) > 1 || len(columns) == 1 && p.isQueueExport()) && !slices.ContainsFunc(columns, isText) {
			p.labels = append(p.labels, p.newLabel(name, columns, raters))
			return nil
		}
		if isDefined {
			p.labels = append(p.labels, p.newLabel(name, nil, nil))
			return nil
		}
		if p.streaming || p.opts.Labelling {
			return nil
		}
	}
	i, err := p.claim("--label", name, trace.RoleLabel)
	if err == nil {
		p.labels = append(p.labels, p.newLabel(name, []int{i}, nil))
	}
	return err
}

// raterList returns the columns of "--rater-column ana,bo", or nil for a single column.
func (p *layout) raterList() []string {
	if names := splitList(p.opts.RaterColumn, ","); len(names) > 1 && p.grid.find(p.opts.RaterColumn) == absent {
		return names
	}
	return nil
}

func (p *layout) claimRaterList(names []string) error {
	var columns []int
	var raters []string
	for _, name := range names {
		if p.streaming && p.grid.find(name) == absent {
			continue
		}
		i, err := p.claim("--rater-column", name, trace.RoleLabel)
		if err != nil {
			return err
		}
		columns, raters = append(columns, i), append(raters, name)
	}
	chosen := p.opts.Labels
	if len(chosen) == 0 {
		chosen = []string{"label"}
	}
	p.labels = append(p.labels, p.newLabel(chosen[0], columns, raters))
	for _, name := range chosen[1:] {
		if err := p.claimLabel(name); err != nil {
			return err
		}
	}
	return nil
}

// newLabel claims a label's columns, with the reason and assessment that stand beside each.
func (p *layout) newLabel(name string, columns []int, raters []string) *labelReader {
	l := &labelReader{}
	l.Name = name
	for n, i := range columns {
		p.assign(i, trace.RoleLabel, "")
		s := slot{value: i, isList: p.grid.columns[i].listsValues()}
		if raters != nil {
			s.rater = raters[n]
		}
		stems := []string{p.grid.columns[i].key}
		if s.rater != "" {
			stems = append(stems, table.Key(s.rater))
		}
		s.reason = p.claimCompanion(stems, slices.Concat(reasonNames, reasonWords, remarkWords), trace.RoleReason)
		s.assessment = p.claimCompanion(stems[:1], []string{"assessment"}, trace.RoleLabel)
		l.slots = append(l.slots, s)
	}
	return l
}

// claimCompanion claims a column such as correct_reason or comment_ana.
func (p *layout) claimCompanion(stems, words []string, role trace.Role) int {
	for _, stem := range stems {
		for _, word := range words {
			for _, key := range []string{stem + "_" + word, word + "_" + stem} {
				if i, ok := p.grid.byKey[key]; ok && (p.free(i) || p.roles[i].Role == role) {
					p.assign(i, role, "")
					return i
				}
			}
		}
	}
	return absent
}

// isCompanion reports whether a column holds the reason or assessment of a rating.
func isCompanion(key string) bool {
	for _, word := range append([]string{"assessment"}, reasonWords...) {
		if strings.HasSuffix(key, "_"+word) || strings.HasPrefix(key, word+"_") {
			return true
		}
	}
	return false
}

// columnsByRater finds a label's columns among names such as correct_ana, Bo_correct or correct (Cy).
func (p *layout) columnsByRater(name string) (columns []int, raters []string) {
	word := strings.ReplaceAll(regexp.QuoteMeta(table.Key(name)), "_", "[ _-]")
	pattern, err := regexp.Compile(`(?i)^(?:(.+?)[ _.:-]+` + word + `|` + word + `(?:[ _.:(-]+(.+?)\)?|(\d+)))$`)
	if err != nil {
		return nil, nil
	}
	for i, c := range p.grid.columns {
		m := pattern.FindStringSubmatch(c.name)
		if m == nil || !p.free(i) && p.roles[i].Role != trace.RoleLabel || isCompanion(c.key) {
			continue
		}
		if rater := m[1] + m[2] + m[3]; !programName.MatchString(table.Key(rater)) {
			columns, raters = append(columns, i), append(raters, strings.ReplaceAll(rater, "_", " "))
		}
	}
	return columns, raters
}

var (
	// programName matches the part of a name that marks a column as a program's, not a reviewer's.
	programName = regexp.MustCompile(`(^|_)(pred|predicted|prediction|model|llm|ai|auto|judge|gpt.*|claude.*|gemini.*|expected|confidence)(_|$)`)
	// numberedRater matches rater1, Annotator B, correct_rater_2 and reviewer_1_correct.
	numberedRater = regexp.MustCompile(`^(?:(.+)[_.])?\(?((?:rater|annotator|reviewer|labell?er|coder)(?:_?\d+|_[a-z]))\)?(?:[_.](.+))?$`)
)

// raterColumns finds the labels whose headers say that each column is one reviewer's.
// Names alone cannot tell ana_correct and bo_correct from answer_correct and
// citation_correct, so those wait for --label.
func (p *layout) raterColumns() (labels []*labelReader) {
	var order []string
	columns, raters := map[string][]int{}, map[string][]string{}
	add := func(name string, column int, rater string) {
		if columns[name] == nil {
			order = append(order, name)
		}
		columns[name], raters[name] = append(columns[name], column), append(raters[name], rater)
	}
	var candidates []int
	for i, c := range p.grid.columns {
		if !p.free(i) || isCompanion(c.key) && (!p.isQueueExport() || p.hasStem(c.key)) {
			continue
		}
		if m := numberedRater.FindStringSubmatch(c.key); m != nil && !p.isQueueExport() {
			add(cmp.Or(m[1]+m[3], "label"), i, m[2])
		} else if p.isQueueExport() && i > p.grid.byKey["output"] && strings.Contains(c.name, "_") {
			candidates = append(candidates, i)
		}
	}
	for n, name := range p.queueLabels(candidates) {
		header := p.grid.columns[candidates[n]].name
		add(name, candidates[n], strings.TrimSpace(strings.ReplaceAll(strings.TrimSuffix(header, name), "_", " ")))
	}
	for _, name := range order {
		_, taken := p.grid.byKey[table.Key(name)]
		if p.isQueueExport() || len(columns[name]) > 1 && !taken {
			labels = append(labels, p.newLabel(name, columns[name], raters[name]))
		}
	}
	return labels
}

// suggestRaters points out labels that may be one label with a column for each reviewer.
func (p *layout) suggestRaters() {
	sharing := map[string][]string{}
	var order []string
	for _, l := range p.labels {
		if words := strings.Split(table.Key(l.Name), "_"); len(words) > 1 && len(l.slots) == 1 && l.slots[0].rater == "" {
			for _, word := range slices.Compact([]string{words[0], words[len(words)-1]}) {
				sharing[word] = append(sharing[word], l.Name)
				if len(sharing[word]) == 2 && len(word) > 3 {
					order = append(order, word)
				}
			}
		}
	}
	for _, word := range order {
		if p.grid.find(word) == absent {
			p.warn("%q were read as separate labels; if each is one reviewer's, add --label %s", sharing[word], phrase.Shell(word))
		}
	}
}

// hasStem reports whether a column's name is another's with one more word.
func (p *layout) hasStem(key string) bool {
	_, ok := p.grid.byKey[key[:strings.LastIndexByte(key, '_')]]
	return ok
}
