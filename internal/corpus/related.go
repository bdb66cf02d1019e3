package corpus

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// Identity hashes the text that a judge of this framing can read of a row. Ids, times,
// letter case and spacing do not count, and a replicator does not read the output. It is
// empty for a row that says nothing.
func Identity(c trace.Content, framing label.Framing) string {
	if framing == label.Replicator && len(c.Traces) == 0 {
		c = c.WithoutReply()
		c.Output = ""
	}
	return contentKey(c)
}

// Fingerprints returns a short hash of each row's request, in order of hash. They tell
// whether two holdouts share rows, whatever ids and columns the rows came with.
func (h Holdout) Fingerprints() []string {
	prints := make([]string, len(h))
	for i, row := range h {
		c := row.Content
		prints[i] = digest("request", cmp.Or(contentKey(trace.Content{Input: c.Input, Traces: c.Traces}), contentKey(trace.Content{Output: c.Output}), contentKey(c)))[:10]
	}
	slices.Sort(prints)
	return prints
}

const (
	// maxSerial is the most digits of a number that is taken as a count from 1, which any file may repeat.
	maxSerial = 6
	// minGlobalID is the length from which a content id is taken as a tracing system's, and so unique.
	minGlobalID = 16
)

// conversationKeys hashes the names of the row's conversation and traces that mean the
// same in another file.
func (r Row) conversationKeys() []string {
	if r.Conversation != nil {
		return r.Conversation
	}
	if strings.HasPrefix(r.ID, r.Group+"#") {
		r.Group = "" // it is only an id that several rows share
	}
	if len(r.ContentID) < minGlobalID {
		r.ContentID = ""
	}
	return r.nameKeys(func(name string) bool { return len(name) > maxSerial || strings.Trim(name, "0123456789") != "" })
}

// linkKeys hashes everything that ties the row to others of its own source. The first is its id's.
func (r Row) linkKeys(framing label.Framing) []string {
	names := r.nameKeys(func(name string) bool { return name != "" })
	return addNew(append([]string{digest("id", r.ID)}, names...), Identity(r.Content, framing))
}

func (r Row) nameKeys(keep func(name string) bool) []string {
	keys := []string{}
	add := func(kind, name string) {
		if keep(name) {
			keys = addNew(keys, digest(kind, name))
		}
	}
	add("group", r.Group)
	add("source", r.ContentID)
	add("source", r.Content.SessionID)
	for _, t := range r.Content.Traces {
		add("source", t.ID)
	}
	return keys
}

// contentKey hashes what a row says, leaving out what differs between two copies of it:
// ids, times, letter case and spacing. It is empty for a row that says nothing.
func contentKey(c trace.Content) string {
	plain := func(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }
	parts := []string{plain(c.Input), plain(c.Output)}
	for _, field := range c.Fields {
		parts = append(parts, plain(field.Text))
	}
	for _, t := range c.Traces {
		for _, span := range t.Spans {
			reviewed := c.SpanID != "" && span.ID == c.SpanID
			parts = append(parts, fmt.Sprint(span.Kind, span.Name, span.Input, span.Output, reviewed)) // maps print in key order
		}
	}
	if !slices.ContainsFunc(parts, func(part string) bool { return part != "" }) {
		return ""
	}
	return digest("content", parts...)
}

// digest must never change: stored assignments depend on it.
func digest(kind string, parts ...string) string {
	sum := sha256.Sum256([]byte(kind + "\x00" + strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:10])
}

// link joins rows that share a key, directly or through other rows, and names each
// row's Group after the lowest id hash among them, which no order of rows can change.
func (c *Corpus) link() {
	parent := make([]int, len(c.Rows))
	root := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	owner := make(map[string]int, 2*len(c.Rows))
	for i := range c.Rows {
		parent[i] = i
		if row := &c.Rows[i]; row.Keys == nil {
			row.Keys = append(row.linkKeys(c.Framing), c.outputKeys(row.Content)...)
			row.Conversation = row.conversationKeys()
		}
		for _, key := range c.Rows[i].Keys {
			other, seen := owner[key]
			if !seen {
				owner[key] = i
				continue
			}
			a, b := root(i), root(other)
			if c.Rows[a].Keys[0] > c.Rows[b].Keys[0] {
				a, b = b, a
			}
			parent[b] = a
		}
	}
	for i := range c.Rows {
		c.Rows[i].Group = c.Rows[root(i)].Keys[0]
	}
}
