package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/suggest"
)

// skewedSet is a data set with rare classes: those with under half of an even share of its rows.
type skewedSet struct{ name, label, framing, metric string }

// found is the rare rows among one seed's picks, and the share of rare rows that a random pick expects.
type found struct {
	Rare, Picks int
	Random      float64
}

// suggestRows measures suggest against random picking. Each seed draws the rows that are
// labelled, and hides the labels of the rest. The judge is the built-in one.
func suggestRows(ctx context.Context, b *bench, args []string) error {
	if len(args) != 1 {
		return errors.New("give the folder of the data sets")
	}
	const seeds, labelled, picks = 20, 150, 30
	table("Data set", "Rare rows per label, suggested", "At random", "Times as many", "Seeds ahead of random")
	for _, set := range []skewedSet{
		{"trivia-correctness", "correct", "grader", "balanced_accuracy"},
		{"card-intents", "intent", "replicator", "macro_f1"},
	} {
		var ours, random float64
		ahead := 0
		for seed := range uint64(seeds) {
			f, err := once(b, fmt.Sprint(set.name, seed), func() (found, error) { return b.suggestOn(ctx, args[0], set, seed, labelled, picks) })
			if err != nil {
				return err
			}
			share := float64(f.Rare) / float64(f.Picks)
			ours, random = ours+share/seeds, random+f.Random/seeds
			if share > f.Random {
				ahead++
			}
		}
		row(set.name, fmt.Sprintf("%.3f", ours), fmt.Sprintf("%.3f", random), fmt.Sprintf("%.1f", ours/random), fmt.Sprintf("%d of %d", ahead, seeds))
	}
	return nil
}

// allRows reads both files of a set.
func (set skewedSet) allRows(datasets string) (rows []map[string]any, err error) {
	for _, name := range []string{"labels.jsonl", "test.jsonl"} {
		items, err := firstItems(filepath.Join(datasets, set.name, name), math.MaxInt)
		if err != nil {
			return nil, err
		}
		rows = append(rows, slices.Concat(items...)...)
	}
	return rows, nil
}

func (b *bench) suggestOn(ctx context.Context, datasets string, set skewedSet, seed uint64, labelled, picks int) (found, error) {
	rows, err := set.allRows(datasets)
	if err != nil {
		return found{}, err
	}
	sizes := map[any]int{}
	for _, r := range rows {
		sizes[r[set.label]]++
	}
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	rare := map[string]bool{}
	for _, r := range rows[labelled:] {
		if 2*sizes[r[set.label]]*len(sizes) < len(rows) {
			rare[fmt.Sprint(r["id"])] = true
		}
		delete(r, set.label)
	}
	dir, path, err := b.scratch("rows.jsonl", nil)
	if err := cmp.Or(err, writeJSONL(path, rows)); err != nil {
		return found{}, err
	}
	shared := []string{path, "--dir", filepath.Join(dir, "run")}
	fit := []string{"--model", "builtin", "--label", set.label, "--framing", set.framing, "--metric", set.metric}
	if _, err := b.judgefit(ctx, &fitting.Result{}, slices.Concat([]string{"fit"}, shared, fit)...); err != nil {
		return found{}, err
	}
	var result suggest.Result
	if _, err := b.judgefit(ctx, &result, slices.Concat([]string{"suggest"}, shared, []string{"-n", strconv.Itoa(picks), "--teach", strconv.Itoa(picks)})...); err != nil {
		return found{}, err
	}
	f := found{Picks: len(result.Rows), Random: float64(len(rare)) / float64(len(rows)-labelled)}
	for _, pick := range result.Rows {
		if rare[pick.ID] {
			f.Rare++
		}
	}
	return f, nil
}
