package corpus

import (
	"strings"
	"testing"
)

func TestAnswersThatOccurOnceWarnOfOthersUnseen(t *testing.T) {
	for want, sizes := range map[bool]map[string]int{
		true:  {"common": 46, "a": 1, "b": 1, "c": 1, "d": 1},
		false: {"common": 49, "a": 1},
	} {
		b := Balance{Usable: 50}
		b.warn(sizes)
		if got := strings.Contains(strings.Join(b.Warnings, " "), "about 8% of new rows"); got != want {
			t.Errorf("%v: the warnings are %q", sizes, b.Warnings)
		}
	}
}
