package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
)

func FuzzTwoDashes(f *testing.F) {
	for _, line := range []string{"-leader-elect -kubeconfig -help", "status -n -watch -o=json -watch", "- -- -help",
		"---help -=", "status -wn -watch"} {
		f.Add(line)
	}
	commands := func() *cobra.Command {
		root := operatorCommand(Process{})
		root.AddCommand(statusCommand(Process{}))
		return root
	}
	f.Fuzz(func(t *testing.T, line string) {
		g, args := NewWithT(t), strings.Split(line, " ")
		rewritten := withTwoDashes(commands(), args)
		g.Expect(withTwoDashes(commands(), rewritten)).To(Equal(rewritten))
		g.Expect(rewritten).To(HaveLen(len(args)))
		for i, arg := range args {
			g.Expect(rewritten[i]).To(BeElementOf(arg, "--"+strings.TrimLeft(arg, "-")))
			g.Expect(strings.HasPrefix(rewritten[i], "-")).To(Equal(strings.HasPrefix(arg, "-")))
		}
	})
}
