// Command bench measures the figures of docs/benchmarks.md, one command for each:
//
//	go run ./bench calls
//
// Each result is kept in the work folder as it comes, so a command that is run again
// resumes. Delete the figure's log there to measure afresh.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/store"
)

// figures holds each command. It prints a Markdown table.
var figures = map[string]func(ctx context.Context, b *bench, args []string) error{
	"apply":    applyBacklog,
	"suggest":  suggestRows,
	"inspect":  inspectFiles,
	"calls":    calls,
	"coverage": intervals,
	"speed":    speed,
	"overhead": overhead,
	"real":     realModel,
}

func main() {
	if err := measure(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func measure(args []string) error {
	if len(args) == 0 || figures[args[0]] == nil {
		return fmt.Errorf("name a figure: %s", strings.Join(slices.Sorted(maps.Keys(figures)), ", "))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	work, err := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("JUDGEFIT_BENCH_WORK"), "bench/work"), args[0]))
	if err != nil {
		return err
	}
	kept, err := store.Open(filepath.Join(work, "results"))
	if err != nil {
		return err
	}
	defer kept.Close()
	b := &bench{work: work}
	if b.results, err = kept.OpenLog("results.jsonl"); err != nil {
		return err
	}
	return errors.Join(figures[args[0]](ctx, b, args[1:]), b.results.Close())
}

// bench is one figure's work folder.
type bench struct {
	work    string
	results *store.Log
	built   string
}

// once returns the kept result of key, or measures and keeps it.
func once[T any](b *bench, key string, measure func() (T, error)) (T, error) {
	var result T
	if found, err := b.results.Get(key, &result); found || err != nil {
		return result, err
	}
	result, err := measure()
	if err != nil {
		return result, fmt.Errorf("%s: %w", key, err)
	}
	return result, b.results.Put(key, result)
}

// scratch returns an empty folder that holds the given file.
func (b *bench) scratch(name string, data []byte) (dir, path string, err error) {
	dir = filepath.Join(b.work, "scratch")
	path = filepath.Join(dir, name)
	return dir, path, cmp.Or(os.RemoveAll(dir), os.MkdirAll(dir, 0o700), os.WriteFile(path, data, 0o600))
}

func table(columns ...string) {
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
