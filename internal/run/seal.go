package run

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/problem"
)

// seal is a hash of all that a score is about: what the judge is sent, on which rows, and by which model.
func seal(prompt *judge.Prompt, final *Final) string {
	sum := sha256.Sum256([]byte(strings.Join([]string{prompt.Hash(), prompt.Evidence.Scope, prompt.Evidence.Filter(), final.Model, final.URL}, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// CheckSeal refuses a judge that someone has changed in config.json since it was measured.
func (r *Finished) CheckSeal() error {
	c := r.Config
	if c.Final.Seal == seal(r.Prompt, c.Final) || c.unsealed && r.wasSaved() {
		return nil
	}
	return problem.New(problem.Failed, "the judge in %s is not the one that was measured, so it has no score", r.Folder.Path(ConfigFile)).
		Try("judgefit edit measures a change to its rubric. Otherwise restore the file, from git if it was committed; judgefit fit --model measures another model")
}

// wasSaved stands in for the seal that format 1 lacks: the rubric is that of a version which the run recorded.
func (r *Finished) wasSaved() bool {
	for _, it := range r.Config.Iterations {
		if it.Version == r.Config.BestVersion && it.Hash == r.Prompt.Hash() {
			return true
		}
	}
	// Publishing may have changed the template, or the form of the reply.
	return slices.ContainsFunc(r.MeasuredPrompts(), func(text string) bool { return strings.Contains(text, r.Prompt.System) })
}

// MeasuredPrompts returns the prompt files of which one holds the judge that was measured.
func (r *Finished) MeasuredPrompts() (texts []string) {
	for _, version := range []string{r.Config.BestVersion, FinalName} {
		if text, err := r.Folder.ReadFile(promptFile(version)); err == nil {
			texts = append(texts, string(text))
		}
	}
	return texts
}
