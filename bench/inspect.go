package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/judgefit/judgefit/internal/phrase"
)

// inspectFiles measures inspect on the largest table that it takes, and on one row with many reviewers.
func inspectFiles(ctx context.Context, b *bench, _ []string) error {
	short := func(n int) string { return fmt.Sprintf("%d,question %[1]d,answer %[1]d,,%t,", n, n%4 != 0) }
	rating := func(n int) string { return fmt.Sprintf("1,question,answer,reviewer %d,true,reason %[1]d", n) }
	table("`inspect` of", "CPU", "Peak memory")
	for _, file := range []struct {
		lines int
		what  string
		line  func(int) string
	}{{1_900_000, "short CSV rows", short}, {100_000, "reviewers of one row", rating}, {1_000_000, "reviewers of one row", rating}} {
		name := phrase.Int(file.lines) + " " + file.what
		took, err := once(b, name, func() (usage, error) {
			dir, path, err := b.scratch("labels.csv", nil)
			if err != nil {
				return usage{}, err
			}
			if err := writeLines(path, "id,input,output,reviewer,correct,reason", file.lines, file.line); err != nil {
				return usage{}, err
			}
			took, err := b.judgefit(ctx, nil, "inspect", path)
			return took, cmp.Or(err, os.RemoveAll(dir))
		})
		if err != nil {
			return err
		}
		row(name, fmt.Sprintf("%.1f s", took.CPUSeconds), fmt.Sprintf("%.0f MB", took.PeakMB))
	}
	return nil
}

// writeLines streams, since the peak that Linux reports for a child starts at its parent's size.
func writeLines(path, header string, lines int, line func(int) string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, header)
	for n := range lines {
		fmt.Fprintln(w, line(n))
	}
	return errors.Join(w.Flush(), file.Close())
}
