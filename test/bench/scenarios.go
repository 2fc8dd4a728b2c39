package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
)

// A scenario takes measurements on a runner, and adds them to its report.
type scenario struct {
	name    string
	measure func(context.Context, *runner) error
}

// standalone scenarios each get an empty cluster, and start the operator themselves.
var standalone = []scenario{
	{"empty", measureEmptyCluster},
	{"foreign", measureForeignObjects},
	{"requests", measureRequests},
	{"objects-namespace", func(ctx context.Context, r *runner) error { return measureEachObject(ctx, r, namespaceScope) }},
	{"objects-cluster", func(ctx context.Context, r *runner) error { return measureEachObject(ctx, r, clusterScope) }},
	{"triggers", measureTriggers},
	{"targets", withTargets(measureTargets)},
	{"cycles", withTargets(measureCycles)},
	{"set", measureSet},
	{"reload", measureReload},
	{"applied", measureAppliedConfigMaps},
	{"large", measureLargeSpecs},
	{"fleet", measureFleet},
	{"agent", measureAgent},
	{"login", measureLogin},
}

// atScale scenarios share one filled cluster for each size, because filling it is the slow part.
// Each finds the operator at rest. They run in this order: restart replaces the process whose
// peak the others have raised, and burst doubles the installs.
var atScale = []scenario{
	{"memory", measureMemory},
	{"edit", measureEdits},
	{"repair", measureRepairs},
	{"idle", measureIdle},
	{"restart", measureRestart},
	{"burst", measureBurst},
}

// createScenario gets an empty cluster for each size.
const createScenario = "create"

func scenarioNames() []string {
	names := []string{createScenario}
	for _, s := range slices.Concat(standalone, atScale) {
		names = append(names, s.name)
	}
	return names
}

// runScenarios carries on after a cluster's scenarios fail, so that one failure hides few figures.
func runScenarios(ctx context.Context, opts options, results *report) error {
	var errs []error
	onNewCluster := func(name string, measure func(context.Context, *runner) error) {
		if ctx.Err() != nil {
			return
		}
		log.Printf("%s: starting a control plane", name)
		if err := withRunner(ctx, opts, results, measure); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	}

	for _, s := range chosen(standalone, opts) {
		onNewCluster(s.name, s.measure)
	}
	scenarios := chosen(atScale, opts)
	for _, size := range opts.sizes {
		if slices.Contains(opts.scenarios, createScenario) {
			onNewCluster(fmt.Sprintf("create %d", size), func(ctx context.Context, r *runner) error {
				return measureCreates(ctx, r, size)
			})
		}
		if len(scenarios) > 0 {
			onNewCluster(fmt.Sprintf("%d installs", size), func(ctx context.Context, r *runner) error {
				return runAtScale(ctx, r, size, scenarios)
			})
		}
	}
	return errors.Join(append(errs, ctx.Err())...)
}

func runAtScale(ctx context.Context, r *runner, size int, scenarios []scenario) error {
	if err := measureFill(ctx, r, size); err != nil {
		return err
	}
	for _, s := range scenarios {
		log.Printf("%d installs: %s", size, s.name)
		if err := r.awaitRest(ctx); err != nil {
			return fmt.Errorf("before %s: %w", s.name, err)
		}
		if err := s.measure(ctx, r); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func chosen(scenarios []scenario, opts options) []scenario {
	return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool {
		return !slices.Contains(opts.scenarios, s.name)
	})
}
