package sim

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
)

// rowsIn lists the numbers of the rows that a text shows, each once.
func rowsIn(text string) []int {
	var rows []int
	for _, match := range casePattern.FindAllStringSubmatch(text, -1) {
		if n := number(match[1]); !slices.Contains(rows, n) {
			rows = append(rows, n)
		}
	}
	return rows
}

// memorise names that share of the rows, in words that the guards cannot tell from a rule.
func (w *World) memorise(rows []int, share float64, lesson int) string {
	var text strings.Builder
	for _, n := range rows {
		if w.random(ofMemory, lesson, n).Float64() < share {
			fmt.Fprintf(&text, " k%d", n)
		}
	}
	return text.String()
}

func (w *World) draft(briefing string) map[string]any {
	rules := []string{}
	if memory := w.memorise(rowsIn(briefing), w.scenario.draftMemory, 0); memory != "" {
		rules = append(rules, "Remember"+memory)
	}
	return map[string]any{"question": "Is the reply acceptable?", "rules": rules}
}

// diagnose describes each error, and groups them by topic.
func (w *World) diagnose(briefing string) map[string]any {
	var errors, causes []map[string]any
	byTopic := make([][]string, topics)
	for i, n := range rowsIn(briefing) {
		_, topic, _ := w.row(n)
		errors = append(errors, map[string]any{"row": i + 1, "description": fmt.Sprint("Missed a point of topic", topic)})
		byTopic[topic] = append(byTopic[topic], strconv.Itoa(i+1))
	}
	for topic, rows := range byTopic {
		causes = append(causes, map[string]any{"name": fmt.Sprint("Misjudges topic", topic), "rows": rows})
	}
	return map[string]any{"errors": errors, "causes": causes}
}

// revise writes a rule for each of the three topics with the most errors. A loop that takes one rule uses the first.
func (w *World) revise(briefing string) map[string]any {
	_, shown, _ := strings.Cut(briefing, "# Rows that the judge gets wrong")
	failing, _, _ := strings.Cut(shown, "# Rows like them")
	errors, order := make([]int, topics), make([]int, topics)
	for _, n := range rowsIn(failing) {
		_, topic, _ := w.row(n)
		errors[topic]++
	}
	for topic := range order {
		order[topic] = topic
	}
	slices.SortStableFunc(order, func(a, b int) int { return errors[b] - errors[a] })

	// The candidates of one iteration have the same briefing, and are told apart by their turn.
	idea := hash(briefing)
	lesson := 1 + w.random(ofLesson, idea, w.turn(idea, -1)).IntN(1_000_000)
	var rules []string
	for i, topic := range order[:3] {
		if errors[topic] >= w.scenario.leastPattern {
			rules = append(rules, fmt.Sprintf("Apply lesson%d to topic%d.", lesson+i, topic))
		}
	}
	if len(rules) == 0 {
		return map[string]any{"gap": "Simulated.", "edit": "no change", "text": ""}
	}
	rules[0] += w.memorise(rowsIn(shown), w.scenario.editMemory, lesson)
	return map[string]any{"gap": "Simulated.", "edit": "add a rule", "text": rules[0], "more_rules": rules[1:]}
}

func hash(text string) int { return int(crc32.ChecksumIEEE([]byte(text)) >> 1) }
