package intake

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

// labelsQuestion offers the labels that can be fitted. It proposes the one that looks most
// like a verdict and, among equals, has most usable rows.
func labelsQuestion(balances []corpus.Balance, ranks map[string]int) ask.Question {
	q := ask.Question{Flag: "label", Title: "Which labels should the judge learn?", Many: true}
	for _, b := range balances {
		q.Choices = append(q.Choices, ask.Choice{Value: b.Name, About: b.String()})
	}
	best := slices.MaxFunc(balances, func(a, b corpus.Balance) int { return cmp.Or(ranks[a.Name]-ranks[b.Name], a.Usable-b.Usable) })
	q.Proposal, q.Why = []string{best.Name}, "It has the most usable rows."
	if slices.ContainsFunc(balances, func(b corpus.Balance) bool { return ranks[b.Name] < ranks[best.Name] }) {
		q.Why = "It looks most like a reviewer's verdict."
	}
	q.Why += " The labels that can be fitted are " + strings.Join(q.Values(), ", ") + "."
	return q
}

const joint, perLabel = "joint", "per-label"

func jointQuestion() ask.Question {
	return ask.Question{
		Title: "One judge for all of these labels, or one each?", Proposal: []string{joint},
		Why: "A joint judge reads each row once, so it costs one call where separate judges cost one each.",
		Choices: []ask.Choice{
			{Value: joint, About: "one call and one evaluator for all the labels"},
			{Value: perLabel, About: "a separate fit and evaluator for each label"},
		},
	}
}

func framingQuestion(proposal label.Framing, why string) ask.Question {
	return ask.Question{
		Flag: "framing", Title: "What should the judge do?", Proposal: []string{string(proposal)}, Why: phrase.Sentence(why),
		Choices: []ask.Choice{
			{Value: string(label.Grader), About: "read the input and the app's output, and give the reviewer's verdict"},
			{Value: string(label.Replicator), About: "read the input only, and predict the label"},
			{Value: string(label.Corrector), About: "read the input and the app's own label, and give the right one"},
			{Value: string(label.Pairwise), About: "read the input and two outputs, and say which is better"},
		},
	}
}

func meaningQuestion(schema label.Schema, all []label.Schema) ask.Question {
	q := ask.Question{
		Flag: "question", Prefix: settings.Prefix(schema.Name, all), Optional: true, Title: fmt.Sprintf("What does %q mean, in your words?", schema.Name),
		Why: "The question that a reviewer answers. Leave it empty to have it worked out from the rows.",
	}
	if schema.Description != "" {
		q.Proposal, q.Why = []string{schema.Description}, "This is the label's own description."
	}
	return q
}

func notesQuestion() ask.Question {
	return ask.Question{
		Flag: "note", Optional: true, Many: true, Title: "What do reviewers know about the product that the rows do not show?",
		Why: "Policies, limits, what a tool can do: one fact a line, or nothing. The judge gets them word for word.",
	}
}

// aboutMetric tells someone who is not a statistician what each metric rewards.
var aboutMetric = map[stats.Metric]string{
	stats.Accuracy:         "the share of rows that are right",
	stats.BalancedAccuracy: "the share right in each class, averaged, so a rare class counts in full",
	stats.F1Minority:       "finding the rarer class without false alarms",
	stats.FBetaMinority:    "finding the costly class, where a miss is worse than a false alarm",
	stats.MacroF1:          "finding each class without false alarms, every class alike",
	stats.WeightedF1:       "as macro_f1, but common classes count for more",
	stats.CohensKappa:      "agreement with the reviewers beyond chance",
	stats.MeanCredit:       "part credit for answers that are partly right",
	stats.MAE:              "the average distance from the reviewers' score; lower is better",
	stats.Spearman:         "ranking rows in the reviewers' order; higher is better",
}

// describeScorer names a metric and what it rewards.
func describeScorer(s stats.Scorer) string {
	text := s.Metric.Title() + " (" + aboutMetric[s.Metric] + ")"
	if s.Metric.TradesErrors() {
		text += ", that class being " + cmp.Or(s.CostlyClass, s.Minority).String()
	}
	return text
}

func metricQuestion(schema label.Schema, all []label.Schema, offered []stats.Metric, proposal stats.Metric, why string) ask.Question {
	q := ask.Question{
		Flag: "metric", Prefix: settings.Prefix(schema.Name, all), Title: fmt.Sprintf("How should the judge be scored on %q?", schema.Name),
		Proposal: []string{string(proposal)}, Why: phrase.Sentence(why),
	}
	for _, metric := range offered {
		q.Choices = append(q.Choices, ask.Choice{Value: string(metric), About: aboutMetric[metric]})
	}
	return q
}

func matchQuestion() ask.Question {
	return ask.Question{
		Flag: "match", Optional: true, Title: "What should a partly right answer earn?", Proposal: []string{string(stats.MatchJaccard)},
		Why:     "To credit near misses by your own taxonomy, give it with --groups.",
		Choices: []ask.Choice{{Value: string(stats.MatchJaccard), About: "the share of options in common"}, {Value: string(stats.MatchExact), About: "nothing"}},
	}
}

// costQuestion has a first choice for equal costs, then one for each class.
func costQuestion(classes []label.Value) ask.Question {
	const same = "they cost the same"
	q := ask.Question{
		Optional: true, Title: "Do the two kinds of error cost the same?", Proposal: []string{same},
		Why: "If one is worse, the judge is fitted to avoid it, and makes more of the other.", Choices: []ask.Choice{{Value: same}},
	}
	for _, class := range classes {
		q.Choices = append(q.Choices, ask.Choice{Value: fmt.Sprintf("missing a row that is %s is worse", class)})
	}
	return q
}
