package framework

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// The names that config/default gives the operator.
const (
	operatorName  = "argo-rollouts-manager-controller-manager"
	operatorLease = "rolloutsmanager.argoproj.io"
)

// Env is the variables that a spec sets on the operator, over those that it ships with.
type Env map[string]string

// NamespaceScoped makes the operator admit namespace-scoped RolloutManagers only.
func NamespaceScoped() Env {
	return Env{"NAMESPACE_SCOPED_ARGO_ROLLOUTS": "true"}
}

// ClusterScoped makes the operator admit a cluster-scoped RolloutManager in any NewNamespace.
func (c *Cluster) ClusterScoped() Env {
	return Env{"CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES": c.allNamespaceNames()}
}

// Operator is the operator as users run it: a pod, under its shipped role.
type Operator struct {
	cluster       *Cluster
	installer     string
	rolloutsImage string

	shippedEnv []corev1.EnvVar
	env        Env
	running    bool
}

// Deployment names the operator's Deployment.
func (o *Operator) Deployment() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: testenv.Named(testenv.OperatorNamespace, operatorName)}
}

func (o *Operator) lease() *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: testenv.Named(testenv.OperatorNamespace, operatorLease)}
}

// Deploy applies the installer. An earlier run's Deployment is dropped first: it has that run's
// environment, and its pod may have an older image under the same tag.
func (o *Operator) Deploy(ctx context.Context) {
	GinkgoHelper()
	o.cluster.Kubectl(ctx, "delete", "deployment", operatorName, "--namespace", testenv.OperatorNamespace,
		"--ignore-not-found", "--cascade=foreground")
	o.cluster.Kubectl(ctx, "apply", "--server-side", "--force-conflicts", "--filename", o.installer)
	o.shippedEnv = Current(ctx, o.cluster, o.Deployment()).Spec.Template.Spec.Containers[0].Env
	o.env = nil
	o.AwaitLeader(ctx)
	if o.rolloutsImage != "" {
		o.Restart(ctx, nil)
	}
}

// Purge leaves a cluster that has never had the operator or Argo Rollouts, whichever way installed the operator.
func (o *Operator) Purge(ctx context.Context) {
	GinkgoHelper()
	By("removing every trace of the operator")
	o.running = false
	c := o.cluster
	c.Kubectl(ctx, "delete", "namespace", testenv.OperatorNamespace, "--ignore-not-found", "--timeout", Timeout.String())
	for _, name := range slices.Concat(render.OwnCRDs, crds.Names) {
		c.deleteUnusedCRD(ctx, name)
	}
	const kinds = "clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings"
	for _, label := range []string{"app.kubernetes.io/name=argo-rollouts-manager", plan.LabelManaged} {
		c.Kubectl(ctx, "delete", kinds, "--selector", label)
	}
	Expect(client.IgnoreNotFound(c.Delete(ctx, testenv.WebhookConfiguration()))).To(Succeed())
}

// Installer is the path of install.yaml.
func (o *Operator) Installer() string { return o.installer }

// Apply applies an installer through an overlay that sets env, so that no pod runs without that.
func (o *Operator) Apply(ctx context.Context, installer string, env Env) {
	GinkgoHelper()
	By("applying " + installer)
	o.env = env
	manifests, err := os.ReadFile(installer)
	Expect(err).NotTo(HaveOccurred())
	variables, err := json.Marshal(o.containerEnv())
	Expect(err).NotTo(HaveOccurred())
	// Ginkgo's TempDir cannot be used in a cleanup, which this may be.
	overlay, err := os.MkdirTemp("", "overlay-")
	Expect(err).NotTo(HaveOccurred())
	defer os.RemoveAll(overlay)
	WriteFile(filepath.Join(overlay, "install.yaml"), manifests)
	WriteFile(filepath.Join(overlay, "kustomization.yaml"),
		fmt.Appendf(nil, `{resources: [install.yaml], patches: [{target: {kind: Deployment},
		patch: '[{"op": "replace", "path": "/spec/template/spec/containers/0/env", "value": %s}]'}]}`, variables))
	o.cluster.Kubectl(ctx, "apply", "--server-side", "--force-conflicts", "--kustomize", overlay)
	o.AwaitLeader(ctx)
}

// RunWith has the operator run with env, and restarts it only if that is a change. Specs run in
// random order, so each says what it needs; nil is the operator as shipped.
func (o *Operator) RunWith(ctx context.Context, env Env) {
	GinkgoHelper()
	if !o.running || !maps.Equal(env, o.env) {
		o.Restart(ctx, env)
	}
}

// Restart replaces the operator's pod with one that has env.
func (o *Operator) Restart(ctx context.Context, env Env) {
	GinkgoHelper()
	o.scaleToZero(ctx)
	o.env = env
	o.Start(ctx)
}

// Stop takes the operator down until Start, or else until the spec ends.
func (o *Operator) Stop(ctx context.Context) {
	GinkgoHelper()
	DeferCleanup(func(ctx context.Context) { o.RunWith(ctx, o.env) })
	o.scaleToZero(ctx)
}

// Start brings the operator back with the environment that it last had, and waits until it leads.
func (o *Operator) Start(ctx context.Context) {
	GinkgoHelper()
	By("starting the operator")
	live := Current(ctx, o.cluster, o.Deployment())
	started := live.DeepCopy()
	started.Spec.Replicas = new(int32(1))
	started.Spec.Template.Spec.Containers[0].Env = o.containerEnv()
	Expect(o.cluster.Patch(ctx, started, client.StrategicMergeFrom(live))).To(Succeed())
	o.AwaitLeader(ctx)
}

func (o *Operator) scaleToZero(ctx context.Context) {
	GinkgoHelper()
	By("stopping the operator")
	o.running = false
	deployment := o.Deployment()
	o.cluster.MergePatch(ctx, deployment, `{"spec": {"replicas": 0}}`)
	o.cluster.awaitNoPod(ctx, testenv.OperatorNamespace, deployment.Spec.Selector.MatchLabels)
}

func (o *Operator) containerEnv() []corev1.EnvVar {
	overrides := Env{}
	if o.rolloutsImage != "" {
		overrides["ARGO_ROLLOUTS_IMAGE"] = o.rolloutsImage
	}
	maps.Copy(overrides, o.env)

	var added []corev1.EnvVar
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		added = append(added, corev1.EnvVar{Name: name, Value: overrides[name]})
	}
	return overrideEnv(o.shippedEnv, added)
}

func overrideEnv(shipped, added []corev1.EnvVar) []corev1.EnvVar {
	kept := slices.DeleteFunc(slices.Clone(shipped), func(variable corev1.EnvVar) bool {
		return slices.ContainsFunc(added, func(other corev1.EnvVar) bool { return other.Name == variable.Name })
	})
	return append(kept, added...)
}

// AwaitLeader waits until the operator has one pod, which is ready and holds the Lease.
func (o *Operator) AwaitLeader(ctx context.Context) {
	GinkgoHelper()
	pod := o.cluster.AwaitOnlyPod(ctx, o.Deployment())
	o.cluster.awaitLeaseHolder(ctx, o.lease(), pod)
	o.running = true
}

func (c *Cluster) awaitLeaseHolder(ctx context.Context, lease *coordinationv1.Lease, pod *corev1.Pod) {
	GinkgoHelper()
	Eventually(ctx, Fetch(ctx, c, lease)).Should(HaveField("Spec.HolderIdentity", HaveValue(HavePrefix(pod.Name+"_"))))
}
