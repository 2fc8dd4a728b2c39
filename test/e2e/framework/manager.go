package framework

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var controllerLabels = client.MatchingLabels{"app.kubernetes.io/name": "argo-rollouts"}

// Manager is a RolloutManager that a spec made.
type Manager struct {
	// Install names the objects that it should yield.
	Install

	cluster *Cluster
	object  *v1alpha1.RolloutManager
}

// CreateManager creates a RolloutManager, and does not wait for the operator.
func (c *Cluster) CreateManager(
	ctx context.Context, namespace, name string, spec v1alpha1.RolloutManagerSpec,
) *Manager {
	GinkgoHelper()
	m := c.ExpectManager(namespace, name)
	m.namespaceScoped, m.instanceID, m.object.Spec = spec.NamespaceScoped, spec.InstanceID, spec
	Expect(c.Create(ctx, m.object)).To(Succeed())
	return m
}

// ExpectManager names a cluster-scoped RolloutManager that something else is about to create.
func (c *Cluster) ExpectManager(namespace, name string) *Manager {
	m := &Manager{
		Install: Install{Namespace: namespace},
		cluster: c,
		object:  &v1alpha1.RolloutManager{ObjectMeta: testenv.Named(namespace, name)},
	}
	DeferCleanup(m.cleanUp)
	return m
}

// Live reads the RolloutManager, which must exist.
func (m *Manager) Live(ctx context.Context) *v1alpha1.RolloutManager {
	GinkgoHelper()
	return Current(ctx, m.cluster, m.object)
}

// Install creates a RolloutManager and waits until it is available.
func (c *Cluster) Install(ctx context.Context, namespace string, spec v1alpha1.RolloutManagerSpec) *Manager {
	GinkgoHelper()
	m := c.CreateManager(ctx, namespace, "argo-rollouts", spec)
	m.AwaitAvailable(ctx)
	return m
}

// cleanUp leaves no controller behind that could release the next spec's Rollouts.
func (m *Manager) cleanUp(ctx context.Context) {
	if err := m.cluster.Get(ctx, client.ObjectKey{Name: plan.OwnerCRD}, testenv.CRD("")); apierrors.IsNotFound(err) {
		return // The spec has uninstalled the operator, and every install with it.
	}
	Expect(client.IgnoreNotFound(m.cluster.Delete(ctx, m.object))).To(Succeed())
	m.cluster.AwaitGone(ctx, m.object)

	var others v1alpha1.RolloutManagerList
	Expect(m.cluster.List(ctx, &others, client.InNamespace(m.Namespace))).To(Succeed())
	if len(others.Items) == 0 {
		// A spec may have orphaned the controller, or left it to Helm.
		Expect(m.cluster.DeleteAllOf(ctx, m.Deployment(), client.InNamespace(m.Namespace), controllerLabels)).To(Succeed())
		m.AwaitNoPod(ctx)
	}
}

// Edit changes the RolloutManager with a JSON merge patch.
func (m *Manager) Edit(ctx context.Context, patch string) {
	GinkgoHelper()
	m.cluster.MergePatch(ctx, m.object, patch)
}

// Delete deletes the RolloutManager and waits until it is gone, though its install may not be.
func (m *Manager) Delete(ctx context.Context, options ...client.DeleteOption) {
	GinkgoHelper()
	Expect(m.cluster.Delete(ctx, m.object, options...)).To(Succeed())
	m.cluster.AwaitGone(ctx, m.object)
}

// Status reads the status, and fails while that describes an older spec. It suits Eventually:
// Eventually(ctx, manager.Status).
func (m *Manager) Status(ctx context.Context) (v1alpha1.RolloutManagerStatus, error) {
	return testenv.ManagerStatus(ctx, m.cluster, m.object.Namespace, m.object.Name)
}

// AwaitAvailable waits until the current spec is applied and its pods are ready.
func (m *Manager) AwaitAvailable(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, m.Status).Should(And(
		HaveField("Phase", v1alpha1.PhaseAvailable),
		HaveField("RolloutController", v1alpha1.PhaseAvailable),
		testenv.HaveCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.RolloutManagerReasonSuccess),
	))
}

// AwaitFailure waits until the current spec has failed for this reason, and returns the status.
func (m *Manager) AwaitFailure(ctx context.Context, reason string) v1alpha1.RolloutManagerStatus {
	GinkgoHelper()
	var status v1alpha1.RolloutManagerStatus
	Eventually(ctx, func() (_ v1alpha1.RolloutManagerStatus, err error) {
		status, err = m.Status(ctx)
		return status, err
	}).Should(And(HaveField("Phase", v1alpha1.PhaseFailure),
		testenv.HaveCondition(v1alpha1.ConditionReady, metav1.ConditionFalse, reason)))
	return status
}

// AwaitLeader waits until the controller's one pod holds the Lease and the status says so, and
// returns that pod.
func (m *Manager) AwaitLeader(ctx context.Context) *corev1.Pod {
	GinkgoHelper()
	pod := m.cluster.AwaitOnlyPod(ctx, m.Deployment())
	m.cluster.awaitLeaseHolder(ctx, m.Lease(), pod)
	Eventually(ctx, m.Status).Should(HaveField("Leader", pod.Name))
	return pod
}

// AwaitNoPod waits until the last pod of the controller has stopped.
func (m *Manager) AwaitNoPod(ctx context.Context) {
	GinkgoHelper()
	m.cluster.awaitNoPod(ctx, m.Namespace, controllerLabels)
}
