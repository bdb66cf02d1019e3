package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/bench/coverage"
	"github.com/judgefit/judgefit/internal/stats"
)

// intervals measures the coverage of a paired difference's interval and of the pooled score's.
func intervals(_ context.Context, b *bench, _ []string) error {
	every := coverage.Plan{Sizes: []int{13, 24, 40, 100, 300}, Trials: 1000}
	paired, err := once(b, "paired", func() ([]coverage.Cell, error) { return coverage.Paired(every), nil })
	if err != nil {
		return err
	}
	pooled, err := once(b, "pooled", func() ([]coverage.Cell, error) {
		some := coverage.Plan{Sizes: every.Sizes, Trials: 300, Metrics: []stats.Metric{stats.Accuracy, stats.BalancedAccuracy, stats.MacroF1}}
		learned, err := coverage.Learned(some)
		return append(coverage.Pooled(every), learned...), err
	})
	if err != nil {
		return err
	}
	covered := func(c coverage.Cell) float64 { return c.Coverage }

	table("Rows", "Coverage: mean (lowest)", "Finds a gain of 15 points", "Finds a difference between equals")
	for _, rows := range every.Sizes {
		decided := func(c coverage.Cell) float64 { return c.Decided }
		row(fmt.Sprint(rows), meanAndLowest(pick(paired, "", rows), covered),
			percent(mean(pick(paired, "15 points better, alone", rows), decided)), percent(mean(pick(paired, "equal", rows), decided)))
	}
	fmt.Println()
	table("Fits", "Labels", "Coverage: mean (lowest)", "Without the allowances", "Wholly too high", "Width against the holdout's")
	for _, fits := range []string{"realistic", "word counter", "harsh"} {
		for _, rows := range every.Sizes {
			cells, ratio := pick(pooled, fits, rows), ""
			if cells[0].HoldoutWidth > 0 {
				ratio = fmt.Sprintf("%.2f", mean(cells, func(c coverage.Cell) float64 { return c.Width / c.HoldoutWidth }))
			}
			row(fits, fmt.Sprint(rows), meanAndLowest(cells, covered), meanAndLowest(cells, func(c coverage.Cell) float64 { return c.PlainCoverage }),
				percent(mean(cells, func(c coverage.Cell) float64 { return c.Flatters })), ratio)
		}
	}
	return nil
}

// pick returns the cells of one size whose scenario starts as given.
func pick(cells []coverage.Cell, scenario string, rows int) []coverage.Cell {
	return slices.DeleteFunc(slices.Clone(cells), func(c coverage.Cell) bool { return c.Rows != rows || !strings.HasPrefix(c.Scenario, scenario) })
}

func mean(cells []coverage.Cell, figure func(coverage.Cell) float64) (m float64) {
	for _, c := range cells {
		m += figure(c) / float64(len(cells))
	}
	return m
}

func meanAndLowest(cells []coverage.Cell, figure func(coverage.Cell) float64) string {
	lowest := slices.MinFunc(cells, func(a, b coverage.Cell) int { return cmp.Compare(figure(a), figure(b)) })
	return fmt.Sprintf("%s (%s)", percent(mean(cells, figure)), percent(figure(lowest)))
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
