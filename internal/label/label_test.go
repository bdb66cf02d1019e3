package label

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/judgefit/judgefit/internal/seeded"
)

func TestValuesSurviveJSON(t *testing.T) {
	values := rapid.OneOf(
		rapid.Just(Value{}), rapid.Map(rapid.Bool(), Bool), rapid.Map(rapid.String(), Choice), rapid.Map(rapid.Float64Range(-1e9, 1e9), Number),
		rapid.Map(rapid.SliceOf(rapid.String()), func(options []string) Value { return Set(options...) }),
	)
	rapid.Check(t, func(t *rapid.T) {
		var back Value
		value := values.Draw(t, "value")
		data, err := json.Marshal(value)
		if err != nil || json.Unmarshal(data, &back) != nil || back != value {
			t.Fatalf("%#v went through %s to %#v", value, data, back)
		}
	})
}

func TestSetsIgnoreOrderAndRepeats(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options := rapid.SliceOf(rapid.String()).Draw(t, "options")
		shuffled := rapid.Permutation(slices.Concat(options, options)).Draw(t, "shuffled")
		if set := Set(options...); set != Set(shuffled...) || set.IsZero() {
			t.Fatalf("%q and %q differ", options, shuffled)
		}
	})
}

func TestNegativeZeroIsZero(t *testing.T) {
	if got := Number(math.Copysign(0, -1)).String(); got != "0" {
		t.Errorf("got %s", got)
	}
}
