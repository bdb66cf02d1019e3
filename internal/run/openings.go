package run

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/corpus"
)

// Opening is one entry of holdout_log.json: a judge that was measured on the holdout.
type Opening struct {
	Time    time.Time `json:"time"`
	Run     string    `json:"run_id"`
	Version string    `json:"version"`
	Labels  []string  `json:"labels"`
	// Judge is the hash of the prompt, and Holdout that of the rows' ids.
	Judge   string `json:"judge"`
	Model   string `json:"model"`
	Holdout string `json:"holdout"`
	Rows    int    `json:"rows"`
}

// OpenHoldout logs, before any call is made, that a judge of c's labels is to be measured
// on the holdout, and returns how many other judges of any of them were. Measuring the same
// judge on the same rows again is the same opening. A folder and its subfolders share one log.
func (f Folder) OpenHoldout(c *Config, o Opening, holdout corpus.Holdout) (reused int, err error) {
	ids := make([]string, len(holdout))
	for i, row := range holdout {
		ids[i] = row.ID
	}
	slices.Sort(ids)
	sum := sha256.Sum256([]byte(strings.Join(ids, "\x00")))
	o.Time, o.Run, o.Holdout, o.Rows = time.Now().UTC(), c.ID, hex.EncodeToString(sum[:8]), len(ids)
	for _, l := range c.Labels {
		o.Labels = append(o.Labels, l.Schema.Name)
	}

	top, logged := Folder{f.Top()}, false
	var log []Opening
	if err := top.readMemory(openingsFile, &log); err != nil {
		return 0, err
	}
	// Later openings count too: going back to an earlier judge is a choice among all that were seen.
	for _, e := range log {
		if e.Judge == o.Judge && e.Model == o.Model && e.Holdout == o.Holdout {
			logged = true
		} else if slices.ContainsFunc(e.Labels, func(name string) bool { return slices.Contains(o.Labels, name) }) {
			reused++
		}
	}
	if logged {
		return reused, nil
	}
	return reused, top.WriteJSON(openingsFile, append(log, o))
}
