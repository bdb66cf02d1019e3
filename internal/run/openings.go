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
	// Judge is the hash of the prompt, and Holdout that of the rows' ids.
	Judge   string `json:"judge"`
	Model   string `json:"model"`
	Holdout string `json:"holdout"`
	Rows    int    `json:"rows"`
}

// OpenHoldout logs, before any call is made, that a judge is to be measured on the
// holdout, and returns how many other judges were before it. Measuring the same judge
// on the same rows again is the same opening: its replies are stored.
func (f Folder) OpenHoldout(o Opening, holdout corpus.Holdout) (reused int, err error) {
	ids := make([]string, len(holdout))
	for i, row := range holdout {
		ids[i] = row.ID
	}
	slices.Sort(ids)
	sum := sha256.Sum256([]byte(strings.Join(ids, "\x00")))
	o.Time, o.Holdout, o.Rows = time.Now().UTC(), hex.EncodeToString(sum[:8]), len(ids)

	var log []Opening
	if err := f.readMemory(openingsFile, &log); err != nil {
		return 0, err
	}
	if slices.ContainsFunc(log, func(e Opening) bool { return e.Judge == o.Judge && e.Model == o.Model && e.Holdout == o.Holdout }) {
		// Going back to an earlier judge is a choice among all that have been seen.
		return len(log) - 1, nil
	}
	return len(log), f.WriteJSON(openingsFile, append(log, o))
}
