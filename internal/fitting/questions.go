package fitting

import (
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
)

func payQuestion() ask.Question {
	return ask.Question{Title: "Start, and pay for the model's calls?", Proposal: []string{"yes"}, Why: "--max-calls and --max-cost set hard limits."}
}

// withOrganisationModels adds the models that Datadog can call to the hint for having none.
func withOrganisationModels(noModel error, names []string) error {
	if len(names) == 0 {
		return noModel
	}
	_, hint := problem.Of(noModel)
	return problem.New(problem.Usage, "%w", noModel).Try("with no other key, --model can be one of your organisation's: %s. Or %s", strings.Join(names, ", "), hint)
}

const (
	outOfReach = "the reviewers' reasons rest on something that no span of the traces holds"

	acceptWeak = "go on with weaker evidence"
	narrow     = "narrow it by a filter"
)

func weakEvidenceQuestion(rationale string) ask.Question {
	return ask.Question{
		Optional: true, Title: phrase.Sentence(outOfReach) + " What now?", Why: rationale, Proposal: []string{acceptWeak},
		Choices: []ask.Choice{
			{Value: acceptWeak, About: "the score will show what it costs"},
			{Value: narrow, About: "judge only the spans where the evidence is"},
			{Value: "stop", About: "to add notes, or instrument the app first"},
		},
	}
}

func filterQuestion() ask.Question {
	return ask.Question{Flag: "filter", Optional: true, Title: "Which Datadog search filter?", Why: "For example @name:answer or env:prod."}
}
