package webhook

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

const (
	// objectName is that of the webhook's configuration, and of its Service and Secret in the operator's namespace.
	objectName = "argo-rollouts-manager-webhook"
	// timeout is how long a ReplicaSet waits for an operator that does not answer.
	timeout = 3 * time.Second
	// annotationDigest shows that the wanted configuration has changed, where comparing the live one could not tell
	// that from what others have added.
	annotationDigest = "rolloutmanager.argoproj.io/digest"
)

// configuration has no webhook for a nil target. It is then still the sign that there may be pins to take out.
func configuration(target *admissionv1.WebhookClientConfig, reach Reach) *admissionv1.MutatingWebhookConfiguration {
	wanted := &admissionv1.MutatingWebhookConfiguration{TypeMeta: metav1.TypeMeta{
		APIVersion: configurations.GroupVersion().String(), Kind: "MutatingWebhookConfiguration",
	}}
	if target != nil {
		wanted.Webhooks = []admissionv1.MutatingWebhook{pinningWebhook(*target, reach)}
	}
	encoded, _ := json.Marshal(wanted) // The type has nothing that could fail to encode.
	wanted.ObjectMeta = metadata("")
	wanted.Annotations = map[string]string{annotationDigest: fmt.Sprintf("%.8x", sha256.Sum256(encoded))}
	return wanted
}

func pinningWebhook(target admissionv1.WebhookClientConfig, reach Reach) admissionv1.MutatingWebhook {
	const revision = ".metadata.?annotations[?'rollout.argoproj.io/revision'].orValue('')"
	hook := admissionv1.MutatingWebhook{
		Name: "pin.rolloutmanager.argoproj.io", ClientConfig: target, AdmissionReviewVersions: []string{"v1"},
		FailurePolicy: new(admissionv1.Ignore), TimeoutSeconds: new(int32(timeout.Seconds())),
		SideEffects: new(admissionv1.SideEffectClassNoneOnDryRun),
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
			Rule: admissionv1.Rule{
				APIGroups: []string{appsv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"replicasets"},
			},
		}},
		ObjectSelector: selector(rollout.LabelPodHash, metav1.LabelSelectorOpExists),
		MatchConditions: []admissionv1.MatchCondition{{
			Name:       "of-a-rollout",
			Expression: "object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'Rollout')",
		}, {
			// Argo Rollouts gives an old ReplicaSet the next revision before it scales that up again.
			Name: "starts-a-revision",
			Expression: "oldObject == null || " +
				"(oldObject.spec.replicas == 0 && oldObject" + revision + " != object" + revision + ")",
		}},
	}
	if !reach.Cluster {
		hook.NamespaceSelector = selector(corev1.LabelMetadataName, metav1.LabelSelectorOpIn, reach.Namespaces...)
	}
	return hook
}

func selector(key string, operator metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
	return &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: operator, Values: values}},
	}
}

func metadata(namespace string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: objectName,
		Labels: map[string]string{"app.kubernetes.io/managed-by": reload.FieldManager},
	}
}
