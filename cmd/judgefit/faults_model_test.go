package main

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

// shortTimeout makes hangs brief, and still lets a busy machine answer.
const shortTimeout = "JUDGEFIT_TIMEOUT=400ms"

func onEachProvider(t *testing.T, test func(t *testing.T, provider string)) {
	t.Parallel()
	for _, provider := range []string{"openai", "anthropic"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			test(t, provider)
		})
	}
}

func TestAThirdOfCallsFail(t *testing.T) {
	onEachProvider(t, func(t *testing.T, provider string) {
		want, _ := unbroken(t, provider)
		w := newWorld(t, provider, modeltest.Options{Fault: modeltest.Flaky(1, 1.0/3)})
		w.env = append(w.env, shortTimeout)
		w.exits(0, fitFile)
		w.endsAs(want)
		if failed := len(w.model.Requests()) - w.model.Stats().Answered; failed < 50 {
			t.Errorf("only %d calls failed", failed)
		}
	})
}

// A row whose content could not be fetched must not drop out as one whose content is gone.
func TestAThirdOfDatadogsRequestsFail(t *testing.T) {
	t.Parallel()
	q := hardQueue(45)
	clean := newWorld(t, "openai", modeltest.Options{}).withDatadog(q, nil)
	clean.exits(0, fitQueue)

	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 0))
	w := newWorld(t, "openai", modeltest.Options{}).withDatadog(q, func(w http.ResponseWriter, r *http.Request) bool {
		mu.Lock()
		fate := random.IntN(12)
		mu.Unlock()
		switch fate {
		case 0:
			w.WriteHeader(http.StatusTooManyRequests)
		case 1:
			w.WriteHeader(http.StatusBadGateway)
		case 2:
			<-r.Context().Done()
		case 3:
			panic(http.ErrAbortHandler)
		}
		return fate < 4
	})
	w.env = append(w.env, shortTimeout)
	w.exits(0, fitQueue)
	w.endsAs(clean.result())
}

func TestOneRowIsNeverAnswered(t *testing.T) {
	t.Parallel()
	clean := newWorld(t, "openai", modeltest.Options{})
	clean.exits(0, fitFile)
	// One row of each side, and a pending one.
	holdout, bad := holdoutOf(t, clean.dir), map[bool]string{}
	for _, row := range sampleRows(60) {
		name := ticket.FindString(row["input"].(string))
		bad[holdout[name]] = name
	}
	for fault, cause := range map[modeltest.Fault]string{
		modeltest.Hang: "unreachable", modeltest.BadRequest: "unreachable", modeltest.Refusal: "refused", modeltest.Overflow: "too_long", modeltest.CutOff: "cut_off",
	} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "openai", modeltest.Options{Fault: func(_ int, req model.Request) modeltest.Fault {
				if row := ticket.FindString(req.User); judging(req) && (row == bad[true] || row == bad[false] || row == "ticket-r61") {
					return fault
				}
				return ""
			}})
			w.env = append(w.env, shortTimeout)
			w.exits(0, fitFile, "--max-iterations", "2")
			c := w.config()
			score := c.Labels[0].Score
			switch {
			case score.RowsUnanswered != 1:
				t.Errorf("%d holdout rows are unanswered, want 1", score.RowsUnanswered)
			case score.RowsScored != 17:
				t.Errorf("%d holdout rows are scored, want 17", score.RowsScored)
			case *score.Deployable != 1:
				t.Errorf("the score is %v, want 1", *score.Deployable)
			case *score.WorstCase >= 1:
				t.Errorf("the worst case is %v, want under 1", *score.WorstCase)
			case c.Labels[0].Unseen.RowsUnanswered != 2:
				t.Errorf("%d rows in all are unanswered, want 2", c.Labels[0].Unseen.RowsUnanswered)
			}
			if got := replyOf(c.Final.Unanswered).Text; got != `{"`+cause+`":1}` {
				t.Errorf("the cause is %s, want %s", got, cause)
			}
			e := w.exits(0, []string{"apply", "labels.csv", "-o", "judged.csv", "--yes", "--json"})
			if e.at("answered") != 9.0 || e.at("unanswered."+cause) != 1.0 {
				t.Errorf("apply should count one pending row as %s:\n%s", cause, e.stdout)
			}
		})
	}
}

func TestASpentQuotaOrARevokedKeyStopsAtOnce(t *testing.T) {
	onEachProvider(t, func(t *testing.T, provider string) {
		want, calls := unbroken(t, provider)
		// The first comes as the draft is scored, and the second in the final measurement.
		for fault, after := range map[modeltest.Fault]int{modeltest.Quota: 30, modeltest.Revoked: calls - 20} {
			var served atomic.Int64
			var mended atomic.Bool
			w := newWorld(t, provider, modeltest.Options{Fault: func(_ int, req model.Request) modeltest.Fault {
				if !mended.Load() && served.Add(1) > int64(after) {
					return fault
				}
				return ""
			}})
			e := w.finish(w.command(fitFile, "--concurrency", "4"))
			w.fails(e, "resumes where it stopped")
			if refused := int(served.Load()) - after; e.at("score") != nil || refused > modelWidth {
				t.Errorf("%s: want no score, and no call after the first refusal; %d were refused:\n%s", fault, refused, e.stdout)
			}
			mended.Store(true)
			w.exits(0, fitFile)
			w.endsAs(want)
			if w.answeredCalls() > calls+modelWidth {
				t.Errorf("%s: %d calls, where an unbroken run needs %d", fault, w.answeredCalls(), calls)
			}
		}
	})
}

// An outage must stop the fit, and not pass for rows that cannot be answered.
func TestAnOutageInTheHoldoutIsNoScore(t *testing.T) {
	t.Parallel()
	want, calls := unbroken(t, "openai")
	var served atomic.Int64
	var mended atomic.Bool
	w := newWorld(t, "openai", modeltest.Options{Fault: func(_ int, req model.Request) modeltest.Fault {
		if !mended.Load() && served.Add(1) > int64(calls-5) {
			return modeltest.ServerError
		}
		return ""
	}})
	w.env = append(w.env, shortTimeout)
	w.fails(w.finish(w.command(fitFile)), "is not answering")
	if c := w.config(); c.Finished() {
		t.Error("the config holds a score")
	}
	mended.Store(true)
	w.exits(0, fitFile)
	w.endsAs(want)
}

// TestTheFormsOfAReply gives each pending row's reply another form. The right class is always irrelevant.
func TestTheFormsOfAReply(t *testing.T) {
	const right = `{"reasoning": "It is not relevant.", "categorical_eval": "irrelevant", "confidence": 90}`
	wrong := strings.Replace(right, "irrelevant", "relevant", 1)
	forms := []struct {
		reply          model.Reply
		class, failure string
	}{
		{model.Reply{Text: "```json\n" + right + "\n```"}, "irrelevant", ""},
		{model.Reply{Text: "One might say relevant {at first}. My answer: " + right + " I hope that is relevant."}, "irrelevant", ""},
		{model.Reply{Text: "<think>Perhaps " + wrong + "</think>\n" + right}, "irrelevant", ""},
		{model.Reply{Text: "<think>Perhaps " + wrong}, "", "unparseable"},
		{model.Reply{Text: right[:len(right)-8], Stop: model.CutOff}, "", "cut_off"},
		{model.Reply{Text: right[:len(right)-8]}, "", "unparseable"},
		{model.Reply{}, "", "unparseable"},
		{model.Reply{Text: `{"reasoning": "It is relevant.", "confidence": 90}`}, "", "unparseable"},
		{model.Reply{Text: strings.Replace(right, "irrelevant", "not relevant", 1)}, "", "unparseable"},
		{model.Reply{Text: wrong + right}, "", "unparseable"},
	}
	onEachProvider(t, func(t *testing.T, provider string) {
		w := newWorld(t, provider, modeltest.Options{Answer: func(req model.Request) model.Reply {
			switch row := ticket.FindString(req.User); {
			case !judging(req):
				return answer(req)
			case len(row) == len("ticket-r60") && row >= "ticket-r60":
				return forms[row[len(row)-1]-'0'].reply
			case strings.Contains(req.User, datadogtest.CueBad):
				return model.Reply{Text: right}
			}
			return model.Reply{Text: wrong}
		}})
		rows := sampleRows(60, "ok", "pending")
		for _, row := range rows[:60] {
			row["fit"] = map[any]string{true: "relevant", false: "irrelevant"}[row["ok"]]
			delete(row, "ok")
		}
		must(t, saveRows(filepath.Join(w.dir, "labels.csv"), rows))
		if e := w.exits(0, fitFile, "--runs", "1"); e.at("score.deployable") != 1.0 {
			t.Errorf("one class was read as the other:\n%s", e.stdout)
		}
		w.exits(0, []string{"apply", "labels.csv", "-o", "judged.jsonl", "--yes"})
		lines := json.NewDecoder(strings.NewReader(filesIn(t, w.dir)["judged.jsonl"]))
		for _, form := range forms {
			var got struct {
				Class   string `json:"judge_label"`
				Failure string `json:"judge_error"`
			}
			must(t, lines.Decode(&got))
			if got.Class != form.class || got.Failure != form.failure {
				t.Errorf("%q was read as %+v, want %q %q", form.reply.Text, got, form.class, form.failure)
			}
		}
	})
}

// A provider can change the model behind a name, which no stored reply would show.
func TestCheckNoticesAChangedModel(t *testing.T) {
	t.Parallel()
	var changed atomic.Bool
	w := newWorld(t, "openai", modeltest.Options{Answer: func(req model.Request) model.Reply {
		if changed.Load() {
			req.User = misread.Replace(req.User)
		}
		return answer(req)
	}})
	w.exits(0, fitFile)
	check := []string{"check", "labels.csv", "--min", "0.9"}
	w.exits(0, check)
	changed.Store(true)
	if e := w.exits(3, check); !strings.Contains(e.stdout, "it has drifted") {
		t.Errorf("no drift is reported:\n%s", e.stdout)
	}
}
