package run

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
)

// Opening is one entry of holdout_log.json: a judge that was measured on the holdout.
type Opening struct {
	Time    time.Time `json:"time"`
	Run     string    `json:"run_id"`
	Version string    `json:"version"`
	Labels  []string  `json:"labels"`
	// Judge is the hash of the prompt, and Holdout that of the fingerprints.
	Judge   string `json:"judge"`
	Model   string `json:"model"`
	Holdout string `json:"holdout"`
	Rows    int    `json:"rows"`
	// Fingerprints are those of the rows, with a space between. Format 1 recorded none.
	Fingerprints string `json:"fingerprints,omitempty"`
}

// OpenHoldout logs, before any call is made, that a judge of c's labels is to be measured on
// the holdout, and returns how many other judges of any of them were measured on any of its
// rows. Measuring the same judge on the same rows again is the same opening. A folder and its
// subfolders share one log.
func (f Folder) OpenHoldout(c *Config, o Opening, holdout corpus.Holdout) (reused int, err error) {
	rows := holdout.Fingerprints()
	o.Fingerprints = strings.Join(rows, " ")
	sum := sha256.Sum256([]byte(o.Fingerprints))
	o.Time, o.Run, o.Holdout, o.Rows = time.Now().UTC(), c.ID, hex.EncodeToString(sum[:8]), len(rows)
	o.Labels = label.Names(c.Schemas())
	top, logged := Folder{f.Top()}, false
	var log []Opening
	if err := top.readMemory(openingsFile, &log); err != nil {
		return 0, err
	}
	// Later openings count too: going back to an earlier judge is a choice among all that were seen.
	for _, e := range log {
		sameRows := e.Holdout == o.Holdout || e.Fingerprints == "" && e.Rows == o.Rows
		sharesRows := e.Fingerprints == "" || slices.ContainsFunc(strings.Fields(e.Fingerprints), func(row string) bool {
			_, found := slices.BinarySearch(rows, row)
			return found
		})
		if e.Judge == o.Judge && e.Model == o.Model && sameRows {
			logged = true
		} else if sharesRows && slices.ContainsFunc(e.Labels, func(name string) bool { return slices.Contains(o.Labels, name) }) {
			reused++
		}
	}
	if logged {
		return reused, nil
	}
	return reused, top.WriteJSON(openingsFile, append(log, o))
}
