package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/judgefit/judgefit/bench/sim"
	"github.com/judgefit/judgefit/internal/app"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

// calls compares the judge calls and the true quality of the default loop and the plain one.
// An argument gives another number of seeds than 120.
func calls(ctx context.Context, b *bench, args []string) (err error) {
	seeds := 120
	if len(args) > 0 {
		if seeds, err = strconv.Atoi(args[0]); err != nil {
			return err
		}
	}
	loops := []struct {
		name string
		set  func(*settings.Settings)
	}{
		{"--exhaustive", func(s *settings.Settings) { s.Exhaustive = true }},
		{"default", func(*settings.Settings) {}},
		{"--candidates 2", func(s *settings.Settings) { s.Candidates = 2 }},
	}
	table("Labels", "Loop", "Judge calls", "Share of the plain loop's", "Writer calls", "True quality", "Against the plain loop, points")
	for _, rows := range []int{100, 300, 1000} {
		var plainCalls float64
		var plain []float64
		for _, loop := range loops {
			var judged, written, quality, gaps []float64
			for seed := range uint64(seeds) {
				r, err := once(b, fmt.Sprint(rows, loop.name, seed), func() (simulated, error) { return b.simulate(ctx, seed, rows, loop.set) })
				if err != nil {
					return err
				}
				judged, written, quality = append(judged, float64(r.Judge)), append(written, float64(r.Writer)), append(quality, r.Quality)
			}
			if plain == nil {
				plainCalls, plain = stat.Mean(judged, nil), quality
			}
			for seed := range quality {
				gaps = append(gaps, 100*(quality[seed]-plain[seed]))
			}
			gap, spread := stat.MeanStdDev(gaps, nil)
			row(fmt.Sprint(rows), loop.name, fmt.Sprintf("%.0f", stat.Mean(judged, nil)), fmt.Sprintf("%.2f", stat.Mean(judged, nil)/plainCalls),
				fmt.Sprintf("%.0f", stat.Mean(written, nil)), fmt.Sprintf("%.3f", stat.Mean(quality, nil)), fmt.Sprintf("%+.2f ± %.2f", gap, spread/math.Sqrt(float64(seeds))))
		}
	}
	return nil
}

type simulated struct {
	Judge, Writer int
	Quality       float64
}

// quick is a simulated provider with 64 slots. Its replies take 1 to 3 ms, so they come out
// of order as real ones do, and calls made ahead of an early stop are paid for.
type quick struct{ *sim.World }

func (p quick) Complete(_ context.Context, req model.Request) (model.Reply, error) {
	time.Sleep(time.Millisecond + rand.N(2*time.Millisecond))
	return p.Answer(req), nil
}

func (quick) Traits() model.Traits { return model.Traits{Slots: 64, Hosted: true} }

func (b *bench) simulate(ctx context.Context, seed uint64, rows int, set func(*settings.Settings)) (simulated, error) {
	world := sim.New(seed)
	dir, path, err := b.scratch("rows.csv", world.CSV(rows, 0))
	if err != nil {
		return simulated{}, err
	}
	req := fitting.Request{Settings: settings.Defaults(), Dir: filepath.Join(dir, "run"), Yes: true}
	req.Sources, req.Framing, req.Metrics, req.Model = []string{path}, label.Grader, settings.Typed(string(stats.BalancedAccuracy)), "sim/judge"
	set(&req.Settings)
	open := func(context.Context, model.Config) (model.Provider, error) { return quick{world}, nil }
	result, err := (&app.App{Providers: model.Providers{"sim": open}, Getenv: func(string) string { return "" }}).Fit(ctx, req)
	if result.Config == nil { // a gate's no is a result too
		return simulated{}, err
	}
	prompt, err := judge.Compile(*result.Config.Judge)
	if err != nil {
		return simulated{}, err
	}
	return simulated{result.Calls.Judge, result.Calls.Writer, world.Quality(prompt.System)}, nil
}
