package report

import "github.com/judgefit/judgefit/internal/run"

// The word counter appears in a report as a baseline for a model, and as the built-in judge.
// All that is special about it in either part is here.

// wordCounter is the baseline. The verdict names it only where it is a warning.
func (l fitted) wordCounter() baseline {
	b := newBaseline("a word counter with no language model", "Word counter", l.AgainstWordCount)
	if b.paired == nil && l.WordCount != nil {
		b.score = l.WordCount.Deployable
	}
	b.silent = !l.wordsScoreNoLower()
	return b
}

func (l fitted) wordsScoreNoLower() bool {
	switch {
	case l.AgainstWordCount != nil:
		return l.AgainstWordCount.Gain() <= 0
	case l.WordCount == nil || l.WordCount.Deployable == nil || l.Score.Deployable == nil:
		return false
	}
	return l.Scorer.Gain(*l.WordCount.Deployable, *l.Score.Deployable) <= 0
}

// judgeWords is what a report says of its kind of judge. An empty text is left out.
type judgeWords struct {
	name string
	// caveat is for the verdict, and prompt stands above the prompt.
	caveat, prompt string
	// unpublished says why there is no evaluator, and nextModel what to do to get one.
	unpublished, nextModel string
	// reads is set for a language model: it has a writer, a temperature, and a use for reviewers' reasons.
	reads bool
}

func wordsFor(c *run.Config) judgeWords {
	if !c.Builtin() {
		return judgeWords{name: c.Final.Model, reads: true}
	}
	return judgeWords{
		name:        "the built-in word counter (not a language model)",
		caveat:      "This is the built-in judge, which counts words and is not a language model.",
		prompt:      "No model is sent this prompt. The built-in judge adds up the weights of the words in its rules.",
		unpublished: "the built-in judge is not a language model, and is never published.",
		nextModel:   "For a judge that can read, fit again with --model.",
	}
}
