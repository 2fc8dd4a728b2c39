package testenv

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// ReplicaSetOf returns the ReplicaSet that Argo Rollouts creates for a Rollout whose pod template the workload has.
// It has no replicas yet.
func ReplicaSetOf(owner, workload *unstructured.Unstructured) (*appsv1.ReplicaSet, error) {
	template, err := rollout.Template(workload)
	if err != nil {
		return nil, err
	}
	hash := rollout.HashTemplate(&template).Label(rollout.HashingSince19, 0)
	template.Labels = labels.Merge(template.Labels, labels.Set{rollout.LabelPodHash: hash})
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: owner.GetNamespace(), Name: owner.GetName() + "-" + hash, Labels: template.Labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, rollout.Kind)},
		},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template,
		},
	}, nil
}

// HashOf returns the value by which a Rollout's status names a ReplicaSet.
func HashOf(rs *appsv1.ReplicaSet) string { return rs.Labels[rollout.LabelPodHash] }

// ReplicasPatch returns the merge patch that scales a ReplicaSet.
func ReplicasPatch(count int) string { return fmt.Sprintf(`{"spec": {"replicas": %d}}`, count) }
