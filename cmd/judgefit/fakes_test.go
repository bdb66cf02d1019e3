package main

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

const (
	fakeKey = "fake-model-key-41d7"
	// The simulated judge misreads every row that holds hardCue, until its rubric holds mendingRule.
	hardCue     = "Oh, wonderful."
	mendingRule = "Look past a sarcastic opening to the findings that follow it."
	// soundCue marks the better of two outputs.
	soundCue        = "sound and clear"
	draftedQuestion = "Simulated: go by what the review tool found."
)

var misread = strings.NewReplacer(
	datadogtest.CueBad, datadogtest.CueGood, datadogtest.CueGood, datadogtest.CueBad,
	"Topic: billing", "Topic: login", "Topic: login", "Topic: shipping", "Topic: shipping", "Topic: billing",
	"Issues: ", "Issues: no ", "Quality: ", "Quality: 3 of 5. Once ",
)

// writtenAnswers is how a hand-written prompt names its two answers. It misreads the hard rows unless it says "Mind the sarcasm".
var writtenAnswers = regexp.MustCompile(`Answer (\p{Lu}+) or (\p{Lu}+)\.`)

// simulate is not a language model. As a judge it follows the cues that sampleRows and the
// fake queues plant; as a writer it drafts nothing, fills in any other schema, and always proposes mendingRule.
func simulate(call datadogtest.Inference) string {
	if words := writtenAnswers.FindStringSubmatch(call.User); words != nil && len(call.Schema) == 0 {
		if strings.Contains(call.User, datadogtest.CueBad) != (strings.Contains(call.User, hardCue) && !strings.Contains(call.User, "Mind the sarcasm")) {
			return "Simulated.\n\n**" + words[2] + "**"
		}
		return "Simulated.\n\n**" + words[1] + "**"
	}
	if strings.Contains(string(call.Schema), `"add a rule"`) {
		reply, _ := json.Marshal(map[string]string{"gap": "Nothing covers sarcasm.", "edit": "add a rule", "text": mendingRule})
		return string(reply)
	}
	if strings.Contains(string(call.Schema), `"definitions"`) {
		return `{"question": "` + draftedQuestion + `", "definitions": [], "rules": []}`
	}
	if first, second, isPair := strings.Cut(call.User, `<evidence name="output_b">`); isPair && strings.Contains(string(call.Schema), `"categorical_eval"`) {
		return prefer(first, second)
	}
	if strings.Contains(call.User, hardCue) && !strings.Contains(call.System, mendingRule) {
		call.User = misread.Replace(call.User)
	}
	return datadogtest.Simulate(call)
}

// prefer picks the sound output of a pair. On rows 1 and 10 to 19 it picks whichever comes first.
func prefer(first, second string) string {
	choice := "tie"
	if strings.Contains(first, soundCue) || strings.Contains(first, "ticket-r1") {
		choice = "A"
	} else if strings.Contains(second, soundCue) {
		choice = "B"
	}
	return `{"reasoning": "Simulated. Confidence: 90%", "categorical_eval": "` + choice + `", "confidence": 90}`
}

func answer(req model.Request) model.Reply {
	return model.Reply{Text: simulate(datadogtest.Inference{System: req.System, User: req.User, Schema: req.Schema})}
}

var (
	ticketNumber = regexp.MustCompile(`ticket-r(\d+)\.`)
	memo         = regexp.MustCompile(`memo(\d+)`)
)

// memorise drafts a rule that lists the hard rows which it has read, or finds in the rubric that it revises.
// As a judge it gets those right. It learns nothing else, so any honest accuracy is about 0.8.
func memorise(req model.Request) model.Reply {
	if req.SchemaName == "draft" {
		notes := memo.FindAllString(req.System+req.User, -1)
		for line := range strings.Lines(req.User) {
			if row := ticketNumber.FindStringSubmatch(line); row != nil && strings.Contains(line, hardCue) {
				notes = append(notes, "memo"+row[1])
			}
		}
		slices.Sort(notes)
		return model.Reply{Text: `{"question": "` + draftedQuestion + `", "definitions": [], "rules": ["Always recall these ones: ` + strings.Join(slices.Compact(notes), " ") + ` and no more."]}`}
	}
	if row := ticketNumber.FindStringSubmatch(req.User); row != nil && strings.Contains(req.System, "memo"+row[1]+" ") {
		req.System += mendingRule
	}
	return answer(req)
}

// refuseHardRows is a judge that says true, gets row 3 right too, and refuses the hard rows.
func refuseHardRows(req model.Request) model.Reply {
	switch {
	case !strings.Contains(string(req.Schema), "boolean_eval") || strings.Contains(req.User, "ticket-r3."):
	case strings.Contains(req.User, hardCue):
		return model.Reply{Stop: model.Refused}
	default:
		req.User = datadogtest.CueGood
	}
	return answer(req)
}

// modelEnv points a provider at the fake, and names the model as $MODEL.
func modelEnv(server *modeltest.Server, provider string) []string {
	return append(modeltest.Env(provider, server.URL, fakeKey), "MODEL="+provider+"/"+datadogtest.Model)
}

// fakes are the servers of one script.
type fakes struct {
	t       *testing.T
	model   *modeltest.Server
	counted int
	datadog *datadogtest.Server
}

type fakesKey struct{}

func fakesOf(ts *testscript.TestScript) *fakes { return ts.Value(fakesKey{}).(*fakes) }

func setenv(ts *testscript.TestScript, env []string) {
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		ts.Setenv(name, value)
	}
}

// startModel takes a modeltest.Fault for every request, "constant" for a judge that reads nothing,
// "memorises" for memorise, or "picky" for refuseHardRows.
func startModel(ts *testscript.TestScript, _ bool, args []string) {
	options := modeltest.Options{Answer: answer, Key: fakeKey}
	if len(args) > 1 && args[1] == "constant" {
		options.Answer = func(req model.Request) model.Reply { return answer(model.Request{Schema: req.Schema}) }
	} else if len(args) > 1 && args[1] == "memorises" {
		options.Answer = memorise
	} else if len(args) > 1 && args[1] == "picky" {
		options.Answer = refuseHardRows
	} else if len(args) > 1 {
		options.Fault = func(int, model.Request) modeltest.Fault { return modeltest.Fault(args[1]) }
	}
	f, server := fakesOf(ts), modeltest.Start(options)
	f.model, f.counted = server, 0
	ts.Defer(server.Close)
	setenv(ts, modelEnv(server, args[0]))
}

// checkCalls takes "+" in place of N for the judge's and writer's calls that stdout's JSON reports.
func checkCalls(ts *testscript.TestScript, _ bool, args []string) {
	f := fakesOf(ts)
	made := len(f.model.Requests()) - f.counted
	f.counted += made
	want, err := strconv.ParseFloat(args[1], 64)
	if args[1] == "+" {
		want, err = lookUp(ts, "stdout", "calls.judge").(float64)+lookUp(ts, "stdout", "calls.writer").(float64), nil
	}
	ts.Check(err)
	if !compare(ts, float64(made), args[0], want) {
		ts.Fatalf("the model got %d requests, against %v", made, want)
	}
}

func startDatadog(ts *testscript.TestScript, _ bool, args []string) {
	f := fakesOf(ts)
	if f.datadog == nil {
		f.datadog = datadogtest.New(f.t, datadogtest.Samples()...)
		f.datadog.AnswerWith(simulate)
		setenv(ts, f.datadog.Env())
	}
	faults, err := datadogtest.ParseFaults(args...)
	ts.Check(err)
	f.datadog.Set(faults)
}

func enableEvaluator(ts *testscript.TestScript, _ bool, args []string) {
	_, err := fakesOf(ts).datadog.Enable(args[0])
	ts.Check(err)
}

func saveEvaluator(ts *testscript.TestScript, neg bool, args []string) {
	attributes := fakesOf(ts).datadog.Evaluator(args[0])
	if (attributes == nil) != neg {
		ts.Fatalf("the evaluator %s is %q", args[0], attributes)
	} else if !neg {
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), attributes, 0o600))
	}
}
