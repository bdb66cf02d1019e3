// Package history lists the judges that a run folder has had, and makes one current again.
package history

import (
	"time"

	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// Result is the folder's judges, oldest first.
type Result struct {
	Judges []Judge `json:"judges"`
}

// Judge is one finished run. Its score is that of its first label.
type Judge struct {
	ID      string    `json:"id"`
	Current bool      `json:"current"`
	Date    time.Time `json:"date"`
	// Origin is "fit", "refit" or "edit".
	Origin string       `json:"origin"`
	Model  string       `json:"model"`
	Label  string       `json:"label"`
	Metric stats.Metric `json:"metric"`
	// Score is nil for a judge that was changed in config.json since it was measured.
	Score     *float64          `json:"score"`
	ScoreCI   *[2]float64       `json:"score_ci_95"`
	Rows      int               `json:"rows_scored"`
	InSample  bool              `json:"in_sample,omitempty"`
	Published []run.Publication `json:"published"`
	Dir       string            `json:"dir"`
}

// List describes each finished run of the folder.
func List(folder run.Folder) (*Result, error) {
	all, err := folder.Judges()
	result := &Result{Judges: []Judge{}}
	for _, r := range all {
		result.Judges = append(result.Judges, describe(r))
	}
	return result, err
}

// Use makes the run whose id starts with id the current one. It changes nothing in Datadog.
func Use(folder run.Folder, id string) (*Judge, error) {
	r, err := folder.Judge(id)
	if err != nil {
		return nil, err
	}
	if err := r.MakeCurrent(); err != nil {
		return nil, err
	}
	return new(describe(r)), nil
}

func describe(r *run.Finished) Judge {
	c := r.Config
	score := c.Labels[0].Leading()
	j := Judge{
		ID: c.ShortID(), Current: r.IsCurrent(), Date: c.Started, Origin: "fit", Model: c.Final.Model, Label: c.Labels[0].Schema.Name,
		Metric: score.Metric, InSample: c.InSample(), Published: append([]run.Publication{}, c.Publications...), Dir: r.Folder.Path(""),
	}
	if r.CheckSeal() == nil {
		j.Score, j.ScoreCI, j.Rows = score.Deployable, score.DeployableCI, score.RowsScored
	}
	if c.StopReason == fit.StopEdited {
		j.Origin = "edit"
	} else if c.StartedFrom != "" {
		j.Origin = "refit"
	}
	return j
}
