// Package sim is a simulated judge and writer for the benchmarks. The judge's errors
// respond to its rubric, and its true quality is known exactly. No figure from it says
// anything about a real model. Start at Scenario.
//
// A row has one of 8 topics and a margin; the judge is right when the margin and a
// pass's noise add up to more than 0. Seven tenths of the margin's variance is lasting
// difficulty, and each rule stirs the rest, which changes some answers in both directions.
// A row that the rubric has memorised is always right, which helps on no other row.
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

	lasting   = 0.7   // of the margin's variance
	passNoise = 0.095 // three passes differ on about 5% of rows
)

// Scenario is a kind of judge and writer.
type Scenario struct {
	Name string
	// margin is the mean on a topic, and blindMargin that on each of the first blindSpots topics.
	margin, blindMargin float64
	blindSpots          int
	// persistence is how much of a row's unlasting margin a rule leaves as it was.
	persistence float64
	// A rule mends a blind spot, is good for its topic, or is a little bad for all, with these chances.
	mends, helps, harms float64
	// draftMemory and editMemory are the shares of the rows it reads that the writer memorises.
	draftMemory, editMemory float64
	// leastPattern is how many errors of a topic the writer must see to write a rule for it.
	leastPattern int
}

// The scenarios.
var (
	// Memorises is a judge that is right on 87% of rows, whose writer learns every row that it reads and nothing else.
	Memorises = Scenario{Name: "memorises", margin: 1.13, persistence: 0.95, draftMemory: 1, editMemory: 1, leastPattern: 1}
	// Generalises is a judge that is right on 90% of the rows of five topics, and on 35% of the other three's.
	// Four rules in five for such a blind spot mend it.
	Generalises = Scenario{Name: "generalises", margin: 1.29, blindMargin: -0.39, blindSpots: 3, persistence: 0.95, mends: 0.8, editMemory: 0.2, leastPattern: 2}
	// SmallEffects is a judge that is right on 76% of rows. A rule changes 8% of its answers, and with
	// equal chance adds 2.4 points, adds none, or takes off 2.7.
	SmallEffects = Scenario{Name: "small effects", margin: 0.71, persistence: 0.83, helps: 1.0 / 3, harms: 1.0 / 3, editMemory: 0.2, leastPattern: 1}
)

const (
	helpShift = 0.9   // for one topic
	harmShift = 0.087 // for every topic
)

// reasoning is as long as a real judge's, since a fit keeps it in memory.
const reasoning = "This verdict is simulated. A real judge would cite the part of the reply that decides it, and say in a second sentence which rule of the rubric applies. Confidence: 80%"

// Label is the column that the rows' truth is in.
const Label = "acceptable"

// World is one seed's rows and model. It is safe for concurrent use.
type World struct {
	scenario Scenario
	seed     uint64
	rubrics  sync.Map // system message to *rubric

	mu    sync.Mutex
	turns map[[2]int]int
}

// New returns the world of a seed.
func New(scenario Scenario, seed uint64) *World {
	return &World{scenario: scenario, seed: seed, turns: map[[2]int]int{}}
}

// random is a stream that depends on the seed and the keys alone.
func (w *World) random(keys ...int) *rand.Rand {
	state := w.seed
	for _, key := range keys {
		state = rand.NewPCG(state, uint64(key)).Uint64()
	}
	return rand.New(rand.NewPCG(state, w.seed))
}

// The first keys of the random streams.
const ofRow, ofStir, ofPass, ofRule, ofMemory, ofLesson = 1, 2, 3, 4, 5, 6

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
	id      int
	rules   []int
	margins [topics]float64
	learnt  map[int]bool
}

var (
	rulePattern   = regexp.MustCompile(`Apply lesson(\d+) to topic(\d+)\.`)
	casePattern   = regexp.MustCompile(`case(\d+) on topic`)
	memoryPattern = regexp.MustCompile(` k(\d+)`)
)

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func (w *World) rubric(system string) *rubric {
	if r, ok := w.rubrics.Load(system); ok {
		return r.(*rubric)
	}
	s, r := w.scenario, &rubric{id: hash(system), learnt: map[int]bool{}}
	var mended [topics]bool
	for _, match := range rulePattern.FindAllStringSubmatch(system, -1) {
		lesson, topic := number(match[1]), number(match[2])
		r.rules = append(r.rules, lesson)
		luck := w.random(ofRule, lesson).Float64()
		switch {
		case luck < s.mends:
			mended[topic] = true
		case luck < s.mends+s.helps:
			r.margins[topic] += helpShift
		case luck < s.mends+s.helps+s.harms:
			for each := range r.margins {
				r.margins[each] -= harmShift
			}
		}
	}
	for topic := range r.margins {
		if topic < s.blindSpots && !mended[topic] {
			r.margins[topic] += s.blindMargin
		} else {
			r.margins[topic] += s.margin
		}
	}
	for _, memory := range memoryPattern.FindAllStringSubmatch(system, -1) {
		r.learnt[number(memory[1])] = true
	}
	stored, _ := w.rubrics.LoadOrStore(system, r)
	return stored.(*rubric)
}

// Quality is the true balanced accuracy of one pass on new rows, under a system message.
func (w *World) Quality(system string) float64 {
	sum := 0.0
	for _, margin := range w.rubric(system).margins {
		sum += math.Erfc(-margin/math.Hypot(1, passNoise)/math.Sqrt2) / 2
	}
	return sum / topics
}

// Answer replies to any request of the judge or the writer.
func (w *World) Answer(req model.Request) model.Reply {
	var reply any
	switch req.SchemaName {
	case "draft":
		reply = w.draft(req.User)
	case "diagnose":
		reply = w.diagnose(req.User)
	case "revise":
		reply = w.revise(req.User)
	default:
		reply = map[string]any{"reasoning": reasoning, "boolean_eval": w.judge(req)}
	}
	text, _ := json.Marshal(reply)
	return model.Reply{Text: string(text), Stop: model.Done, Usage: model.Usage{Input: model.Tokens(req.System) + model.Tokens(req.User), Output: len(text) / 4}}
}

func (w *World) judge(req model.Request) bool {
	r, n := w.rubric(req.System), rowsIn(req.User)[0]
	truth, topic, difficulty := w.row(n)
	if r.learnt[n] {
		return truth
	}
	persistence := w.scenario.persistence
	stir, last := w.random(ofStir, n).NormFloat64(), 0
	for _, last = range r.rules {
		stir = persistence*stir + math.Sqrt(1-persistence*persistence)*w.random(ofStir, n, last).NormFloat64()
	}
	pass := w.turn(r.id, n)
	margin := r.margins[topic] + math.Sqrt(lasting)*difficulty + math.Sqrt(1-lasting)*stir
	return truth == (margin+passNoise*w.random(ofPass, n, last, pass).NormFloat64() > 0)
}

// turn counts the earlier requests under the same two keys.
func (w *World) turn(a, b int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.turns[[2]int{a, b}]++
	return w.turns[[2]int{a, b}] - 1
}
