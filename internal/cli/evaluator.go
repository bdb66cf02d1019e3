package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/settings"
)

// printEvaluators closes a run that was bound for Datadog: with each evaluator's three
// lines, which scripts read, or with why there is none. err is how the command ended.
func printEvaluators(p *printer, runs []*fitting.Result, err error) {
	var reasons []string
	var created []*fitting.Result
	for _, r := range runs {
		if r.Evaluator != nil {
			created = append(created, r)
		} else {
			reasons = append(reasons, r.Reason)
		}
	}
	if kind, _ := problem.Of(err); created == nil && (kind == problem.Usage || errors.Is(err, context.Canceled)) {
		return // the run is not over, and the hint that says how to go on stays last
	}
	for _, r := range created {
		p.blank()
		for _, note := range r.Evaluator.Notes {
			p.item(caution, "note: ", note)
		}
		advice, queue := "Once it has run on live traffic, compare it with your reviewers:", r.Config.Settings.Sources
		if r.Config.Source.QueueID == "" {
			advice, queue = "Once it has run on live traffic, label some of that in an annotation queue, and compare:", []string{"QUEUE"}
		}
		p.suggest(advice, settings.Command(filepath.Clean(r.Dir), slices.Concat([]string{"check"}, queue, []string{"--deployed"})...))
	}
	for _, reason := range reasons {
		p.blank()
		p.line(strong, "No evaluator was created, because "+strings.TrimSuffix(strings.ReplaceAll(reason, "\n", " "), ".")+".")
	}
	for _, r := range created {
		p.blank()
		p.line(strong, "Evaluator: "+r.Evaluator.Name)
		p.line(plain, "Link:      "+r.Evaluator.URL)
		status := "disabled — it scores nothing until you enable it"
		if r.Evaluator.Enabled {
			status = "enabled — it was switched on in Datadog, and is scoring traffic"
		}
		p.line(plain, "Status:    "+status)
	}
}
