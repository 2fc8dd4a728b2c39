//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// mountedSecret is a podTemplate that gives the controller a Secret's keys as files in /mounted.
func mountedSecret(name string) string {
	return fmt.Sprintf(`{"spec": {
		"volumes": [{"name": "mounted", "secret": {"secretName": %q}}],
		"containers": [{"name": "argo-rollouts", "volumeMounts": [{"name": "mounted", "mountPath": "/mounted"}]}]}}`, name)
}

// The controller becomes ready only once it holds every plugin's file. It runs none until a Rollout asks.
var _ = Describe("A plugin's file", Ordered, ContinueOnFailure, func() {
	var manager *framework.Manager

	BeforeAll(func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		manager = cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
	})

	listOnly := func(ctx context.Context, source string) {
		GinkgoHelper()
		manager.Edit(ctx, `{"spec": {"plugins": {"metric": [{"name": "a/b", `+source+`}]}}}`)
	}
	awaitLog := func(ctx context.Context) string {
		GinkgoHelper()
		manager.AwaitAvailable(ctx)
		pod := cluster.AwaitOnlyPod(ctx, manager.Deployment())
		return cluster.Kubectl(ctx, "logs", "--namespace", pod.Namespace, pod.Name)
	}
	imageFile := func(variable string) string {
		return fmt.Sprintf(`"image": {"reference": %q, "path": "/bin/cp"}`, os.Getenv(variable))
	}

	It("comes from a volume that podTemplate mounts", func(ctx SpecContext) {
		Expect(cluster.Create(ctx, &corev1.Secret{
			ObjectMeta: testenv.Named(manager.Namespace, "files"), StringData: map[string]string{"plugin": "content"},
		})).To(Succeed())
		manager.Edit(ctx, `{"spec": {"podTemplate": `+mountedSecret("files")+`,
			"plugins": {"metric": [{"name": "a/b", "location": "file:///mounted/plugin"}]}}}`)
		Expect(awaitLog(ctx)).To(ContainSubstring("Copied plugin from /mounted/plugin "))
	})

	It("comes from an image, even one whose user is root", func(ctx SpecContext) {
		listOnly(ctx, imageFile("E2E_PLUGIN_IMAGE"))
		Expect(awaitLog(ctx)).To(And(
			ContainSubstring("Copied plugin from /opt/argo-rollouts/plugin-images/"), Not(ContainSubstring("Downloading"))))
		Expect(cluster.AwaitOnlyPod(ctx, manager.Deployment()).Spec.InitContainers).To(
			HaveExactElements(HaveField("SecurityContext.RunAsUser", HaveValue(BeEquivalentTo(999)))))
	})

	It("cannot come from an image without cp, and Ready says so", func(ctx SpecContext) {
		listOnly(ctx, imageFile("E2E_APP_IMAGE"))
		Expect(awaitFailedChange(ctx, manager)).To(And(MatchRegexp(`\bcp\b`), ContainSubstring(os.Getenv("E2E_APP_IMAGE"))))
	})

	It("comes from a TLS server only once trustedCA has its certificate", func(ctx SpecContext) {
		// Every cluster has a server with a private CA and a public file, and that CA in each namespace.
		server := framework.Current(ctx, cluster, &corev1.Service{ObjectMeta: testenv.Named("default", "kubernetes")})
		listOnly(ctx, `"location": "https://`+net.JoinHostPort(server.Spec.ClusterIP, "443")+`/version"`)
		Expect(awaitFailedChange(ctx, manager)).To(ContainSubstring("certificate signed by unknown authority"))

		manager.Edit(ctx, `{"spec": {"trustedCA": {"name": "kube-root-ca.crt", "key": "ca.crt"}}}`)
		Expect(awaitLog(ctx)).To(ContainSubstring("Download complete"))
	})
})
