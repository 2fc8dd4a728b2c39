package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

type result struct {
	code           int
	stdout, stderr string
}

func run(t *testing.T, environment map[string]string, stdin string, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	code := Run(t.Context(), Process{
		Args: args, Getenv: func(name string) string { return environment[name] },
		Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr,
	})
	return result{code, stdout.String(), stderr.String()}
}

func TestOneDashWorksAsTwo(t *testing.T) {
	for given, want := range map[string]string{
		"-leader-elect -zap-log-level=debug":           "--leader-elect --zap-log-level=debug",
		"-kubeconfig -leader-elect -zap-devel":         "--kubeconfig -leader-elect --zap-devel",
		"--metrics-bind-address 0 -help -- -zap-devel": "--metrics-bind-address 0 --help -- -zap-devel",
	} {
		rewritten := withTwoDashes(operatorCommand(Process{}), strings.Fields(given))
		NewWithT(t).Expect(strings.Join(rewritten, " ")).To(Equal(want))
	}
}

func TestAFailureIsOneLine(t *testing.T) {
	g := NewWithT(t)
	g.Expect(run(t, map[string]string{"IMAGE_PULL_POLICY": "often"}, "")).To(Equal(result{
		code: 1, stderr: "manager: IMAGE_PULL_POLICY=\"often\": use Always, IfNotPresent or Never\n",
	}))
	g.Expect(run(t, nil, "", "--nope")).To(Equal(result{code: 1, stderr: "manager: unknown flag: --nope\n"}))
}
