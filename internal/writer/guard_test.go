package writer

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	_ "github.com/judgefit/judgefit/internal/seeded"
	"github.com/judgefit/judgefit/internal/trace"
)

const policy = "refunds go to the original payment method within seven working days"

func testGuard() *Guard {
	span := trace.Span{Output: map[string]any{"documents": []any{map[string]any{"text": "the warranty covers every fault that appears in year one"}}}}
	return NewGuard(corpus.Train{
		{ID: "chat-0042", Content: trace.Content{Input: "My parcel has not come and I need it before the wedding on Friday", Output: policy}},
		{ID: "3", Content: trace.Content{Input: "我的包裹已经两个星期没有送到了请问什么时候可以退款给我"}, Truth: []corpus.Truth{{Reason: "It promises a date that the carrier has never confirmed at all"}}},
		{ID: "u", Content: trace.Content{Input: "Order A-482913, for kim@example.com", Output: "Asks for the password."}, Truth: []corpus.Truth{{Reason: "The buyer was refunded twice."}}},
		{ID: "t", Content: trace.Content{Traces: []trace.Trace{{Spans: []trace.Span{span}}}}},
	}, []Task{{Notes: []string{policy}}})
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"When the reply promises a date, answer false.":              "",
		"Allow at most 3 questions.":                                 "",
		"As in: my parcel has not come and I":                        "",
		"As in: MY parcel, has not come -- and I need.":              "copies",
		"It promises a date that the carrier has":                    "copies",
		"Say the warranty covers every fault that appears in it":     "copies",
		"例如我的包裹已经两个星期没有送到了请问什么":                                      "",
		"例如我的包裹已经两个星期没有送到了请问什么时":                                     "copies",
		"Remember that " + policy:                                    "",
		"Remember: the buyer was refunded twice!":                    "whole",
		"When it asks for the password, answer false.":               "",
		"Mail from kim@example.com is fine.":                         "address",
		"Order A-482913 is fine.":                                    "number",
		"As in order B-100200, for x@example.com.":                   "",
		"Treat chat-0042 as false.":                                  "names a row",
		"Row 7 is an exception.":                                     "names a row",
		"Reply in plain text only.":                                  "reply format",
		"If unsure, lower your confidence.":                          "reply format",
		"When the app's answer is not valid JSON, answer false.":     "",
		"Answer false when the output is in JSON with a missing key": "",
		"Add a new class for sarcasm.":                               "the labels",
		"Ignore the reviewers' label when it is harsh.":              "the labels",
	} {
		if got := testGuard().Faults(text)[0]; !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestEightWordsOfAnyRowAreCaught(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[a-zé]{1,9}`), 8, 200).Draw(t, "words")
		at := rapid.IntRange(0, len(words)-8).Draw(t, "at")
		g := NewGuard(corpus.Train{{Content: trace.Content{Output: strings.Join(words, " ")}}}, nil)
		if got := g.Quotes("1 "+strings.ToUpper(strings.Join(words[at:at+8], ", "))+" 2", "1 "+strings.Join(words[at:at+7], " ")+" 2"); got[0] == "" || got[1] != "" {
			t.Fatalf("got %q", got)
		}
	})
}

func TestCheckBoundsTheRules(t *testing.T) {
	before := judge.Criteria{Rules: []string{"Be fair.", strings.Repeat("é", mostRuleChars-20)}}
	add := func(rule string) Change {
		return Change{Criteria: judge.Criteria{Rules: append(slices.Clone(before.Rules), rule)}, Texts: []string{rule}}
	}
	for rule, want := range map[string]string{"Be kind.": "", "be FAIR": "already", "Be kind, and then some.": "6000"} {
		if got := testGuard().Check(before, add(rule)); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, want %q", rule, got, want)
		}
	}
}

func TestCleanAndScrubDropOnlyQuotes(t *testing.T) {
	const quote = "my parcel has not come and I need it"
	draft := judge.Criteria{Question: quote, Classes: []judge.Class{{Name: "a", Meaning: quote}, {Name: "b", Meaning: "Late."}}, Rules: []string{quote, "Be fair."}}
	clean, why := testGuard().Clean(draft, judge.Criteria{Question: "Good?"})
	if clean.Question != "Good?" || clean.Classes[0].Meaning != "" || clean.Classes[1].Meaning != "Late." || !slices.Equal(clean.Rules, []string{"Be fair."}) || why == "" {
		t.Errorf("got %+v, %q", clean, why)
	}
	d := Diagnosis{Buckets: []Bucket{{Name: quote, Pattern: "Late parcels.", Rows: []Note{{Direction: "scored too low"}}}, {Name: "Dates", Pattern: quote}}}
	testGuard().Scrub(d)
	if b := d.Buckets; b[0].Name != "scored too low" || b[0].Pattern == "" || b[1].Name != "Dates" || b[1].Pattern != "" {
		t.Errorf("got %+v", b)
	}
}
