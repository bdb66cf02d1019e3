package source

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/corpus"
)

func TestASummaryCountsAsTheWholeDoes(t *testing.T) {
	// Some rows have one line, some are pending, and some have many reviewers, far apart in the file.
	path := write(t, "rows.csv", "id,input,rater,ok,stars,reason\n"+rowsOf(maxWhole+5000, func(i int) string {
		id := i % 40_000
		if i%11 == 0 {
			id = i % 1300
		}
		return fmt.Sprintf("%d,q%[1]d,r%d,%s,%d,%s", id, i%7, pick(i%13 == 0, "", fmt.Sprint(i%3 == 0)), 1+id%5, pick(i%4 == 0, fmt.Sprint("because ", id), ""))
	}))
	whole, summary := read(t, Options{}, path), read(t, Options{Summary: true}, path)
	equal(t, summary.Count(), len(whole.Rows))
	if 2*len(summary.Rows) > len(whole.Rows) {
		t.Errorf("the summary keeps %d of %d rows", len(summary.Rows), len(whole.Rows))
	}
	for _, schema := range whole.Labels {
		got, want := corpus.Survey(summary, schema, corpus.Options{}), corpus.Survey(whole, schema, corpus.Options{})
		equal(t, fmt.Sprintf("%.6f", *got.Alpha), fmt.Sprintf("%.6f", *want.Alpha))
		got.Alpha, want.Alpha = nil, nil
		if !reflect.DeepEqual(got, want) {
			t.Errorf("the summary gives %#v, and the whole %#v", got, want)
		}
	}
}

// BenchmarkSummary counts the longest table that a source may be.
func BenchmarkSummary(b *testing.B) {
	path := write(b, "rows.csv", "id,input,output,ok\n"+rowsOf(1_900_000, func(i int) string { return fmt.Sprintf("%d,question %[1]d,answer %[1]d,%t", i, i%4 != 0) }))
	b.ReportAllocs()
	for b.Loop() {
		equal(b, survey(read(b, Options{Summary: true}, path)).Usable, 1_900_000)
	}
}

// BenchmarkRatersOnOneRow should take ten times as long for ten times the reviewers.
func BenchmarkRatersOnOneRow(b *testing.B) {
	for _, n := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			path := write(b, "rows.csv", "input,rater,ok,reason\n"+rowsOf(n, func(i int) string { return fmt.Sprintf("q,r%d,yes,reason %[1]d", i) }))
			for b.Loop() {
				data := read(b, Options{Summary: true}, path)
				equal(b, strings.Fields(corpus.Survey(data, data.Labels[0], corpus.Options{}).String())[0], "1")
			}
		})
	}
}
