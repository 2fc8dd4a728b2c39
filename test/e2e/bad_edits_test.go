//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// A badEdit gives a pod that starts and becomes ready, and then does not serve.
type badEdit struct {
	name string
	// spec is the install that the edit is tried on.
	spec v1alpha1.RolloutManagerSpec
	// prepare, if set, makes the install's namespace one in which the edit is bad.
	prepare func(ctx context.Context, namespace string)
	// fields and correction are members of a merge patch of the spec.
	fields, correction string
	// cause is a pattern for the message of ChangeFailed.
	cause string
}

// The edits are in the order of the time that they take to fail.
var badEdits = []badEdit{{
	name: "a memory limit that the leader's caches exceed", spec: tenant, prepare: addLargeServices,
	fields:     `"controllerResources": {"limits": {"memory": "64Mi"}}`,
	correction: `"controllerResources": {"limits": {"memory": "1Gi"}}`,
	cause:      "OOMKilled",
}, {
	name: "an instance id whose Lease a quota refuses", spec: tenant,
	prepare: func(ctx context.Context, namespace string) {
		addQuota(ctx, namespace, "count/leases.coordination.k8s.io=1")
	},
	fields:     `"instanceID": "second"`,
	correction: `"instanceID": null`,
	cause:      "exceeded quota",
}, {
	name: "an Ingress API that the cluster lacks, with HA", spec: tenantWithHA,
	fields:     `"extraCommandArgs": ["--ingress-api-version=extensions/v1beta1"]`,
	correction: `"extraCommandArgs": null`,
	cause:      "(?i)ingress",
}, {
	// Only a cluster-scoped controller gets as far as being ready with this variable. With self-service notifications
	// it waits for ever unless it may list all Secrets, so the old pod serves only if its rights come back too.
	name: "a misspelt POD_NAMESPACE that comes with fewer rights, on a host cluster",
	spec: v1alpha1.RolloutManagerSpec{
		InstanceID: "hosted", Notifications: &v1alpha1.NotificationsSpec{SelfService: true},
	},
	fields: `"env": [{"name": "POD_NAMESPACE", "value": "argo-rollout"}],
		"notifications": {"selfService": false}, "rbac": {"listSecrets": false}`,
	correction: `"env": null`,
	cause:      `argo-rollout\b`,
}, {
	name: "a container that exits after a minute", spec: tenant,
	fields:     `"podTemplate": ` + exitAfterAMinute(),
	correction: `"podTemplate": null`,
	cause:      `\b42\b`,
}}

// exitAfterAMinute is a podTemplate. The local cluster's cp is a static busybox, which lends the controller a shell.
func exitAfterAMinute() string {
	const script = `trap "exit 0" TERM; /bin/rollouts-controller "$@" & /tmp/busybox sleep 60 & wait $!; exit 42`
	return fmt.Sprintf(`{"spec": {
		"initContainers": [{"name": "shell", "image": %q, "command": ["/bin/cp", "/bin/cp", "/tmp/busybox"],
			"volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
			"securityContext": {"runAsUser": 999, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}}],
		"containers": [{"name": "argo-rollouts", "command": ["/tmp/busybox", "sh", "-c", %q, "sh"]}]}}`,
		os.Getenv("E2E_PLUGIN_IMAGE"), script)
}

// newPods is a merge patch of these fields of the spec, with a template that the install has never had.
func newPods(fields ...string) string {
	unique := fmt.Sprintf(`"additionalMetadata": {"annotations": {"example.com/edit": %q}}`, rand.String(8))
	return `{"spec": {` + strings.Join(append(fields, unique), ", ") + `}}`
}

// addLargeServices adds 60 MB that only a leader loads.
func addLargeServices(ctx context.Context, namespace string) {
	GinkgoHelper()
	for i := range 240 {
		service := &corev1.Service{
			ObjectMeta: testenv.Named(namespace, fmt.Sprint("large-", i)),
			Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone},
		}
		service.Annotations = map[string]string{"example.com/ballast": strings.Repeat("x", 250_000)}
		Expect(cluster.Create(ctx, service)).To(Succeed())
	}
}

// addQuota returns once the API server enforces the quota.
func addQuota(ctx context.Context, namespace, hard string) {
	GinkgoHelper()
	By("adding a quota of " + hard)
	quota := &corev1.ResourceQuota{ObjectMeta: testenv.Named(namespace, "limits")}
	cluster.Kubectl(ctx, "create", "quota", quota.Name, "--namespace", namespace, "--hard", hard)
	Eventually(ctx, framework.Fetch(ctx, cluster, quota)).Should(HaveField("Status.Hard", Not(BeEmpty())))
}
