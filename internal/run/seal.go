package run

import (
	"crypto/sha256"
	"encoding/hex"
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

// MeasuredPrompts returns the prompt files of which one holds the judge that was measured.
func (r *Finished) MeasuredPrompts() (texts []string) {
	for _, version := range []string{r.Config.BestVersion, FinalName} {
		if text, err := r.Folder.ReadFile(promptFile(version)); err == nil {
			texts = append(texts, string(text))
		}
	}
	return texts
}
