package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

// flagValues is what the shell offers for a flag, in whichever command has it.
var flagValues = map[string][]string{
	"framing":      texts(label.Grader, label.Replicator, label.Corrector, label.Pairwise),
	"type":         texts(label.Boolean, label.Categorical, label.MultiSelect, label.Numeric),
	"disputed":     texts(corpus.LeaveOut, corpus.Majority),
	"metric":       texts(stats.Metrics...),
	"match":        texts(stats.MatchExact, stats.MatchJaccard, stats.MatchGroups),
	"backend":      {datadog.API, datadog.Pup, datadog.MCP},
	"scope":        {"span", "trace", "session"},
	"split":        {run.TrainSide, run.HoldoutSide, "all"},
	"runs":         {"1", "3", "5", "7"},
	"model":        modelPrefixes,
	"writer-model": modelPrefixes,
}

var modelPrefixes = append(catalog.Prefixes(), settings.BuiltinModel)

func texts[T ~string](values ...T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}

func offerValues(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		values, known := flagValues[f.Name]
		if !known {
			return
		}
		directive := cobra.ShellCompDirectiveNoFileComp
		if strings.HasSuffix(values[0], "/") {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		// It fails only where the command has offered its own.
		_ = cmd.RegisterFlagCompletionFunc(f.Name, cobra.FixedCompletions(values, directive))
	})
}
