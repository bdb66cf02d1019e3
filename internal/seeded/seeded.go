// Package seeded fixes the seed of the property tests that import it, so that a run of
// the tests can be repeated. -rapid.seed=0 draws a fresh one.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
