// Package testseed makes property tests repeatable. A test file imports it
// for its effect; -rapid.seed on the command line still picks another seed.
package testseed

import (
	"flag"

	_ "pgregory.net/rapid" // registers the flags set below
)

func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}
