package framework

import (
	"context"
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// warningsIn leaves out the warning that every pod of the local cluster gets.
const warningsIn = "get events --field-selector type=Warning,reason!=MissingClusterDNS --namespace "

// Dump prints what explains a failure. It never fails itself, since the cluster may be in any state.
func (c *Cluster) Dump(ctx context.Context) {
	c.show(ctx, "get rolloutmanagers.argoproj.io --all-namespaces --output yaml")
	c.show(ctx, "get rollouts.argoproj.io --all-namespaces")
	c.show(ctx, "get rollouttriggers.argoproj.io --all-namespaces --output yaml")
	c.show(ctx, "get pods --all-namespaces")
	c.show(ctx, warningsIn+testenv.OperatorNamespace)
	c.show(ctx, "logs --tail 100 --selector control-plane=controller-manager --namespace "+testenv.OperatorNamespace)

	var namespaces corev1.NamespaceList
	if err := c.List(ctx, &namespaces, client.HasLabels{suiteLabel}); err != nil {
		GinkgoWriter.Println("listing the suite's namespaces:", err)
	}
	for _, namespace := range namespaces.Items {
		if namespace.DeletionTimestamp == nil {
			c.show(ctx, warningsIn+namespace.Name)
			c.show(ctx, "logs --tail 20 --prefix --selector app.kubernetes.io/name=argo-rollouts --namespace "+namespace.Name)
		}
	}
}

func (c *Cluster) show(ctx context.Context, args string) {
	output, err := exec.CommandContext(ctx, c.kubectl, strings.Fields(args)...).CombinedOutput()
	GinkgoWriter.Printf("\n$ kubectl %s\n%s", args, output)
	if err != nil {
		GinkgoWriter.Println(err)
	}
}
