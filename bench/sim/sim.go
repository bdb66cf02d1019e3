// Package sim is a simulated judge and writer for the benchmarks. The judge's errors
// respond to its rubric, and its true quality is known exactly. No figure from it says
// anything about a real model.
//
// A row has one of 8 topics and a margin; the judge is right when the margin and a
// pass's noise add up to more than 0. Seven tenths of the margin's variance is lasting
// difficulty, and each rule stirs the rest, which changes about 8% of the answers in
// both directions. With equal chance a rule is also good for its topic, neutral, or a
// little bad for all. It memorises a fifth of the errors that it was shown, which helps
// on those rows only.
package sim

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/judgefit/judgefit/internal/model"
)

const (
	topics   = 8
	minority = 0.25

	startMargin = 0.71  // the draft is right on 76% of rows
	lasting     = 0.7   // of the margin's variance
	persistence = 0.83  // of the rest, from one rule to the next
	passNoise   = 0.095 // three passes differ on 5% of rows
	goodShift   = 0.9   // for one topic: 2.4 points overall
	harmShift   = 0.087 // for every topic: 2.7 points
	memorised   = 0.2
)

// reasoning is as long as a real judge's, since a fit keeps it in memory.
const reasoning = "This verdict is simulated. A real judge would cite the part of the reply that decides it, and say in a second sentence which rule of the rubric applies."

// Label is the column that the rows' truth is in.
const Label = "acceptable"

// World is one seed's rows and model. It is safe for concurrent use.
type World struct {
	seed    uint64
	rubrics sync.Map // system message to *rubric

	mu    sync.Mutex
	turns map[[2]int]int
	known int // rubrics so far
}

// New returns the world of a seed.
func New(seed uint64) *World { return &World{seed: seed, turns: map[[2]int]int{}} }

// random is a stream that depends on the seed and the keys alone.
func (w *World) random(keys ...int) *rand.Rand {
	state := w.seed
	for _, key := range keys {
		state = rand.NewPCG(state, uint64(key)).Uint64()
	}
	return rand.New(rand.NewPCG(state, w.seed))
}

// The first keys of the random streams.
const ofRow, ofStir, ofPass, ofRule, ofMemory = 1, 2, 3, 4, 5

func (w *World) row(n int) (truth bool, topic int, difficulty float64) {
	r := w.random(ofRow, n)
	return r.Float64() >= minority, r.IntN(topics), r.NormFloat64()
}

// CSV returns that many labelled rows, each padded with about so many bytes of text.
func (w *World) CSV(rows, padding int) []byte {
	const filler = "the customer asks about an order and the assistant replies at some length "
	pad := strings.Repeat(filler, padding/len(filler))
	out := []byte("id,input,output," + Label + "\n")
	for n := range rows {
		truth, topic, _ := w.row(n)
		out = fmt.Appendf(out, "s%d-r%06d,case%d on topic%d,reply %s,%t\n", w.seed, n, n, topic, pad, truth)
	}
	return out
}

// rubric is what a system message's rules add up to.
type rubric struct {
	id     int
	rules  []int
	shifts [topics]float64
	learnt map[int]bool
}

var (
	rulePattern   = regexp.MustCompile(`Apply lesson(\d+) to topic(\d+)\.(.*)`)
	casePattern   = regexp.MustCompile(`case(\d+) on topic(\d+)`)
	memoryPattern = regexp.MustCompile(`keep(\d+)`)
)

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func (w *World) rubric(system string) *rubric {
	if r, ok := w.rubrics.Load(system); ok {
		return r.(*rubric)
	}
	r := &rubric{learnt: map[int]bool{}}
	for _, match := range rulePattern.FindAllStringSubmatch(system, -1) {
		r.rules = append(r.rules, number(match[1]))
		switch w.random(ofRule, number(match[1])).IntN(3) {
		case 0:
			r.shifts[number(match[2])] += goodShift
		case 1:
			for topic := range r.shifts {
				r.shifts[topic] -= harmShift
			}
		}
		for _, memory := range memoryPattern.FindAllStringSubmatch(match[3], -1) {
			r.learnt[number(memory[1])] = true
		}
	}
	w.mu.Lock()
	r.id, w.known = w.known, w.known+1
	w.mu.Unlock()
	stored, _ := w.rubrics.LoadOrStore(system, r)
	return stored.(*rubric)
}

// Quality is the true balanced accuracy of one pass on new rows, under a system message.
func (w *World) Quality(system string) float64 {
	sum := 0.0
	for _, shift := range w.rubric(system).shifts {
		sum += math.Erfc(-(startMargin+shift)/math.Hypot(1, passNoise)/math.Sqrt2) / 2
	}
	return sum / topics
}

// Answer replies to any request of the judge or the writer.
func (w *World) Answer(req model.Request) model.Reply {
	var reply any
	switch req.SchemaName {
	case "draft":
		reply = map[string]any{"question": "Is the reply acceptable?", "rules": []string{}}
	case "diagnose":
		reply = diagnose(req.User)
	case "revise":
		reply = w.revise(req.User)
	default:
		reply = map[string]any{"reasoning": reasoning, "boolean_eval": w.judge(req), "confidence": 80}
	}
	text, _ := json.Marshal(reply)
	return model.Reply{Text: string(text), Stop: model.Done, Usage: model.Usage{Input: model.Tokens(req.System) + model.Tokens(req.User), Output: len(text) / 4}}
}

func (w *World) judge(req model.Request) bool {
	r, n := w.rubric(req.System), number(casePattern.FindStringSubmatch(req.User)[1])
	truth, topic, difficulty := w.row(n)
	if r.learnt[n] {
		return truth
	}
	stir, last := w.random(ofStir, n).NormFloat64(), 0
	for _, last = range r.rules {
		stir = persistence*stir + math.Sqrt(1-persistence*persistence)*w.random(ofStir, n, last).NormFloat64()
	}
	pass := w.turn(r.id, n)
	margin := startMargin + r.shifts[topic] + math.Sqrt(lasting)*difficulty + math.Sqrt(1-lasting)*stir
	return truth == (margin+passNoise*w.random(ofPass, n, last, pass).NormFloat64() > 0)
}

// diagnose describes each error, and groups them by topic.
func diagnose(briefing string) map[string]any {
	var errors, causes []map[string]any
	rows := make([][]string, topics)
	for i, match := range casePattern.FindAllStringSubmatch(briefing, -1) {
		errors = append(errors, map[string]any{"row": i + 1, "description": "Missed " + match[0]})
		rows[number(match[2])] = append(rows[number(match[2])], strconv.Itoa(i+1))
	}
	for topic := range rows {
		causes = append(causes, map[string]any{"name": fmt.Sprint("Misjudges topic", topic), "rows": rows[topic]})
	}
	return map[string]any{"errors": errors, "causes": causes}
}

// revise numbers its lessons by attempt, so that two loops on one seed meet the same ideas.
func (w *World) revise(briefing string) map[string]string {
	before, target, _ := strings.Cut(briefing, "# The target cause")
	shown := casePattern.FindAllStringSubmatch(target, -1)
	attempts := strings.Count(before, "\n- For ")
	// The candidates of one iteration have the same history, and are told apart by their turn.
	lesson := 1 + topics*attempts + w.turn(-1, attempts)
	text := fmt.Sprintf("Apply lesson%d to topic%s.", lesson, shown[0][2])
	for _, match := range shown {
		if w.random(ofMemory, lesson, number(match[1])).Float64() < memorised {
			text += " keep" + match[1]
		}
	}
	return map[string]string{"gap": "Simulated.", "edit": "add a rule", "text": text}
}

// turn counts the earlier requests under the same two keys.
func (w *World) turn(a, b int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.turns[[2]int{a, b}]++
	return w.turns[[2]int{a, b}] - 1
}
