package judge

import (
	"context"
	"errors"

	"github.com/judgefit/judgefit/internal/evidence"
)

// probeRow gives a model nothing else to refuse.
const probeRow = evidence.Preamble + "\n\nQuestion: What is the capital of France?\nAnswer: Paris."

// RefusesReasoning finds out, with one call, whether a model refuses the prompt for its reply
// field named "reasoning". A route that does not say why it refused takes a second, with the other name.
func RefusesReasoning(ctx context.Context, j Judge, prompt *Prompt) (bool, error) {
	pass, err := j.Judge(ctx, prompt, probeRow, 0)
	if errors.Is(err, ErrFieldRefused) {
		return true, nil
	}
	if err != nil || pass.Failure != Refused {
		return false, err
	}
	renamed := prompt.Definition
	renamed.Form.EvidenceField = true
	if prompt, err = Compile(renamed); err != nil {
		return false, err
	}
	pass, err = j.Judge(ctx, prompt, probeRow, 0)
	return err == nil && pass.Failure != Refused, err
}
