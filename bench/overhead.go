package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/judgefit/judgefit/bench/sim"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

// rowBytes is about the text of a support chat's question and answer.
const rowBytes = 600

// overhead measures what the built command costs beside the model.
func overhead(ctx context.Context, b *bench, _ []string) error {
	table("Figure", "Measured")
	start, err := b.median(ctx, "start", 21, func(int) []string { return []string{"--version"} })
	if err != nil {
		return err
	}
	row("Start-up (`--version`)", fmt.Sprintf("%.0f ms", 1000*start.Seconds))

	dir, path, err := b.scratch("rows.csv", sim.New(sim.SmallEffects, 201).CSV(100_000, rowBytes/2))
	if err != nil {
		return err
	}
	demo, err := b.median(ctx, "demo", 5, func(n int) []string {
		return []string{"demo", "--model", "builtin", "--dir", filepath.Join(dir, fmt.Sprint("demo", n))}
	})
	if err != nil {
		return err
	}
	row("`demo` with the built-in judge", fmt.Sprintf("%.2f s", demo.Seconds))
	inspect, err := b.median(ctx, "inspect", 5, func(int) []string { return []string{"inspect", path} })
	if err != nil {
		return err
	}
	row("`inspect` of 100,000 rows", fmt.Sprintf("%.2f s, %.0f MB", inspect.Seconds, inspect.PeakMB))

	fit, err := once(b, "fit", func() (timed, error) { return b.fitOverHTTP(ctx, 202, 10_000, rowBytes, modeltest.Options{}) })
	if err != nil {
		return err
	}
	row("`fit` of 10,000 labelled rows", fmt.Sprintf("%.0f MB at its peak; %d calls in %.0f s", fit.PeakMB, fit.Calls, fit.Seconds))
	row("CPU for each call of that fit, all work included", fmt.Sprintf("%.2f ms", 1000*fit.CPUSeconds/float64(fit.Calls)))
	return nil
}

// median runs a command several times, and returns the run of middling wall time.
func (b *bench) median(ctx context.Context, key string, times int, args func(n int) []string) (usage, error) {
	return once(b, key, func() (usage, error) {
		runs := make([]usage, times)
		for n := range runs {
			var err error
			if runs[n], err = b.judgefit(ctx, nil, args(n)...); err != nil {
				return usage{}, err
			}
		}
		slices.SortFunc(runs, func(a, b usage) int { return int(1e6 * (a.Seconds - b.Seconds)) })
		return runs[times/2], nil
	})
}
