package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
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
		if _, err := new(App).Score(ScoreRequest{Corpus: path}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
