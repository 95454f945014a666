package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/phost-project/phost/host"
	"github.com/phost-project/phost/internal/strict"
	"github.com/phost-project/phost/policies"
)

// loadFlags adds the flags of every command that loads policies.
func loadFlags(cmd *cobra.Command, console *console, c *host.Config) {
	c.Shipped, c.Log, c.Settings = policies.Shipped(), console.log, map[string]string{}
	cmd.Flags().Var(pairs(c.Settings), "set", "a policy's setting, as `POLICY.KEY=VALUE`; every policy has deadline, memory and sha256")
	cmd.Flags().StringVar(&c.Runtime, "runtime", "", "what runs Wasm: wazero (the default) or wasmtime")
	completeWith(cmd, "runtime", cobra.ShellCompDirectiveNoFileComp, "wazero", "wasmtime")
}

// policyFlags adds those, and the choice of policies.
func policyFlags(cmd *cobra.Command, console *console, c *host.Config) {
	cmd.Flags().StringArrayVarP(&c.Policies, "policy", "p", nil,
		"a .wasm `file`, a go-plugin program or a shipped policy's name; a later one takes the hooks it shares")
	readsFiles(cmd.Flags(), "policy")
	completeWith(cmd, "policy", cobra.ShellCompDirectiveDefault, shippedNames()...)
	loadFlags(cmd, console, c)
}

func modelFlag(f *pflag.FlagSet, models *map[string]string) {
	*models = map[string]string{}
	f.Var(pairs(*models), "model", "a model's file to stand in for place, scale, forecast or POLICY.MODEL, as `NAME=FILE`")
	holdsPath(f, "model")
}

func seedFlag(cmd *cobra.Command, c *host.Config) {
	cmd.Flags().Uint64Var(&c.Seed, "seed", 1, "the source of all randomness")
}

func mapFlag(cmd *cobra.Command, columns map[string]string) {
	cmd.Flags().Var(pairs(columns), "map", "a column that a table spells otherwise, as `NAME=COLUMN`")
}

func gpuFlags(cmd *cobra.Command, c *host.GPUConfig) {
	c.Floor, c.Ceiling = map[string]string{}, map[string]string{}
	f := cmd.Flags()
	f.StringVar(&c.GPU, "gpu", "", "emulated, a sweep TABLE.csv to emulate, a card's UUID, or opencl (default a real card, else emulated)")
	f.BoolVar(&c.ControlClocks, "control-clocks", false, "allow setting a real card's clocks, which are restored afterwards")
	f.Var(pairs(c.Floor), "floor", "the lowest core_mhz, memory_mhz or power_limit_w to set, as `KEY=N`")
	f.Var(pairs(c.Ceiling), "ceiling", "the highest to set, as `KEY=N`")
	readsFiles(f, "gpu")
	completeWith(cmd, "gpu", cobra.ShellCompDirectiveDefault, "emulated", "opencl")
}

func shippedNames() (names []string) {
	for _, p := range policies.Shipped() {
		names = append(names, p.Name())
	}
	return names
}

// completeWith offers a flag's values to the shell. Where none fits, the directive
// says whether to offer files.
func completeWith(cmd *cobra.Command, flag string, directive cobra.ShellCompDirective, values ...string) {
	err := cmd.RegisterFlagCompletionFunc(flag, func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return slices.DeleteFunc(slices.Clone(values), func(v string) bool { return !strings.HasPrefix(v, typed) }), directive
	})
	if err != nil {
		panic(err) // there is no such flag
	}
}

// pairs is a flag of the form KEY=VALUE that may be repeated. Unlike pflag's own,
// it leaves commas and quotes in the value alone.
type pairs map[string]string

func (p pairs) Set(text string) error {
	key, value, ok := strings.Cut(text, "=")
	if !ok || key == "" {
		return errors.New("write it as NAME=VALUE")
	}
	p[strings.TrimSpace(key)] = strings.TrimSpace(value)
	return nil
}

func (pairs) String() string { return "" }
func (pairs) Type() string   { return "pairs" }

// explainFlag suggests the nearest flag to an unknown one.
func explainFlag(cmd *cobra.Command, err error) error {
	unknown := new(pflag.NotExistError)
	if !errors.As(err, &unknown) || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return strict.Unknown("flag", "--"+unknown.GetSpecifiedName(), names)
}

// exactly is cobra.ExactArgs, with a message that says what is wanted.
func exactly(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > n {
			return fmt.Errorf("%q is one argument too many; the form is: %s", args[n], cmd.UseLine())
		}
		if len(args) < n {
			return fmt.Errorf("an argument is missing; the form is: %s", cmd.UseLine())
		}
		return nil
	}
}
