package main

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/retry"
)

func TestMain(m *testing.M) {
	retry.FirstWait = 2 * time.Millisecond // in the command too, which is this binary
	testscript.Main(m, map[string]func(){"judgefit": main, "pup": datadogtest.PupMain})
}

// TestScripts runs the command as it is typed. Beside testscript's own commands, a script has:
//
//	exits CODE PROGRAM ARGS…   exec, and demand that exit code
//	rows FILE N WORD…          write labelled rows; see sampleRows
//	model PROVIDER [FAULT]     start a fake of openai or anthropic, and set $MODEL; see startModel
//	calls OP N                 compare the fake model's requests since the last "calls" with N
//	datadog [FAULT…]           start the fake Datadog with its sample queues, or change its faults
//	evaluator NAME FILE        save the evaluator that the fake holds; with !, demand that there is none
//	enable NAME                enable an evaluator in the fake, which then scores the rows
//	json FILE PATH [OP VALUE]  demand a value in a JSON file, or in stdout; see checkJSON
//	setenv-json NAME FILE PATH set a variable to a value in a JSON file
//	rerun FILE                 run the "judgefit …" line that a file, stdout or stderr holds
//
// The PATH holds only judgefit and the fake pup, and the environment has no key.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", ownPrograms())
			env.Values[fakesKey{}] = &fakes{t: t}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "rows": writeRows, "model": startModel, "calls": checkCalls,
			"datadog": startDatadog, "evaluator": saveEvaluator, "enable": enableEvaluator, "json": checkJSON, "rerun": rerun, "setenv-json": setenvJSON,
		},
	})
}

// ownPrograms is the folder in which testscript.Main put judgefit and pup.
func ownPrograms() string {
	dir, _, _ := strings.Cut(os.Getenv("PATH"), string(os.PathListSeparator))
	return dir
}

func exitCode(err error) int {
	if exit, ok := err.(interface{ ExitCode() int }); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); strconv.Itoa(exitCode(err)) != args[0] {
		ts.Fatalf("want exit code %s, got %v", args[0], err)
	}
}

var (
	printedCommand = regexp.MustCompile(`(?m)^ +judgefit (.*?)\r?$`)
	shellWord      = regexp.MustCompile(`(?:'[^']*'|\\.|[^\s'])+`)
	shellQuoting   = regexp.MustCompile(`'([^']*)'|\\(.)`)
)

// commandIn returns the arguments of the first command that text offers for copying.
func commandIn(text string) (args []string) {
	if line := printedCommand.FindStringSubmatch(text); line != nil {
		for _, word := range shellWord.FindAllString(line[1], -1) {
			args = append(args, shellQuoting.ReplaceAllString(word, "$1$2"))
		}
	}
	return args
}

func rerun(ts *testscript.TestScript, _ bool, args []string) {
	printed := commandIn(ts.ReadFile(args[0]))
	if printed == nil {
		ts.Fatalf("%s holds no command", args[0])
	}
	ts.Check(ts.Exec("judgefit", append(printed, args[1:]...)...))
}

func setenvJSON(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], fmt.Sprint(lookUp(ts, args[1], args[2])))
}

// checkJSON takes a path such as labels.0.name, in which len is a length. Alone, it demands a
// value that is not null. OP is ==, <, <=, >, >= or ~ (a regular expression). VALUE is JSON,
// bare text, or @FILE:PATH. The file must be exactly one JSON value.
func checkJSON(ts *testscript.TestScript, neg bool, args []string) {
	got := lookUp(ts, args[0], args[1])
	holds := got != nil
	if len(args) > 2 {
		var want any = args[3]
		if file, path, ok := strings.Cut(args[3], ":"); ok && strings.HasPrefix(file, "@") {
			want = lookUp(ts, file[1:], path)
			if want == nil {
				ts.Fatalf("%s is missing", args[3])
			}
		} else if args[2] != "~" {
			_ = json.Unmarshal([]byte(args[3]), &want) // what is not JSON stays text
		}
		holds = compare(ts, got, args[2], want)
	}
	if holds == neg {
		ts.Fatalf("%s is %v", args[1], got)
	}
}

func lookUp(ts *testscript.TestScript, file, path string) (value any) {
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &value))
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		if i, err := strconv.Atoi(key); err == nil && i < len(list) {
			value = list[i]
		} else if key == "len" {
			value = float64(len(object) + len(list))
		} else {
			value = object[key]
		}
	}
	return value
}

func compare(ts *testscript.TestScript, got any, op string, want any) bool {
	switch op {
	case "==":
		return reflect.DeepEqual(got, want)
	case "~":
		return got != nil && regexp.MustCompile(fmt.Sprint(want)).MatchString(fmt.Sprint(got))
	}
	a, isNumber := got.(float64)
	b, wantsNumber := want.(float64)
	holds, known := map[string]bool{"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}[op]
	if !known || !isNumber || !wantsNumber {
		ts.Fatalf("cannot compare %v %s %v", got, op, want)
	}
	return holds
}
