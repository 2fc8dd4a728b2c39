package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type options struct {
	scenarios []string
	sizes     []int
	foreign   int
	samples   int
	triggers  int
	targets   int
	cycles    int
	members   int
	rollouts  int
	applied   int
	large     int
	clusters  int
	reported  int
	env       []string
}

func parseOptions(args []string) (options, error) {
	var opts options
	known := scenarioNames()
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	scenarios := flags.String("scenarios", strings.Join(known, ","), "The scenarios to run.")
	sizes := flags.String("installs", "100,1000",
		"The numbers of installs at which to run create and the scenarios at scale.")
	flags.IntVar(&opts.foreign, "foreign", targetForeignObjects,
		"The number of foreign Secrets, and of foreign ConfigMaps.")
	flags.IntVar(&opts.samples, "samples", 200, "The number of edits, and of repairs, at each size.")
	flags.IntVar(&opts.triggers, "triggers", targetTriggers, "The number of RolloutTriggers. Each follows two Rollouts.")
	flags.IntVar(&opts.targets, "targets", 30, "The number of remote targets to add.")
	flags.IntVar(&opts.cycles, "cycles", 200, "The number of remote targets to add and remove again.")
	flags.IntVar(&opts.members, "members", 100, "The number of targets in the set.")
	flags.IntVar(&opts.rollouts, "rollouts", 1000,
		"The number of Rollouts to reload, each with ten Secrets and ten ConfigMaps.")
	flags.IntVar(&opts.applied, "applied", targetAppliedConfigMaps, "The number of large ConfigMaps beside reload.")
	flags.IntVar(&opts.large, "large", targetLargeSpecs, "The number of specs of the largest size.")
	flags.IntVar(&opts.clusters, "clusters", 200, "The number of clusters in the fleet, each with 100 reports.")
	flags.IntVar(&opts.reported, "reported", 5000, "The number of Rollouts that the agent reports on.")
	flags.Func("env", "NAME=value for the operator, over what config/manager sets. May be repeated.",
		func(value string) error {
			if !strings.Contains(value, "=") {
				return errors.New("must be NAME=value")
			}
			opts.env = append(opts.env, value)
			return nil
		})
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	if flags.NArg() > 0 {
		return opts, fmt.Errorf("unexpected argument %q; -h lists the flags", flags.Arg(0))
	}
	if min(opts.foreign, opts.samples, opts.triggers, opts.targets, opts.rollouts, opts.cycles) < 1 {
		return opts, errors.New("-foreign, -samples, -triggers, -targets, -rollouts and -cycles must be at least 1")
	}
	if min(opts.clusters, opts.reported, opts.applied, opts.large, opts.members) < 1 {
		return opts, errors.New("-clusters, -reported, -applied, -large and -members must be at least 1")
	}

	for name := range strings.SplitSeq(*scenarios, ",") {
		if !slices.Contains(known, name) {
			return opts, fmt.Errorf("-scenarios has %q, which is none of %s", name, strings.Join(known, ", "))
		}
		opts.scenarios = append(opts.scenarios, name)
	}
	for text := range strings.SplitSeq(*sizes, ",") {
		size, err := strconv.Atoi(text)
		if err != nil || size < 1 {
			return opts, fmt.Errorf("-installs has %q, which is not a positive number", text)
		}
		opts.sizes = append(opts.sizes, size)
	}
	return opts, nil
}
