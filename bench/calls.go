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

// loop is a way to fit.
type loop struct {
	name       string
	exhaustive bool
}

var (
	plainLoop   = loop{"`--exhaustive`", true}
	defaultLoop = loop{"default", false}
)

// firstSeed is past the seeds that the climb was tuned on, and that the tests use.
const firstSeed = 2000

// calls compares the calls, the true quality and the quoted score of the default loop and the plain one.
// An argument gives another number of seeds than 100.
func calls(ctx context.Context, b *bench, args []string) error {
	seeds, err := strconv.ParseUint(append(args, "100")[0], 10, 64)
	if err != nil {
		return err
	}
	table("Scenario", "Labels", "Loop", "Calls", "The draft stands", "True quality", "Gain, points", "Quoted less true, points", "The interval holds it")
	for _, scenario := range []sim.Scenario{sim.Memorises, sim.Generalises, sim.SmallEffects} {
		for _, rows := range []int{100, 300} {
			for _, loop := range []loop{plainLoop, defaultLoop} {
				fits := make([]simulated, seeds)
				for seed := range seeds {
					fits[seed], err = once(b, fmt.Sprint(scenario.Name, rows, loop.name, seed), func() (simulated, error) {
						return b.simulate(ctx, sim.New(scenario, firstSeed+seed), rows, loop)
					})
					if err != nil {
						return err
					}
				}
				s := summarize(fits)
				row(scenario.Name, fmt.Sprint(rows), loop.name, fmt.Sprintf("%.0f", s.calls), fmt.Sprintf("%.0f%%", 100*s.draftStands), fmt.Sprintf("%.3f", s.quality),
					fmt.Sprintf("%+.1f ± %.1f", 100*s.gain, 100*s.gainError), fmt.Sprintf("%+.1f", 100*s.overstated), fmt.Sprintf("%.0f%%", 100*s.covered))
			}
		}
	}
	return nil
}

// simulated is one fit. Start and Quality are the true scores of the plain question and of the winner.
type simulated struct {
	Calls                  int
	DraftStands            bool
	Start, Quality, Quoted float64
	Interval               [2]float64
}

// summary holds the means over several fits, and the standard error of the gain.
type summary struct{ calls, draftStands, quality, gain, gainError, overstated, covered float64 }

func summarize(fits []simulated) (s summary) {
	each, gains := 1/float64(len(fits)), make([]float64, len(fits))
	for i, fit := range fits {
		gains[i] = fit.Quality - fit.Start
		s.calls += each * float64(fit.Calls)
		s.quality += each * fit.Quality
		s.overstated += each * (fit.Quoted - fit.Quality)
		if fit.DraftStands {
			s.draftStands += each
		}
		if fit.Interval[0] <= fit.Quality && fit.Quality <= fit.Interval[1] {
			s.covered += each
		}
	}
	gain, spread := stat.MeanStdDev(gains, nil)
	s.gain, s.gainError = gain, spread*math.Sqrt(each)
	return s
}

// quick is a simulated provider with 64 slots. Its replies take 1 to 3 ms, so they come out
// of order as real ones do, and calls made ahead of an early stop are paid for.
type quick struct{ *sim.World }

func (p quick) Complete(_ context.Context, req model.Request) (model.Reply, error) {
	time.Sleep(time.Millisecond + rand.N(2*time.Millisecond))
	return p.Answer(req), nil
}

func (quick) Traits() model.Traits { return model.Traits{Slots: 64, Hosted: true} }

func (b *bench) simulate(ctx context.Context, world *sim.World, rows int, loop loop) (simulated, error) {
	dir, path, err := b.scratch("rows.csv", world.CSV(rows, 0))
	if err != nil {
		return simulated{}, err
	}
	req := fitting.Request{Settings: settings.Defaults(), Dir: filepath.Join(dir, "run"), Yes: true}
	req.Sources, req.Framing, req.Metrics, req.Model = []string{path}, label.Grader, settings.Typed(string(stats.BalancedAccuracy)), "sim/judge"
	req.Exhaustive = loop.exhaustive
	open := func(context.Context, model.Config) (model.Provider, error) { return quick{world}, nil }
	result, err := (&app.App{Providers: model.Providers{"sim": open}, Getenv: func(string) string { return "" }}).Fit(ctx, req)
	if result.Config == nil { // a gate's no is a result too
		return simulated{}, err
	}
	prompt, err := judge.Compile(*result.Config.Judge)
	if err != nil {
		return simulated{}, err
	}
	quoted := result.Config.Labels[0].Leading()
	return simulated{
		Calls: result.Calls.Judge + result.Calls.Writer, DraftStands: result.Config.BestVersion == "v0",
		Start: world.Quality(""), Quality: world.Quality(prompt.System), Quoted: *quoted.Deployable, Interval: *quoted.DeployableCI,
	}, nil
}
