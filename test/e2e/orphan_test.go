//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = DescribeTable("An orphaned controller finishes a release, and is taken back with its pod",
	func(ctx SpecContext, policy v1alpha1.DeletionPolicy, cascade metav1.DeletionPropagation) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		team := newStake(ctx)
		spec := team.spec()
		spec.DeletionPolicy = policy
		manager := cluster.Install(ctx, cluster.NewNamespace(ctx), spec)
		addToken(ctx, cluster, manager.Install)
		team.deploy(ctx)
		team.StartCanary(ctx)
		pod := manager.AwaitLeader(ctx)

		manager.Delete(ctx, client.PropagationPolicy(cascade))
		// The operator removes the guard before it decides on the cluster roles.
		cluster.AwaitGone(ctx, testenv.GuardObjects()...)
		running := append(manager.Objects(), testenv.AggregateRoles()...)
		Consistently(ctx, func() []string { return cluster.Versions(ctx, running...) }).Should(HaveLen(len(running)))
		team.expectPromoted(ctx)

		manager = cluster.Install(ctx, manager.Namespace, team.spec())
		Expect(manager.AwaitLeader(ctx).UID).To(Equal(pod.UID))
		team.expectWhole(ctx)
	},
	Entry("after --cascade=orphan", v1alpha1.DeletionPolicyDelete, metav1.DeletePropagationOrphan),
	Entry("after deletionPolicy: Orphan", v1alpha1.DeletionPolicyOrphan, metav1.DeletePropagationBackground),
)
