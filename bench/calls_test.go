package main

import (
	"testing"

	"github.com/judgefit/judgefit/bench/sim"
)

func simulateSeeds(t *testing.T, scenario sim.Scenario, loop loop, labels int, seeds uint64) summary {
	t.Helper()
	b := &bench{work: t.TempDir()}
	var fits []simulated
	for seed := range seeds {
		fit, err := b.simulate(t.Context(), sim.New(scenario, seed), labels, loop)
		if err != nil {
			t.Fatal(err)
		}
		fits = append(fits, fit)
	}
	return summarize(fits)
}

func TestAWriterThatMemorisesCostsLittleAndFoolsNobody(t *testing.T) {
	t.Parallel()
	s := simulateSeeds(t, sim.Memorises, defaultLoop, 100, 20)
	if s.calls > 265 {
		t.Errorf("a fit takes %.0f calls, want 265 at most", s.calls)
	}
	if s.draftStands < 0.9 {
		t.Errorf("the draft stands in %.0f%% of fits, want 90%% or more", 100*s.draftStands)
	}
	if s.overstated > 0.03 {
		t.Errorf("the quoted score is %.3f above the true one, want 0.03 at most", s.overstated)
	}
}

func TestTheDefaultKeepsMostOfTheGainFromRulesThatCarryOver(t *testing.T) {
	t.Parallel()
	// At 100 labels a few seeds are too noisy to show the two thirds that docs/benchmarks.md measures.
	for _, c := range []struct {
		labels int
		seeds  uint64
		share  float64
	}{{100, 8, 0.5}, {300, 2, 2.0 / 3}} {
		plain := simulateSeeds(t, sim.Generalises, plainLoop, c.labels, c.seeds)
		ours := simulateSeeds(t, sim.Generalises, defaultLoop, c.labels, c.seeds)
		if plain.gain < 0.1 {
			t.Fatalf("with %d labels the plain loop gains %.3f, so there is nothing to keep", c.labels, plain.gain)
		}
		if ours.gain < c.share*plain.gain {
			t.Errorf("with %d labels the default gains %.3f, want %.2f of the plain loop's %.3f", c.labels, ours.gain, c.share, plain.gain)
		}
	}
}
