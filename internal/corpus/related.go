package corpus

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// Side is the half of a split that something is on.
type Side string

// The sides.
const (
	TrainSide   Side = "train"
	HoldoutSide Side = "holdout"
)

// Assignment is the memory of every split made so far, whatever its label. It holds
// only hashes, so it is safe to commit. The zero value is ready to use.
type Assignment struct {
	// Sides gives the side of each hashed id, group, trace and content.
	Sides map[string]Side `json:"sides"`
}

// Trained reports whether the row, its content or a row related to it has been in train.
func (a *Assignment) Trained(row Row) bool { return a.has(row, TrainSide) }

// HeldOut reports whether the row, its content or a row related to it is in the holdout.
func (a *Assignment) HeldOut(row Row) bool { return a.has(row, HoldoutSide) }

func (a *Assignment) has(row Row, side Side) bool {
	return a != nil && slices.ContainsFunc(row.keys(""), func(key string) bool { return a.Sides[key] == side })
}

func (a *Assignment) record(row Row, side Side) {
	if a.Sides == nil {
		a.Sides = map[string]Side{}
	}
	for _, key := range row.Keys {
		a.Sides[key] = side
	}
}

// keys lists everything that ties the row to others, hashed. The first is its id's.
func (r Row) keys(framing label.Framing) []string {
	if r.Keys != nil {
		return r.Keys
	}
	keys := []string{digest("id", r.ID)}
	add := func(kind, name string) {
		if name != "" {
			keys = addNew(keys, digest(kind, name))
		}
	}
	add("group", r.Group)
	add("source", r.ContentID)
	add("source", r.Content.SessionID)
	for _, t := range r.Content.Traces {
		add("source", t.ID)
	}
	keys = addNew(keys, contentKey(r.Content))
	if framing == label.Replicator && len(r.Content.Traces) == 0 {
		// This judge never sees the output, so rows that differ only there are one row to it.
		r.Content.Output = ""
		keys = addNew(keys, contentKey(r.Content))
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
func (c *Corpus) link(framing label.Framing) {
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
		c.Rows[i].Keys = c.Rows[i].keys(framing)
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
