package wire

import (
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/judgefit/judgefit/internal/model"
)

// longestPause is a whole rate window. A later reset is a daily limit, which a 429 will explain.
const longestPause = time.Minute

// retryAfter returns how long an unsuccessful response asks us to wait, or 0.
func retryAfter(h http.Header, now time.Time) time.Duration {
	if ms, err := time.ParseDuration(h.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(ms, 0)
	}
	if seconds, err := time.ParseDuration(h.Get("Retry-After") + "s"); err == nil {
		return max(seconds, 0)
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(at.Sub(serverTime(h, now)), 0)
	}
	return pause(h, model.Usage{}, now)
}

var delayWords = regexp.MustCompile(`(?i)(?:retry_?delay|retry[_ ]after|retry in|try again in)\W+((?:[\d.]+(?:ms|[hms]))+\b|[\d.]+)( minute)?`)

// DelayIn returns the wait that an error's text asks for, or 0. A bare number is of seconds.
func DelayIn(text string) time.Duration {
	found := delayWords.FindStringSubmatch(text)
	if found == nil {
		return 0
	}
	if wait, err := time.ParseDuration(found[1]); err == nil {
		return wait
	}
	number, _ := strconv.ParseFloat(found[1], 64) // 0 if it is none
	if found[2] != "" {
		number *= 60
	}
	return time.Duration(number * float64(time.Second))
}

// Pause returns how long to wait before the next request, when a reply's rate headers say
// that there is no room left for another like it, and otherwise 0.
func Pause(h http.Header, used model.Usage) time.Duration { return pause(h, used, time.Now()) }

func pause(h http.Header, used model.Usage, now time.Time) time.Duration {
	input := used.Input + used.CacheWrite
	var longest time.Duration
	for _, limit := range []struct {
		remaining, reset string
		need             int
	}{
		{"X-Ratelimit-Remaining-Requests", "X-Ratelimit-Reset-Requests", 1},
		{"X-Ratelimit-Remaining-Tokens", "X-Ratelimit-Reset-Tokens", input + used.Output},
		{"Anthropic-Ratelimit-Requests-Remaining", "Anthropic-Ratelimit-Requests-Reset", 1},
		{"Anthropic-Ratelimit-Tokens-Remaining", "Anthropic-Ratelimit-Tokens-Reset", input + used.Output},
		{"Anthropic-Ratelimit-Input-Tokens-Remaining", "Anthropic-Ratelimit-Input-Tokens-Reset", input},
		{"Anthropic-Ratelimit-Output-Tokens-Remaining", "Anthropic-Ratelimit-Output-Tokens-Reset", used.Output},
	} {
		// Azure sends -1 where it does not know.
		if left, err := strconv.Atoi(h.Get(limit.remaining)); err != nil || left < 0 || left >= max(limit.need, 1) {
			continue
		}
		// OpenAI gives a length of time, and Anthropic a moment.
		wait, _ := time.ParseDuration(h.Get(limit.reset))
		if at, err := time.Parse(time.RFC3339, h.Get(limit.reset)); err == nil {
			wait = at.Sub(serverTime(h, now))
		}
		longest = max(longest, wait)
	}
	return min(longest, longestPause)
}

// serverTime prefers the response's own date, since our clock may be off.
func serverTime(h http.Header, now time.Time) time.Time {
	if at, err := http.ParseTime(h.Get("Date")); err == nil {
		return at
	}
	return now
}
