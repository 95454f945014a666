package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/phost-project/phost/host"
	"github.com/phost-project/phost/internal/outfile"
)

func runCommand(console *console) *cobra.Command {
	c := host.RunConfig{Map: map[string]string{}, Progress: console.progress}
	var configFile string
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run policies on a built-in workload",
		Example: `  phost run --policy dyno.wasm
  phost run --policy all-gpu --workload linear-road/q1 --rate normal:1000 --simulate
  phost run --workload linear-road/q3 --input cars.dat --output counts.csv
  phost run --policy ds2 --workload wordcount --rate taxi.csv --step 1m --peak 100000
  phost run --policy even --workload topn`,
		Args: exactly(0),
	}
	policyFlags(cmd, console, &c.Config)
	modelFlag(cmd.Flags(), &c.Models)
	f := cmd.Flags()
	f.SortFlags = false
	f.StringArrayVar(&c.Shadows, "shadow", nil, "a `policy` that sees each request and acts on nothing; the summary compares it")
	f.BoolVar(&c.Watch, "watch", false, "swap a policy whenever its file changes; best with --realtime")
	f.StringVar(&c.Record, "record", "", "keep every decision in a new SQLite `file`")
	seedFlag(cmd, &c.Config)
	f.StringVarP(&c.Workload, "workload", "w", "", "linear-road/q1, q2 or q3, wordcount, iteration, topn, or a TOML plan or topology (default linear-road/q2; wordcount for scaling policies, topn for scheduling ones)")
	f.StringVar(&c.Cluster, "cluster", "", "the simulated cluster of wordcount, iteration, topn or a topology, a TOML `file`")
	f.StringVar(&c.Input, "input", "", "Linear Road tuples from a `file`, in place of generated ones")
	mapFlag(cmd, c.Map)
	f.StringVar(&c.Rate, "rate", "", "tuples a second: 1000, normal:1000, wave, a CSV trace, or on a cluster ramp (default wave, or ramp for scheduling)")
	f.Float64Var(&c.Peak, "peak", 0, "rescale the trace, wave or ramp to this highest `rate`")
	f.DurationVar(&c.Step, "step", 0, "how long each row of a trace lasts (default 1s)")
	f.DurationVar(&c.Duration, "duration", 0, "stream time to run (default all of the input or trace, else 30m, 3h with a clock policy, or 4h on a cluster)")
	f.DurationVar(&c.Warmup, "warmup", 0, "stream time to leave out of the figures")
	f.BoolVar(&c.Simulate, "simulate", false, "take all times from the profile; the same seed gives the same results")
	f.StringVar(&c.Profile, "profile", "", "the cost profile of emulated devices, a TOML `file`")
	f.StringVar(&c.MaxLatency, "max-latency", "", "the `limit` on mean latency, such as 2ms (default none, or a topology's own); 2ms,1.5ms@1h changes it")
	f.StringVar(&c.MaxPower, "max-power", "", "the `limit` on the card's mean power, such as 80W; it may change likewise")
	gpuFlags(cmd, &c.GPUConfig)
	f.DurationVar(&c.ClockInterval, "clock-interval", 0, "the least time between two changes of the clocks (default 1s)")
	f.IntVar(&c.ClockStepMHz, "clock-step", 0, "the most that the core clock moves in one change, in `MHz`")
	f.StringVar(&c.SavedSweep, "saved-sweep", "", "a sweep `table` for the clock policy to start from")
	f.BoolVar(&c.Prefetch, "prefetch", false, "ask for the next placement while the current batch runs")
	f.BoolVar(&c.Realtime, "realtime", false, "run one batch a second, in place of back to back")
	f.DurationVar(&c.TrainEvery, "train-every", 0, "stream time between trainings (default 10s)")
	f.DurationVar(&c.ForecastStep, "forecast-step", 0, "stream time for each of a forecast's five steps (default 1m)")
	f.IntVar(&c.MaxMoves, "max-moves", 0, "the most running `tasks` to move at once (default any number)")
	f.DurationVar(&c.CoolDown, "cool-down", 0, "the least stream time between rescales, or between moves (default none)")
	f.StringVarP(&c.Output, "output", "o", "", "write the query's rows to a CSV `file`")
	f.StringVar(&configFile, "config", "", "a TOML `file` of these flags; the command line wins")
	readsFiles(f, "shadow", "workload", "cluster", "input", "rate", "profile", "saved-sweep")
	completeWith(cmd, "shadow", cobra.ShellCompDirectiveDefault, shippedNames()...)
	completeWith(cmd, "workload", cobra.ShellCompDirectiveDefault, "linear-road/q1", "linear-road/q2", "linear-road/q3", "wordcount", "iteration", "topn")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c.Stdin, c.Stdout = cmd.InOrStdin(), console.stdout
		if configFile != "" {
			if err := applyConfig(f, configFile, c.Stdin); err != nil {
				return err
			}
		}
		if err := outfile.CheckApart(c.Output, configFile); err != nil {
			return err
		}
		if c.Output == "-" || c.Output == "/dev/stdout" {
			// The rows are the result, and nothing may come between them.
			c.Output, c.Progress, console.stdout = "-", nil, console.stderr
		}
		c.Started = func(s host.Setup) {
			if console.json {
				console.remark(setupText(s))
			} else {
				_ = console.result(nil, func() string { return setupText(s) }) // the summary will meet the same error
			}
		}
		s, err := host.Run(cmd.Context(), c)
		if s != nil {
			err = errors.Join(console.result(s, func() string { return summaryText(s) }), err)
		}
		switch {
		case err != nil:
			return err
		case s.Interrupted:
			return errors.New("interrupted; the figures cover the batches so far")
		case s.Faults > 0:
			return errFaulted
		}
		return nil
	}
	return cmd
}
