package flags

import (
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
)

// FuzzParse compares with pflag, the controller's own parser. A flag that only it saw would get past validation.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"--namespaced --instance-id a -nb", "--instance-id --namespaced=0 -n=a",
		"-n -- --namespaced -- --namespace=b", "word --leader-elect false -n="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		controller := pflag.NewFlagSet("", pflag.ContinueOnError)
		controller.SetOutput(io.Discard)
		controller.StringP("namespace", "n", "", "")
		controller.String("instance-id", "", "")
		controller.Bool("namespaced", false, "")
		controller.Bool("leader-elect", true, "")

		args := strings.Split(line, " ")
		var want, got []string
		err := controller.ParseAll(args, func(f *pflag.Flag, value string) error {
			want = append(want, f.Name+"="+value)
			return nil
		})
		for _, f := range Parse(args) {
			NewWithT(t).Expect(args[f.Index]).To(HavePrefix("-"))
			got = append(got, f.Name+"="+f.Value)
		}
		if err == nil {
			NewWithT(t).Expect(got).To(Equal(want))
		}
	})
}
