// Serve starts a fake Datadog on loopback, with sample queues, a fake pup and a simulated
// model, so that judgefit can be tried from queue to evaluator without an account:
//
//	go run ./internal/datadog/datadogtest/serve [-faults versioned,no-write] [-traces N]
//
// It prints the environment to export in another shell, and serves until interrupted.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
)

func main() {
	datadogtest.RunAsPup()
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// console stands in for a test: it prints what the fake objects to.
type console struct{ cleanups []func() }

func (*console) Errorf(format string, args ...any) { log.Printf(format, args...) }
func (c *console) Cleanup(f func())                { c.cleanups = append(c.cleanups, f) }

func run() error {
	names := flag.String("faults", "", "faults to show, separated by commas; an unknown one lists them all")
	traces := flag.Int("traces", 0, `add the queue "Many traces" with this many rows`)
	latency := flag.Duration("latency", 0, "time added to each request")
	flag.Parse()
	faults, err := datadogtest.ParseFaults(strings.Fields(strings.ReplaceAll(*names, ",", " "))...)
	if err != nil {
		return err
	}
	faults.Latency = *latency
	queues := datadogtest.Samples()
	if *traces > 0 {
		queues = append(queues, datadogtest.Traces(*traces))
	}
	dir, err := os.MkdirTemp("", "fake-datadog-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	var c console
	fake := datadogtest.New(&c, queues...)
	fake.Set(faults)
	fake.AnswerWith(datadogtest.SimulateWithDemo)
	fake.InstallPup(dir)
	fake.AddEvaluator("taken", false)
	fake.AddEvaluator("taken-and-enabled", true)
	describe(fake, dir, queues)
	<-ctx.Done()
	for _, cleanup := range c.cleanups {
		cleanup()
	}
	return nil
}

// describe prints a shell script, which can be pasted or sourced.
func describe(fake *datadogtest.Server, pupDir string, queues []*datadogtest.Queue) {
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	for _, entry := range fake.Env() {
		if name, value, _ := strings.Cut(entry, "="); name != "PATH" {
			fmt.Printf("export %s=%s\n", name, quote(value))
		}
	}
	fmt.Printf("export PATH=%s:\"$PATH\"\n\n# A fake Datadog is serving until you interrupt it. Its queues:\n", quote(pupDir))
	for _, q := range queues {
		fmt.Printf("#   %-20q %3d %s rows\n", q.Name, len(q.Rows), q.Rows[0].Type)
	}
	fmt.Printf("# Its model, datadog/openai/%s, is no language model: it reads a cue planted in the rows, or looks up the demo's labels.\n", datadogtest.Model)
	fmt.Printf("# To enable an evaluator, and have it score the rows: curl -X POST \"$DD_API_URL%sNAME\"\n", datadogtest.EnablePath)
	fmt.Printf("# Start with: judgefit inspect %q --backend api\n", queues[0].Name)
}
