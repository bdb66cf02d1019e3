package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/judgefit/judgefit/bench/sim"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

// timed is one fit by the built command.
type timed struct {
	usage
	Calls int
}

// fitOverHTTP fits a seed's rows through a simulated provider on loopback.
func (b *bench) fitOverHTTP(ctx context.Context, seed uint64, rows, padding int, server modeltest.Options, flags ...string) (timed, error) {
	world := sim.New(sim.SmallEffects, seed)
	dir, path, err := b.scratch("rows.csv", world.CSV(rows, padding))
	if err != nil {
		return timed{}, err
	}
	server.Answer, server.Forget = world.Answer, true
	provider := modeltest.Start(server)
	defer provider.Close()
	var result fitting.Result
	took, err := b.judgefit(ctx, &result, append([]string{
		"fit", path, "--dir", filepath.Join(dir, "run"), "--framing", "grader", "--metric", "balanced_accuracy", "--yes",
		"--model", "openai/simulated", "--base-url", provider.URL + "/v1",
	}, flags...)...)
	return timed{took, result.Calls.Judge + result.Calls.Writer}, err
}

// speed compares wall time with the plain loop's on 8 workers, on seeds that nothing was tuned on.
func speed(ctx context.Context, b *bench, _ []string) error {
	provider := modeltest.Options{Slots: 64, Latency: 100 * time.Millisecond}
	table("Seed", "Plain loop, 8 workers", "Default", "Times as fast")
	var plainTotal, ourTotal float64
	for seed := uint64(101); seed <= 105; seed++ {
		plain, err := once(b, fmt.Sprint("plain", seed), func() (timed, error) {
			return b.fitOverHTTP(ctx, seed, 300, 0, provider, "--exhaustive", "--concurrency", "8")
		})
		if err != nil {
			return err
		}
		ours, err := once(b, fmt.Sprint("default", seed), func() (timed, error) { return b.fitOverHTTP(ctx, seed, 300, 0, provider) })
		if err != nil {
			return err
		}
		plainTotal, ourTotal = plainTotal+plain.Seconds, ourTotal+ours.Seconds
		row(fmt.Sprint(seed), fmt.Sprintf("%.1f s, %d calls", plain.Seconds, plain.Calls), fmt.Sprintf("%.1f s, %d calls", ours.Seconds, ours.Calls), fmt.Sprintf("%.1f", plain.Seconds/ours.Seconds))
	}
	row("All", fmt.Sprintf("%.1f s", plainTotal), fmt.Sprintf("%.1f s", ourTotal), fmt.Sprintf("%.1f", plainTotal/ourTotal))
	return nil
}
