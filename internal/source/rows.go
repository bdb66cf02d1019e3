package source

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"hash/fnv"
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/source/platform"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// rowKey is what the lines of one row have in common.
type rowKey struct {
	id      string
	content [8]byte
	// unused hashes the text that the judge is not shown.
	unused [8]byte
}

// suffix tells apart rows that share an id.
func (k rowKey) suffix() string { return "#" + hex.EncodeToString(k.content[:6]) }

func (k rowKey) hash() uint64 {
	h := fnv.New64a()
	h.Write(k.content[:])
	h.Write([]byte(k.id))
	return h.Sum64()
}

// key identifies a line's row. An id made from content leaves the context out, so that
// picking another column for the judge does not move rows across the stored split.
func (p *layout) key(ln line) rowKey {
	hash := func(start []byte, columns ...int) [sha256.Size]byte {
		p.buffer = append(p.buffer[:0], start...)
		for _, i := range columns {
			p.buffer = append(append(p.buffer, canonical(ln.cell(i))...), 0)
		}
		return sha256.Sum256(p.buffer)
	}
	main := hash(nil, p.input, p.output, p.spans)
	whole := main
	if p.context != nil {
		whole = hash(main[:], p.context...)
	}
	if p.input == absent && p.output == absent && p.spans == absent {
		main = whole
	}
	key := rowKey{id: cmp.Or(ln.id(p.id), ln.id(p.contentID)), content: [8]byte(whole[:8])}
	if p.distinguishing != nil {
		sum := hash(nil, p.distinguishing...)
		key.unused = [8]byte(sum[:8])
	}
	if key.id == "" {
		key.id = hex.EncodeToString(main[:8])
	} else if strings.Contains(key.id, "#") {
		key.id = strings.TrimSuffix(key.id, key.suffix()) // an id that we wrote
	}
	return key
}

// canonical is a cell's text without the layout of any JSON in it, which differs between formats.
func canonical(cell string) string {
	if value := table.Structure(cell); value.Exists() {
		return table.Text(value)
	}
	return cleanText(cell)
}

// cleanText is a cell's text without what saving a file again may change.
func cleanText(cell string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(cell), "\r\n", "\n"), "\r", "\n")
}

const fillerLines = "totals, and lines with no content or label"

// merge makes rows of the lines that keep accepts, and returns each row's first line.
func (p *layout) merge(keep func(line) bool) (rows []trace.Row, first []line, err error) {
	size := p.grid.count
	if p.streaming {
		size = 0
	}
	rows, first = make([]trace.Row, 0, size), make([]line, 0, size)
	rowKeys, place, uses := make([]rowKey, 0, size), make(map[rowKey]int, size), make(map[string]int, size)
	for ln, err := range p.grid.lines {
		if err != nil {
			return nil, nil, err
		}
		if !keep(ln) {
			continue
		}
		if p.isFiller(ln) {
			p.grid.skipped[fillerLines]++
			continue
		}
		key := p.key(ln)
		i, seen := place[key]
		if !seen {
			row, err := p.row(ln, key)
			if err != nil {
				return nil, nil, err
			}
			i, place[key] = len(rows), len(rows)
			rows, first, rowKeys = append(rows, row), append(first, ln), append(rowKeys, key)
			uses[key.id]++
		}
		p.addRowDetails(&rows[i], ln)
		if err := p.rate(&rows[i], ln, ln.place.File != first[i].place.File); err != nil {
			return nil, nil, err
		}
	}
	p.disambiguateIDs(rows, rowKeys, uses)
	p.separateLookalikes(rows, rowKeys, first)
	return rows, first, nil
}

// roundedID matches an id of which a spreadsheet has kept only the first digits.
var roundedID = regexp.MustCompile(`^\d[.,]\d+E\+\d+$`)

// disambiguateIDs gives rows that share an id one each, and puts them in one group.
func (p *layout) disambiguateIDs(rows []trace.Row, rowKeys []rowKey, uses map[string]int) {
	groups := map[string]string{}
	rounded, missing := false, 0
	for i, key := range rowKeys {
		if uses[key.id] > 1 {
			groups[key.id] = cmp.Or(groups[key.id], rows[i].Group)
		}
	}
	for i, key := range rowKeys {
		if uses[key.id] > 1 {
			rows[i].ID += key.suffix()
		}
		// An id that all rows share, as one made from a fixed input does, ties none of them.
		if uses[key.id] > 1 && (uses[key.id] < len(rows) || len(rows) < minConstant) {
			rows[i].Group = cmp.Or(rows[i].Group, groups[key.id], key.id)
		}
		rounded = rounded || strings.Contains(key.id, "E+") && roundedID.MatchString(key.id)
		if _, found := p.lookUp(rows[i].ContentID); !found && (p.grid.contents != nil || p.grid.declared != nil && rows[i].Missing != "") {
			missing++
		}
	}
	if rounded {
		p.warn("some ids look rounded by a spreadsheet, as in 1.23E+17; rows were told apart by their content. Format the id column as text to keep them")
	}
	if missing > 0 {
		p.warn("%d of %d rows point to content that was not found; give the file that holds it with --content", missing, len(rows))
	}
}

// separateLookalikes gives ids of their own to rows that differ only in unused text, and
// notes the columns that hold it.
func (p *layout) separateLookalikes(rows []trace.Row, rowKeys []rowKey, first []line) {
	if p.distinguishing == nil {
		return
	}
	earliest, lookalikes := make(map[string]int, len(rows)), 0
	differs := map[int]bool{}
	for i := range rows {
		other, seen := earliest[rows[i].ID]
		if !seen {
			earliest[rows[i].ID] = i
			continue
		}
		lookalikes++
		for _, n := range []int{other, i} {
			rows[n].ID = rowKeys[n].id + rowKeys[n].suffix() + hex.EncodeToString(rowKeys[n].unused[:4])
		}
		for _, c := range p.distinguishing {
			differs[c] = differs[c] || canonical(first[i].cell(c)) != canonical(first[other].cell(c))
		}
	}
	var names []string
	for _, c := range p.distinguishing {
		if differs[c] && p.roles[c].Why != excluded {
			p.toldApart, names = append(p.toldApart, c), append(names, p.roles[c].Name)
		}
	}
	if names != nil {
		p.warn("%d of %d rows differ from another only in %q, which the judge is not shown; show it with --context-column or, if reviewers wrote it, name it with --reason-column",
			lookalikes, len(rows), names)
	}
}

func (p *layout) hasContent(ln line) bool {
	filled := func(i int) bool { return ln.trimmed(i) != "" }
	return filled(p.input) || filled(p.output) || filled(p.spans) || slices.ContainsFunc(p.context, filled)
}

func (p *layout) isRated(ln line) bool {
	for _, l := range p.labels {
		for _, s := range l.slots {
			if ln.trimmed(s.value) != "" || ln.trimmed(s.assessment) != "" {
				return true
			}
		}
	}
	return false
}

// isFiller reports whether a line is no row at all, like a footer or a numbered blank.
func (p *layout) isFiller(ln line) bool {
	return ln.total || p.grid.contents == nil && !p.hasContent(ln) && !p.isRated(ln) && ln.trimmed(p.contentID) == ""
}

// row makes a line's row, without its ratings.
func (p *layout) row(ln line, key rowKey) (trace.Row, error) {
	row := trace.Row{ID: key.id, ContentID: ln.id(p.contentID)}
	content := platform.Exchange(p.redactor.text(cleanText(ln.cell(p.input)), false), p.redactor.text(cleanText(ln.cell(p.output)), true), p.output == absent)
	p.chatHasReply = p.chatHasReply || p.output == absent && content.Output != ""
	if cell := ln.trimmed(p.spans); cell != "" {
		spans, ok := platform.Spans(cell)
		if !ok {
			return row, ln.place.Damaged("%q is not a JSON list of spans", p.roles[p.spans].Name).
				Try("a spreadsheet cuts a cell at 32,767 characters, so keep traces in JSON Lines; or add --exclude-column spans")
		}
		content.Traces = trace.Assemble(spans)
		if len(content.Traces) > 1 {
			content.Type = trace.Session
		} else if len(content.Traces) == 1 {
			content.Type = trace.OneTrace
		}
	}
	if p.grid.contents != nil {
		row.ContentID = cmp.Or(row.ContentID, key.id)
	}
	if joined, ok := p.lookUp(row.ContentID); ok {
		if joined.Input == "" {
			joined.Input, joined.Request = content.Input, content.Request
		}
		joined.Output = cmp.Or(joined.Output, content.Output)
		content, row.Group = joined, joined.SessionID
		if len(content.Traces) > 0 {
			row.Group = cmp.Or(content.SessionID, content.Traces[0].ID)
		}
	} else if !p.hasContent(ln) {
		row.Missing = "the file holds no content for it"
	}
	if content.Traces != nil || p.grid.contents != nil {
		p.redactor.content(&content)
	}
	for _, i := range p.context {
		if text := cleanText(ln.cell(i)); text != "" {
			content.Fields = append(content.Fields, trace.Field{Name: p.roles[i].Name, Text: platform.Readable(p.redactor.text(text, false))})
		}
	}
	if p.opts.Labelling || len(p.entries) > 0 {
		row.Fingerprint = p.fingerprint(ln, key)
	}
	row.Content = content
	p.addRowDetails(&row, ln)
	return row, nil
}

func (p *layout) lookUp(id string) (trace.Content, bool) {
	if p.grid.contents == nil {
		return trace.Content{}, false
	}
	return p.grid.contents.Find(id)
}

// PickedAtRandom in the SuggestedColumn marks a row that may be measured on. Any other text there marks one that may not.
const PickedAtRandom = "it was drawn at random"

// addRowDetails adds what any one of a row's lines may say about it.
func (p *layout) addRowDetails(row *trace.Row, ln line) {
	// A trace's id gives way to the session that its content names.
	if row.Group == "" || p.group != absent && leaf(p.grid.columns[p.group].squashed) != "traceid" {
		row.Group = cmp.Or(ln.id(p.group), row.Group)
	}
	row.ExpectedOutput = cmp.Or(row.ExpectedOutput, ln.trimmed(p.expected))
	row.Suggested = row.Suggested || !slices.Contains([]string{"", PickedAtRandom}, label.Fold(ln.cell(p.suggested)))
}

// maxCompared bounds the search for a repeated rating, which keeps reading linear.
const maxCompared = 100

// rate adds a line's ratings to its row.
func (p *layout) rate(row *trace.Row, ln line, otherFile bool) error {
	for _, l := range p.labels {
		for _, s := range l.slots {
			cells := []listedRating{{ln.trimmed(s.value), cmp.Or(s.rater, ln.id(p.rater)), cleanText(ln.cell(s.reason))}}
			if s.isList {
				cells = s.listed(ln.cell(s.value))
			}
			for _, cell := range cells {
				value, given, err := l.value(cell.value, ln.place)
				if err != nil {
					return err
				}
				assessment, err := p.assessment(ln, s.assessment)
				if err != nil {
					return err
				}
				if given || assessment != "" || p.blankMeansNone(l, s, ln) {
					reason := cmp.Or(cell.reason, cleanText(ln.cell(p.reason)))
					addRating(row, l.Name, label.Rating{Rater: cell.rater, Value: value, Assessment: assessment, Reason: reason}, otherFile)
				}
			}
		}
	}
	return nil
}

// addRating leaves out a rating that the same reviewer has given already, or that another
// file repeats: it is a copy, and not a second opinion.
func addRating(row *trace.Row, name string, rating label.Rating, otherFile bool) {
	earlier := row.Ratings[name]
	i := slices.IndexFunc(earlier[:min(len(earlier), maxCompared)], func(r label.Rating) bool {
		return r.Rater == rating.Rater && r.Value == rating.Value && r.Assessment == rating.Assessment
	})
	if i >= 0 && (rating.Rater != "" || otherFile) {
		if reason := &earlier[i].Reason; len(*reason) < maxSpelling && !strings.Contains(*reason, rating.Reason) {
			*reason = strings.TrimSpace(*reason + "\n" + rating.Reason)
		}
		return
	}
	if row.Ratings == nil {
		row.Ratings = map[string][]label.Rating{}
	}
	row.Ratings[name] = append(earlier, rating)
}

func (p *layout) assessment(ln line, column int) (label.Assessment, error) {
	cell := ln.trimmed(column)
	if cell == "" {
		return "", nil
	}
	switch pass, ok := parseBool(cell); {
	case !ok:
		return "", ln.place.Damaged("%.60q in %q is neither pass nor fail", cell, p.roles[column].Name).
			Try("correct the cell, or add --exclude-column %s", phrase.Shell(p.roles[column].Name))
	case pass:
		return label.Pass, nil
	}
	return label.Fail, nil
}
