//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// A busyHub uses each of the operator's capabilities, and is in the middle of two releases.
type busyHub struct {
	local, remote *framework.Manager
	remoteInstall framework.Install
	team          *stake
	// hosted is served by the remote install.
	hosted *framework.Rollout
	// gated waits for the Job of gate, which is suspended.
	gated *framework.Rollout
	gate  *v1alpha1.RolloutTrigger
	// reloaded is paused in the canary of a config change.
	reloaded *configuredApp
	fleet    *v1alpha1.RolloutFleet
}

func hubEnv() framework.Env {
	env := cluster.ClusterScoped()
	env["REMOTE_CLUSTER_NAMESPACES"] = env["CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES"]
	return env
}

// startBusyHub needs an operator that runs with hubEnv. source is the tree whose config/remote is applied.
func startBusyHub(ctx context.Context, source string) *busyHub {
	GinkgoHelper()
	h := &busyHub{team: newStake(ctx), remoteInstall: framework.Install{Namespace: cluster.NewNamespace(ctx)}}
	kubeconfig := testenv.Named(cluster.NewNamespace(ctx), "host")
	cluster.RegisterItself(ctx, source, kubeconfig)
	spec := h.team.spec()
	spec.Reload = &v1alpha1.ReloadSpec{AutoReloadAll: true}
	h.local = cluster.Install(ctx, cluster.NewNamespace(ctx), spec)
	addToken(ctx, cluster, h.local.Install)
	// The instance id keeps the two controllers from each other's Rollouts.
	h.remote = cluster.Install(ctx, kubeconfig.Namespace, v1alpha1.RolloutManagerSpec{
		NamespaceScoped: true, InstanceID: "hosted",
		HostCluster: &v1alpha1.HostClusterSpec{
			SecretRef: v1alpha1.KubeconfigReference{Name: kubeconfig.Name}, Namespace: h.remoteInstall.Namespace,
		},
	})
	h.hosted = cluster.CreateRollout(ctx, h.remoteInstall.Namespace, func(rollout *unstructured.Unstructured) {
		rollout.SetLabels(map[string]string{"argo-rollouts.argoproj.io/controller-instance-id": "hosted"})
	})
	h.fleet = &v1alpha1.RolloutFleet{ObjectMeta: metav1.ObjectMeta{
		Name: kubeconfig.Namespace,
	}, Spec: v1alpha1.RolloutFleetSpec{
		ClusterSelector: metav1.LabelSelector{
			MatchLabels: map[string]string{"kubernetes.io/metadata.name": kubeconfig.Namespace},
		},
	}}
	Expect(cluster.Create(ctx, h.fleet)).To(Succeed())
	DeferCleanup(func(ctx context.Context) error { return client.IgnoreNotFound(cluster.Delete(ctx, h.fleet)) })

	namespace := cluster.NewNamespace(ctx)
	cluster.Kubectl(ctx, "apply", "--namespace", namespace, "--filename", "../../config/samples/accounts/release-bot.yaml")
	h.gated = cluster.CreateRollout(ctx, namespace)
	h.gate = armTrigger(ctx, namespace, "gate",
		fmt.Sprintf(gateSpec, "app", strings.Replace(copyTest("/bin/cp"), "backoffLimit: 0", "suspend: true", 1)))
	h.reloaded = createConfiguredApp(ctx, func(*unstructured.Unstructured, map[string]any) {})
	h.team.deploy(ctx)

	h.gated.AwaitHealthy(ctx)
	h.gated.StartCanary(ctx)
	Eventually(ctx, h.jobs).Should(HaveLen(1))
	h.reloaded.startReload(ctx)
	h.hosted.AwaitHealthy(ctx)
	return h
}

func (h *busyHub) jobs(ctx context.Context) ([]batchv1.Job, error) {
	var list batchv1.JobList
	err := cluster.List(ctx, &list, client.InNamespace(h.gate.Namespace))
	return list.Items, err
}

// identities names the resources, the controllers' pods, the applications' pods and their revisions. Two equal
// results show that nothing was replaced or repeated in between.
func (h *busyHub) identities(ctx context.Context) []any {
	GinkgoHelper()
	identities := []any{[]types.UID{
		h.local.Live(ctx).UID, h.remote.Live(ctx).UID, framework.Current(ctx, cluster, h.gate).UID,
		framework.Current(ctx, cluster, h.fleet).UID,
		cluster.AwaitOnlyPod(ctx, h.local.Deployment()).UID, cluster.AwaitOnlyPod(ctx, h.remoteInstall.Deployment()).UID,
	}}
	for _, rollout := range []*framework.Rollout{h.team.Rollout, h.hosted, h.gated, h.reloaded.Rollout} {
		identities = append(identities, rollout.Revision(ctx), servingPods(ctx, rollout))
	}
	return identities
}

// expectToGoOn finishes each release that was begun, which only the running operator and both controllers can.
func (h *busyHub) expectToGoOn(ctx context.Context) {
	GinkgoHelper()
	By("letting the gate's one Job run")
	jobs, err := h.jobs(ctx)
	Expect(jobs, err).To(HaveLen(1))
	cluster.MergePatch(ctx, &jobs[0], `{"spec": {"suspend": false}}`)
	awaitOnlyRun(ctx, h.gate, v1alpha1.TriggerSucceeded, BeEmpty())
	h.gated.AwaitPromoted(ctx)
	Expect(h.jobs(ctx)).To(HaveLen(1))

	By("finishing the reload, and making another")
	h.reloaded.EndPause(ctx)
	h.reloaded.awaitPods(ctx, 0, 2)
	Expect(h.reloaded.Revision(ctx)).To(Equal("2"))
	cluster.MergePatch(ctx, h.reloaded.settings, `{"data": {"COLOUR": "blue"}}`)
	Eventually(ctx, h.reloaded.Revision).Should(Equal("3"))

	By("editing the fleet and the remote install")
	cluster.MergePatch(ctx, h.fleet, `{"spec": {"selector": {"matchLabels": {"team": "a"}}}}`)
	Eventually(ctx, framework.Fetch(ctx, cluster, h.fleet)).
		Should(HaveField("Status.ObservedGeneration", h.fleet.Generation))
	h.remote.Edit(ctx, `{"spec": {"networkPolicy": {"enabled": false}}}`)
	h.remote.AwaitAvailable(ctx)

	h.hosted.Release(ctx)
	h.team.expectWhole(ctx)
}
