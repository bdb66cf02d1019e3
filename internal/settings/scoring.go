package settings

import (
	"fmt"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/stats"
)

// CorpusOptions says how to settle the truth of these labels.
func (s Settings) CorpusOptions(labels []label.Schema) corpus.Options {
	return corpus.Options{Labels: label.Names(labels), Framing: s.Framing, Tolerance: s.Tolerance, Disputed: s.Disputed, EmptyIsNone: s.EmptyIsNone, OutputPaths: s.OutputPaths}
}

// Scorer builds the named metric. With shared set, the other flags serve several
// labels, and each takes those that apply to it.
func (s Settings) Scorer(name string, schema label.Schema, truth []label.Value, shared bool) (stats.Scorer, error) {
	metric, err := stats.ParseMetric(name)
	if err != nil {
		return stats.Scorer{}, err
	}
	choice := stats.Choice{Metric: metric, Beta: s.Beta, Match: stats.Match(s.Match), PrecisionFloor: s.PrecisionFloor, CostlyClass: s.CostlyClass}
	if s.GroupsFile != "" {
		data, err := ReadFile("--groups", s.GroupsFile)
		if err != nil {
			return stats.Scorer{}, err
		}
		choice.Groups, err = stats.ParseGroups(data)
		if err != nil {
			return stats.Scorer{}, fmt.Errorf("%s: %w", s.GroupsFile, err)
		}
	}
	if shared {
		if metric != stats.FBetaMinority {
			choice.Beta = 0
		}
		if metric != stats.MeanCredit {
			choice.Match, choice.Groups = "", nil
		}
		_, notAClass := schema.Parse(s.CostlyClass)
		if schema.Type == label.Numeric || s.CostlyClass != "" && notAClass != nil {
			choice.CostlyClass, choice.PrecisionFloor = "", 0
		}
		if metric != stats.FBetaMinority && choice.PrecisionFloor == 0 {
			choice.CostlyClass = ""
		}
	}
	return stats.NewScorer(schema, truth, choice)
}
