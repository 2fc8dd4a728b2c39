package render_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var policyNames = map[plan.Policy]string{
	plan.Exclusive: "exclusive", plan.Default: "default", plan.Merged: "merged",
	plan.Absent: "absent", plan.Awaited: "awaited",
}

var accountUIDs = map[string]types.UID{render.Name: "account-uid", render.DashboardName: "dashboard-uid"}

func TestGolden(t *testing.T) {
	inputs, _ := filepath.Glob("testdata/*.yaml")
	NewWithT(t).Expect(inputs).NotTo(BeEmpty())
	for _, input := range inputs {
		t.Run(filepath.Base(input), func(t *testing.T) {
			g := NewWithT(t)
			given := struct {
				Environment map[string]string
				Facts       render.Facts
				Spec        v1alpha1.RolloutManagerSpec
			}{Facts: render.Facts{HomeCluster: "cluster-uid"}}
			data, err := os.ReadFile(input)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(yaml.UnmarshalStrict(data, &given)).To(Succeed())

			var printed strings.Builder
			for _, step := range renderAll(t, managerWith(given.Spec), given.Environment, given.Facts).Steps {
				for _, object := range step.Objects {
					object = render.WithAccountUID(object, func(account plan.Ref) types.UID { return accountUIDs[account.Name] })
					fmt.Fprintf(&printed, "---\n# %s: %s (%s)\n", step.Name, object.Ref, policyNames[object.Policy])
					printed.WriteString(asYAML(t, object))
					// Each RolloutManager has a watch of its own for its namespace.
					if object.Kind != plan.Namespace {
						g.Expect(render.Names[object.Kind]).To(ContainElement(object.Name), "%s is not watched", object.Ref)
					}
				}
			}

			golden := strings.TrimSuffix(input, ".yaml") + ".golden"
			if *update {
				g.Expect(os.WriteFile(golden, []byte(printed.String()), 0o644)).To(Succeed())
			}
			want, err := os.ReadFile(golden)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(printed.String()).To(BeComparableTo(string(want)),
				"if intended, run: go test ./internal/install/render -update")
		})
	}
}
