package writer

import (
	"regexp"
	"slices"
	"strings"
)

// identifier matches what points to a person or an order however short it is: an email
// address, or a token with five digits in a row.
var identifier = regexp.MustCompile(`[\w.+-]+@[\w-]+(\.[\w-]+)+|[\w-]*\d{5}[\w-]*`)

// Quotes says, for each text, how it copies from a row or a reviewer's reason, or "".
func (g *Guard) Quotes(texts ...string) []string {
	q := quotes{faults: make([]string, len(texts)), runs: map[uint64][]int{}, ownGist: " " + Gist(g.own) + " "}
	// The texts are short and the rows long, so the texts are indexed and the rows scanned.
	for i, text := range texts {
		eachRun(text, func(run uint64) {
			if !g.ownRuns[run] {
				q.runs[run] = append(q.runs[run], i)
			}
		})
		q.gists = append(q.gists, " "+Gist(text)+" ")
		q.identifiers = append(q.identifiers, slices.DeleteFunc(identifier.FindAllString(text, -1), func(id string) bool { return strings.Contains(g.own, id) }))
	}
	for _, row := range g.train {
		row.Content.EachText(q.scan)
		for _, truth := range row.Truth {
			q.scan(truth.Reason)
		}
	}
	return q.faults
}

// quotes is an index of the texts that are being checked, and what has been found in each.
type quotes struct {
	runs        map[uint64][]int
	gists       []string
	identifiers [][]string
	ownGist     string
	faults      []string
}

func (q *quotes) scan(source string) {
	const advice = "; say it in your own, more general words"
	weight := eachRun(source, func(run uint64) {
		for _, i := range q.runs[run] {
			q.faults[i] = "it copies eight or more words in a row from a row or a reviewer's reason" + advice
		}
	})
	// A source that is too short to hold a run can still be copied whole.
	whole := ""
	if weight >= wholeWeight && weight < runWeight {
		whole = Gist(source)
		if !strings.ContainsFunc(whole, Unspaced) {
			whole = " " + whole + " "
		}
	}
	for i, gist := range q.gists {
		if whole != "" && strings.Contains(gist, whole) && !strings.Contains(q.ownGist, whole) {
			q.faults[i] = "it copies the whole of a row's text or of a reviewer's reason" + advice
		}
		if slices.ContainsFunc(q.identifiers[i], func(id string) bool { return strings.Contains(source, id) }) {
			q.faults[i] = "it copies an address or a number from a row" + advice
		}
	}
}
