// Command quickstart is the README's first program.
package main

import (
	"context"
	"fmt"

	"github.com/penguin/penguin/experiment"
)

func oldTax(context.Context) (int, error) { return 1985 / 10, nil }
func newTax(context.Context) (int, error) { return (1985 + 5) / 10, nil }

func main() {
	tax, err := experiment.Run(context.Background(), oldTax, newTax)
	fmt.Println(tax, err)
}
