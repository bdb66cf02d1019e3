package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/judgefit/judgefit/bench/sim"
	"github.com/judgefit/judgefit/internal/apply"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

// applyBacklog measures the memory that a large backlog takes, and how full a provider is kept.
// An argument gives another number of rows than a million.
func applyBacklog(ctx context.Context, b *bench, args []string) error {
	rows, err := strconv.Atoi(append(args, "1000000")[0])
	if err != nil {
		return err
	}
	table("Figure", "Measured")
	const slots, latency, pacedRows = 64, 100 * time.Millisecond, 30_000
	paced, err := once(b, "capacity", func() (timed, error) {
		return b.applyOverHTTP(ctx, pacedRows, modeltest.Options{Slots: slots, Latency: latency})
	})
	if err != nil {
		return err
	}
	row("Share of a 64-slot provider's capacity at 100 ms replies, from start to exit",
		fmt.Sprintf("%.1f%%: %d calls in %.1f s", 100*float64(paced.Calls)*latency.Seconds()/slots/paced.Seconds, paced.Calls, paced.Seconds))
	large, err := once(b, fmt.Sprint("rows", rows), func() (timed, error) { return b.applyOverHTTP(ctx, rows, modeltest.Options{}) })
	if err != nil {
		return err
	}
	row(fmt.Sprintf("`apply` of %d short rows", rows),
		fmt.Sprintf("%.0f MB at its peak; %.0f s, and %.2f ms of CPU a row", large.PeakMB, large.Seconds, 1000*large.CPUSeconds/float64(rows)))
	return nil
}

// applyOverHTTP fits a small judge, and applies it to that many rows through a simulated provider on loopback.
func (b *bench) applyOverHTTP(ctx context.Context, rows int, server modeltest.Options) (timed, error) {
	world := sim.New(sim.SmallEffects, 301)
	dir, labels, err := b.scratch("labels.csv", world.CSV(100, 0))
	if err != nil {
		return timed{}, err
	}
	backlog, folder := filepath.Join(dir, "backlog.csv"), filepath.Join(dir, "run")
	if err := writeBacklog(backlog, rows); err != nil {
		return timed{}, err
	}
	server.Answer, server.Forget = world.Answer, true
	provider := modeltest.Start(server)
	defer provider.Close()
	if _, err := b.judgefit(ctx, &fitting.Result{}, "fit", labels, "--dir", folder, "--framing", "grader", "--metric", "balanced_accuracy", "--yes",
		"--max-iterations", "1", "--runs", "1", "--model", "openai/simulated", "--base-url", provider.URL+"/v1"); err != nil {
		return timed{}, err
	}
	var result apply.Result
	took, err := b.judgefit(ctx, &result, "apply", backlog, "-o", filepath.Join(dir, "judged.csv"), "--dir", folder, "--yes")
	if err == nil && result.Answered != rows {
		err = fmt.Errorf("%d of %d rows were answered", result.Answered, rows)
	}
	return timed{took, result.Calls.Judge}, cmp.Or(err, os.RemoveAll(dir))
}

func writeBacklog(path string, rows int) error {
	return writeLines(path, "id,input,output", rows, func(n int) string {
		return fmt.Sprintf("b%07d,case%d on topic%d: where is my order,it left the warehouse today", n, 1000+n, n%8)
	})
}
