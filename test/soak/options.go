package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"time"
)

type options struct {
	seed     uint64
	faults   int
	quiet    time.Duration
	patience time.Duration
}

func parseOptions(args []string) (options, error) {
	var opts options
	flags := flag.NewFlagSet("soak", flag.ContinueOnError)
	flags.Uint64Var(&opts.seed, "seed", 0, "Decides the faults and what users do. 0 picks one.")
	flags.IntVar(&opts.faults, "faults", 1000, "The number of faults that must hit.")
	// The default outlasts the operator's longest wait between two tries.
	flags.DurationVar(&opts.quiet, "quiet", 35*time.Second, "How long the operator must send nothing at the end.")
	flags.DurationVar(&opts.patience, "patience", 3*time.Minute, "How long it may take to converge and fall silent.")
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	switch {
	case flags.NArg() > 0:
		return opts, fmt.Errorf("unexpected argument %q; -h lists the flags", flags.Arg(0))
	case opts.faults < len(faultShares):
		return opts, fmt.Errorf("-faults is %d, but must be at least %d, one of each kind", opts.faults, len(faultShares))
	case opts.quiet <= 0 || opts.patience <= 0:
		return opts, errors.New("-quiet and -patience must be more than 0")
	}
	if opts.seed == 0 {
		opts.seed = 1 + rand.Uint64N(1_000_000)
	}
	return opts, nil
}
