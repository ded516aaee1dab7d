// Penguin compares a legacy service with its rewrite, and follows a migration
// from its first difference to its last.
//
// Run "penguin help" for the commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

func commands() []*cobra.Command {
	return []*cobra.Command{
		newDiffCommand(),
		newProxyCommand(),
		newReportCommand(),
		newRampCommand(),
		newPhantomCommand(),
		newRetireCommand(),
		newCheckCommand(),
		newMetricsCommand(),
		newServeCommand(),
		newGoldenCommand(),
	}
}

// The exit codes are those of diff(1).
const (
	exitOK      = 0
	exitFailed  = 1 // the command worked, and the answer is no
	exitTrouble = 2 // there is no answer
)

// An exitCode is the error of a command that has already said all there is to
// say. Any other error is printed, and is trouble.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run is the whole program. The end of ctx asks the command to finish.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(append([]string{}, args...)) // nil would stand for os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	s := newScreen(cmd, stderr)
	s.printf("%s ", paint(red, cmd.CommandPath()+":"))
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		s.printf("%s\n", strings.ReplaceAll(line, "\t", "  "))
	}
	_ = s.flush() // there is nowhere left to report it
	return exitTrouble
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "penguin",
		Short: "Replace legacy code safely",
		Long: `Penguin compares legacy code (the control) with its replacement (the candidate).

Exit codes: 0 all is well, 1 the answer is no, 2 trouble.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addChoice(root, root.PersistentFlags(), "color", "colour the output", "auto", "always", "never")
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(commands()...)
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
