package framework

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/monitor"
)

// Template reads the digest of the Deployment's pod template.
func (m *Manager) Template(ctx context.Context) string {
	GinkgoHelper()
	return Current(ctx, m.cluster, m.Deployment()).Spec.Template.Annotations[plan.AnnotationTemplate]
}

// Change is Edit for a patch that replaces the pods. It waits until the Deployment has the new template.
func (m *Manager) Change(ctx context.Context, patch string) monitor.Change {
	GinkgoHelper()
	before := m.Template(ctx)
	m.Edit(ctx, patch)
	change := monitor.Change{Generation: m.object.Generation}
	Eventually(ctx, func() string {
		change.Template = m.Template(ctx)
		return change.Template
	}).ShouldNot(Equal(before), "this patch should change the template: %s", patch)
	return change
}
