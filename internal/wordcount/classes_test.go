package wordcount_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/judgefit/judgefit/internal/app"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/settings"
)

// BenchmarkFitOf200Classes is the whole command on 4,000 rows of 30 words, from a vocabulary of 20,000.
func BenchmarkFitOf200Classes(b *testing.B) {
	const classes, rows, vocabulary = 200, 4000, 20_000
	word := func(n int) string {
		return string([]byte{'w', byte('a' + n%26), byte('a' + n/26%26), byte('a' + n/676%26), byte('a' + n/17576)})
	}
	random, text := rand.New(rand.NewPCG(1, 0)), []byte("input,topic\n")
	for n := range rows {
		for range 27 {
			text = fmt.Append(text, word(random.IntN(vocabulary)), " ")
		}
		for range 3 {
			text = fmt.Append(text, word(n%classes*8+random.IntN(8)), " ")
		}
		text = fmt.Appendf(text, ",class%d\n", n%classes)
	}
	path := filepath.Join(b.TempDir(), "rows.csv")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		req := fitting.Request{Settings: settings.Defaults(), Dir: b.TempDir(), Yes: true}
		req.Sources, req.Labels, req.Framing = []string{path}, []string{"topic"}, label.Replicator
		req.Metrics, req.Model = settings.Typed("macro_f1"), settings.BuiltinModel
		result, err := (&app.App{Getenv: os.Getenv}).Fit(b.Context(), req)
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(*result.Config.Labels[0].Score.Deployable, "macro-F1")
	}
}
