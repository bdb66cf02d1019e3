package evidence

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

const (
	// clipMarkChars is room for the mark that clip adds.
	clipMarkChars = 36
	// maxIndent keeps a deep trace from filling an outline with spaces.
	maxIndent = 12
)

// entry is a heading of an outline and, for a piece, its text.
type entry struct {
	head, text string
}

const pieceEnd = "\n</evidence>\n"

// Outline shows a whole row to whoever chooses the evidence: every span in tree order,
// and each piece that the framing allows, fenced under its Place's ID. Long pieces are
// clipped to equal shares so that the whole has at most maxChars characters; 0 is no limit.
//
// Pass the places that will be offered, since whether a span goes by its name or its kind
// depends on the other rows. With none, they are those of this row alone.
func Outline(c trace.Content, framing label.Framing, maxChars int, places ...Place) string {
	if framing == label.Replicator {
		c = c.WithoutReply()
	}
	if len(places) == 0 {
		places = Places([]trace.Content{c}, framing)
	}
	var entries []entry
	add := func(text string, holds func(Place) bool) {
		var ids []string
		for _, p := range places {
			if holds(p) {
				ids = append(ids, attribute(p.ID))
			}
		}
		if len(ids) > 0 && text != "" {
			entries = append(entries, entry{`<evidence name="` + strings.Join(ids, `" also="`) + "\">\n", text})
		}
	}
	spanRows := len(places) > 0 && places[0].contentType == trace.OneSpan
	reviewed, traces := subject(c), tracesOf(c)
	for turn, t := range traces {
		if len(traces) > 1 {
			entries = append(entries, entry{head: fmt.Sprintf("trace %d of %d\n", turn+1, len(traces))})
		}
		stray := 0 // a span with no parent here stands under the root, with its children
		trace.InTreeOrder(t.Spans, func(i, depth int) {
			if depth == 0 {
				stray = min(i, 1)
			}
			span, own := &t.Spans[i], i == 0
			if spanRows && hasSpans(c) {
				own = span == reviewed
			}
			// Which spans ran, and so their names, is the app's doing as well.
			if hasSpans(c) && (own || framing != label.Replicator) {
				indent := strings.Repeat("  ", min(stray+depth, maxIndent))
				entries = append(entries, entry{head: fmt.Sprintf("%s- span \"%s\" (%s)\n", indent, attribute(span.Name), attribute(span.Kind))})
			}
			for _, piece := range piecesOf(span, own, framing) {
				add(piece.text, func(p Place) bool {
					return p.column == "" && p.own == own && (own || p.match.picks(span)) && spanPath(p.field) == spanPath(piece.field)
				})
			}
		})
	}
	for _, column := range columnsOf(c, framing) {
		add(column.Text, func(p Place) bool { return p.column == column.Name })
	}
	return fit(entries, maxChars)
}

// fit joins the entries within maxChars. Short texts stay whole, and the long ones share
// what is left equally.
func fit(entries []entry, maxChars int) string {
	var lengths []int
	room := maxChars
	for _, e := range entries {
		room -= utf8.RuneCountInString(e.head)
		if e.text != "" {
			room -= len(pieceEnd)
			lengths = append(lengths, utf8.RuneCountInString(e.text))
		}
	}
	slices.Sort(lengths)
	share := -1
	for i, length := range lengths {
		if left := len(lengths) - i; maxChars > 0 && length > room/left {
			share = max(room/left, clipMarkChars)
			break
		}
		room -= length
	}
	var out strings.Builder
	for _, e := range entries {
		out.WriteString(e.head)
		if share >= 0 && utf8.RuneCountInString(e.text) > share {
			e.text = clip(e.text, share-clipMarkChars)
		}
		if e.text != "" {
			out.WriteString(e.text + pieceEnd)
		}
	}
	text := strings.TrimSuffix(out.String(), "\n")
	if maxChars > 0 && utf8.RuneCountInString(text) > maxChars { // the headings alone are too long
		return clip(text, max(maxChars-clipMarkChars, 0))
	}
	return text
}
