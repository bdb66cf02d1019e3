package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/intake"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/settings"
)

func inspectCommand(in *invocation) *cobra.Command {
	given := settings.Defaults()
	cmd := &cobra.Command{
		Use:   "inspect SOURCE",
		Short: "Show what a source's labels offer",
		Long: "Shows the labels of a file or a Datadog annotation queue: their balance, the rows left out, how well the reviewers agree, " +
			"and the fit that is proposed. With --backend and no source, it lists the queues. It calls no model and writes nothing.",
		Example: `judgefit inspect labels.csv
judgefit inspect --backend api
judgefit inspect "Support review" --backend api`,
		Run: in.action(func(ctx context.Context, args []string) (output, error) {
			if len(args) == 0 && given.Backend != "" {
				queues, err := in.app.Queues(ctx, given.Backend)
				if err != nil {
					return output{}, err
				}
				return output{result: map[string]any{"queues": queues}, text: func(p *printer) { printQueues(p, queues, given.Backend) }}, nil
			}
			given.Sources = args
			found, err := in.app.Inspect(ctx, given)
			return whole(found, err, printInspection)
		}),
	}
	settings.BindLabels(cmd.Flags(), &given)
	settings.BindSome(cmd.Flags(), &given, "framing", "output-path")
	settings.BindColumns(cmd.Flags(), &given.Options)
	settings.BindQueue(cmd.Flags(), &given.Datadog)
	return cmd
}

func printQueues(p *printer, queues []datadog.QueueSummary, backend string) {
	if len(queues) == 0 {
		p.text(plain, "These credentials see no annotation queue. Check the organisation and DD_SITE.")
		return
	}
	for _, q := range queues {
		p.text(strong, oneLine(q.Name))
		p.fields(faint, field{"Id", q.ID}, field{"Labels", strings.Join(q.Labels, ", ")}, field{"About", q.Description})
	}
	p.blank()
	p.suggest("To see what one offers:", phrase.Shell("judgefit", "inspect", queues[0].Name, "--backend", backend))
}

func printInspection(p *printer, found *intake.Inspection) {
	p.text(strong, fmt.Sprintf("%s: %s (%s)", oneLine(found.Source), phrase.Count(found.Rows, "row"), found.Format))
	p.fields(faint, field{"Not human labels", phrase.Tally(found.Skipped)}, field{"Content found", phrase.Tally(found.ContentRoutes)})
	if len(found.Columns) > 0 {
		p.heading("Columns")
		columns := make([]field, len(found.Columns))
		for i, c := range found.Columns {
			columns[i] = field{c.Name, strings.TrimSuffix(string(c.Role)+": "+c.Why, ": ")}
		}
		p.fields(faint, columns...)
	}
	for _, balance := range found.Labels {
		printBalance(p, balance)
	}
	p.blank()
	p.warnings(found.Warnings)
	if found.Blocker != "" {
		p.item(bad, "No fit can be made. ", "")
		p.text(plain, found.Blocker)
		return
	}
	p.suggest("The proposed fit:", found.Command)
	for _, q := range found.Questions {
		p.item(faint, "  · ", strings.Join(q.Args(), " ")+": "+q.Why)
	}
}

func printBalance(p *printer, b corpus.Balance) {
	p.heading(fmt.Sprintf("Label %s (%s)", oneLine(b.Name), b.Type))
	var agreement, reasons string
	if b.Alpha != nil {
		agreement = fmt.Sprintf("%s (Krippendorff's alpha: 1 is full agreement, 0 is chance)", phrase.Score(b.Alpha))
	}
	if b.Gate == "" {
		reasons = fmt.Sprintf("on %d of %s", b.Reasons, phrase.Count(b.Usable, "row"))
	}
	p.fields(faint, field{"Balance", b.String()}, field{"Assessments", phrase.Tally(b.Assessments)},
		field{"Agreement", agreement}, field{"Second look", strings.Join(b.History(), " ")}, field{"Reasons", reasons}, field{"Cannot be fitted", b.Gate})
	for _, warning := range b.Warnings {
		p.item(caution, "  warning: ", warning)
	}
}
