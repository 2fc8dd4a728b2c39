package main

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func TestRest(t *testing.T) {
	const never = time.Hour
	for name, test := range map[string]struct {
		// The operator sends a request at every interval, until it falls silent.
		interval, silent, converged time.Duration
		want                        string
	}{
		"at rest":            {time.Second, 0, 0, ""},
		"late, but in time":  {time.Second, time.Minute, 2 * time.Minute, ""},
		"a hot loop":         {time.Second, never, 0, goesQuiet},
		"a loop at its cap":  {30 * time.Second, never, 0, goesQuiet},
		"silent, but astray": {time.Second, 0, never, converges},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				defaults, err := parseOptions(nil)
				if err != nil {
					t.Fatal(err)
				}
				start := time.Now()
				err = rest{
					length: defaults.quiet, patience: defaults.patience,
					requests: func() ([]testenv.Request, error) {
						return slices.Repeat([]testenv.Request{{Verb: "get"}},
							int(min(time.Since(start), test.silent)/test.interval)), nil
					},
					unconverged: func() []string {
						if time.Since(start) < test.converged {
							return []string{"an object is missing"}
						}
						return nil
					},
				}.await(t.Context())
				var findings []string
				if err != nil {
					findings = append(findings, err.Error())
				}
				expectFinding(t, findings, test.want)
			})
		})
	}
}
