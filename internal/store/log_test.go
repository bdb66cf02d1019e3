package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/judgefit/judgefit/internal/seeded"
)

func openLog(t testing.TB, s *Store) *Log {
	l, err := s.OpenLog("log.jsonl")
	must(t, err)
	t.Cleanup(func() { _ = l.file.Close() })
	return l
}

func contents(t testing.TB, l *Log) map[string]string {
	all := map[string]string{}
	must(t, l.Each(func(key string, raw json.RawMessage) error {
		var visited, got string
		must(t, json.Unmarshal(raw, &visited))
		found, err := l.Get(key, &got)
		if _, twice := all[key]; twice {
			t.Errorf("%q is visited twice", key)
		}
		if !found || got != visited {
			t.Errorf("%q: visited %q, got %q", key, visited, got)
		}
		all[key] = got
		return err
	}))
	return all
}

func TestLogCutAnywhereKeepsItsWholeLines(t *testing.T) {
	s := open(t)
	rapid.Check(t, func(r *rapid.T) {
		must(t, os.WriteFile(s.Path("log.jsonl"), nil, fileMode))
		l, cut, want := openLog(t, s), rapid.Int64Range(0, 400).Draw(r, "cut"), map[string]string{}
		for range rapid.IntRange(0, 10).Draw(r, "puts") {
			key, value := rapid.StringN(0, 1, -1).Draw(r, "key"), rapid.String().Draw(r, "value")
			must(t, l.Put(key, value))
			if l.end <= cut {
				want[key] = value
			}
		}
		must(t, l.file.Truncate(min(cut, l.end)))
		must(t, openLog(t, s).Put("after", "the cut"))
		want["after"] = "the cut"
		if got := contents(t, openLog(t, s)); !maps.Equal(got, want) {
			r.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestLogOutlivesAPartialWriteAndADamagedLine(t *testing.T) {
	s := open(t)
	must(t, s.WriteFile("log.jsonl", []byte("\x00\x00\n{}\n"+`{"key":"a","value":"1"}`+"\n")))
	l := openLog(t, s)
	_, err := l.file.WriteAt([]byte(`{"key":"torn","value":"`+strings.Repeat("x", 200)), l.end)
	must(t, err)
	must(t, l.Put("b", "2"))
	must(t, l.Close())
	if got := contents(t, openLog(t, s)); !maps.Equal(got, map[string]string{"a": "1", "b": "2"}) {
		t.Errorf("got %q", got)
	}
	wantProblem(t, l.Put("c", "3"), "cannot write")
}

func TestKeysThatShareAHashAreNotConfused(t *testing.T) {
	l := openLog(t, open(t))
	must(t, l.Put("a", "1"))
	l.index[l.hash("b")] = l.index[l.hash("a")]
	if found, err := l.Get("b", new(string)); found || err != nil {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestLogIsSafeForConcurrentUse(t *testing.T) {
	l := openLog(t, open(t))
	var group sync.WaitGroup
	for i := range 50 {
		group.Go(func() {
			must(t, l.Put(fmt.Sprint(i), "v"))
			contents(t, l)
		})
	}
	group.Wait()
	if got := len(contents(t, l)); got != 50 {
		t.Errorf("%d entries", got)
	}
}

func BenchmarkOpenLogOfAMillion(b *testing.B) {
	s := open(b)
	l, value := openLog(b, s), strings.Repeat("x", 200)
	for i := range 1_000_000 {
		must(b, l.Put(fmt.Sprintf("%032d", i), value))
	}
	l.index = nil
	var heap runtime.MemStats
	for b.Loop() {
		l, err := s.OpenLog("log.jsonl")
		must(b, err)
		runtime.GC()
		runtime.ReadMemStats(&heap)
		must(b, l.file.Close())
	}
	b.ReportMetric(float64(heap.HeapAlloc)/1e6, "heap-MB")
}
