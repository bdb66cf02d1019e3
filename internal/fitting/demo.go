package fitting

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/judgefit/judgefit/internal/demo"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

// DemoDir is the demo's run folder. It is not the usual one, so that a demo never displaces a real run.
const DemoDir = "judgefit-demo"

// Demo fits the bundled example with the configured model, or with the built-in judge
// when there is none. Of the request it uses the models, the loop's limits, Dir and Yes.
func Demo(ctx context.Context, h *host.Host, req Request) (*Result, error) {
	req.Dir = cmp.Or(req.Dir, DemoDir)
	path, err := saveDemo(req.Dir)
	if err != nil {
		result := &Result{}
		result.Status, result.Reason = run.StatusOf(err)
		return result, err
	}
	_, none := model.Default(h.Getenv, h.LookPath)
	if none != nil && req.Model == "" && req.BaseURL == "" {
		req.Model = settings.BuiltinModel
		h.Events.Notice("No model is configured, so the demo uses the built-in word counter, which is not a language model.")
	}
	h.Events.Notice("The demo's rows are model-written and model-labelled: its score shows how judgefit works, and is no benchmark.")
	req.Sources, req.Labels, req.Framing = []string{path}, []string{demo.Label}, label.Grader
	req.Questions, req.Notes, req.Metrics = settings.Typed(demo.Question), demo.Notes, settings.Typed(string(stats.BalancedAccuracy))
	// The demo needs no flag. Only a paid one, at a terminal, stops to show its cost.
	req.Yes = req.Yes || !h.Interview.Attended() || req.Model == settings.BuiltinModel
	return Run(ctx, h, req)
}

// saveDemo puts the example's rows in the run folder, where other commands can be tried on them.
func saveDemo(dir string) (string, error) {
	folder, err := run.Open(dir)
	if err != nil {
		return "", err
	}
	defer folder.Close()
	path := folder.Path(demo.File)
	saved, err := folder.ReadFile(demo.File)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return path, folder.WriteFile(demo.File, demo.Data)
	case err == nil && !bytes.Equal(saved, demo.Data):
		return "", problem.New(problem.Usage, "%s is not the demo's own file, and is left as it is", path).
			Try("fit it with judgefit fit %s, or give the demo another --dir", phrase.Shell(path))
	default:
		return path, err
	}
}
