package score

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/settings"
)

func TestScoreNamesTheLineThatItCannotRead(t *testing.T) {
	const first = `{"id":1,"label":true}` + "\n"
	for want, text := range map[string]string{
		"line 2 is over the limit of 64 MB": first + strings.Repeat("x", mostLineBytes+1),
		"line 2: encoding: invalid UTF-8":   first + `{"id":"caf` + "\xe9" + `","label":true}` + "\n",
		"line 2 is not a JSON object":       first + "[]",
	} {
		path := filepath.Join(t.TempDir(), "rows.jsonl")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Run(t.Context(), Request{Corpus: path}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestScoreTakesSpellingsAsOneClass(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"rows": `{"id":1,"label":"café"}` + "\n" + `{"id":2,"label":" CAFÉ"}` + "\n" + `{"id":3,"label":"tea"}` + "\n" + `{"id":4,"label":""}`,
		"pred": `{"id":1,"run":0.0,"label":"cafe\u0301"}` + "\n" + `{"id":2,"run":"0","label":"café"}` + "\n" + `{"id":3,"label":"milk"}`,
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	req := Request{Corpus: "rows", Predictions: "pred"}
	req.Scoring.Metrics = settings.Typed("balanced_accuracy")
	got, err := Run(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	if got.RowsScored != 3 {
		t.Errorf("%d rows were scored, want 3", got.RowsScored)
	}
	if *got.Headline != 0.5 {
		t.Errorf("the score is %v, want 0.5", *got.Headline)
	}
}
