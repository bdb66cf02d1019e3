package fit

import (
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/writer"
)

// Calls counts calls to each role.
type Calls struct{ Judge, Writer int }

// Forecast is the calls of a fit and its final measurement, not counting second tries at
// unusable replies. It follows from the plan and the numbers of rows alone.
type Forecast struct {
	// Expected has no edit in it, unless the loop is exhaustive. Highest has every edit that the plan allows.
	Expected, Highest Calls
	// Least is what a measured judge needs, and Final the part of it that comes after the fit.
	Least, Final int
}

// Forecast counts the calls for these train rows and that many held out.
func (p Plan) Forecast(train corpus.Train, holdout int) Forecast {
	rows, labels := len(train), len(p.Targets)
	once, passes, finalPasses := measure.Calls(p.Framing, 1), measure.Calls(p.Framing, max(p.Runs, 1)), measure.Calls(p.Framing, p.Passes)
	start := Calls{Judge: rows*passes + min(rows, plainSample)*once}
	if !p.keepsEarlier() && p.Rubric == "" {
		start.Writer = (Folds + 1) * labels
	}
	if p.SearchesEvidence(train) {
		start.Writer += Folds * labels
	}
	// Each iteration of the climb needs errors that no writer has read.
	iterations := min(p.MaxIterations, 2*labels*(rows/2/writer.MostFailing+1))
	edits := Calls{Judge: iterations * (min(rows, mostClimbed) + 1) / 2 * passes, Writer: 2 * iterations}
	if p.Exhaustive {
		start.Judge += rows * finalPasses
		edits = Calls{Judge: p.MaxIterations * p.Candidates * rows * finalPasses, Writer: p.MaxIterations * (1 + p.Candidates)}
	}
	f := Forecast{Final: holdout * finalPasses}
	f.Least = start.Judge + start.Writer + f.Final
	f.Expected = Calls{start.Judge + f.Final + measure.FlipProbe, start.Writer + labels}

	// After an edit, the draft and the plain question answer the holdout too. With no holdout, the whole fit is cross-validated.
	withEdits := Calls{f.Expected.Judge + edits.Judge + 2*holdout*once, f.Expected.Writer + edits.Writer}
	if holdout == 0 && p.MaxIterations > 0 {
		withEdits = Calls{withEdits.Judge * Folds, withEdits.Writer * (Folds + 1)}
	}
	if p.Exhaustive {
		f.Expected = withEdits
	}
	f.Highest = Calls{withEdits.Judge + min(rows, mostPlain)*once + measure.FlipSample, withEdits.Writer + start.Writer}
	return f
}
