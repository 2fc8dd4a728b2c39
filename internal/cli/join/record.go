package join

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// annotationJoin is on the hub's Secret, where it is a record as JSON. On the agent's Secret, and on a namespace that
// was made for the agent, it is that record's account. It is stored in users' clusters, and so are the record's fields.
const annotationJoin = plan.MarkPrefix + "join"

// A record says what a join made, and what a later one does for a flag that is left out.
type record struct {
	ClusterID string `json:"clusterID"`
	// Account is the ServiceAccount on the cluster. Each join has its own, so that no leave cuts off another hub.
	Account string `json:"account"`
	Choices
}

// Choices are the flags that are remembered. An empty one has its default.
type Choices struct {
	Server        string          `json:"server,omitempty"`
	TokenLifetime metav1.Duration `json:"tokenLifetime,omitzero"`
	Agent         bool            `json:"agent,omitempty"`
	HubServer     string          `json:"hubServer,omitempty"`
	Image         string          `json:"image,omitempty"`
}

// recordOn returns the zero value for a Secret that no join made. Whoever may edit the Secret could name any account
// of the cluster, so only a name of the kind that accountFor gives counts.
func recordOn(secret metav1.Object) (stored record) {
	err := json.Unmarshal([]byte(secret.GetAnnotations()[annotationJoin]), &stored)
	if err != nil || !strings.HasPrefix(stored.Account, remoteRole+"-") {
		return record{}
	}
	return stored
}

// accountFor depends on nothing that is stored, so that a join which was cut short can be repeated or undone.
func accountFor(hubID string, secret client.ObjectKey) string {
	digest := sha256.Sum256([]byte(hubID + "/" + secret.String()))
	return fmt.Sprintf("%s-%x", remoteRole, digest[:5])
}

// usersOf returns the RolloutManagers that have a Secret as their hostCluster. They are unstructured, because the CRD
// accepts some specs that do not decode into the Go type.
func usersOf(ctx context.Context, hub *Cluster, secret *corev1.Secret) ([]unstructured.Unstructured, error) {
	var managers unstructured.UnstructuredList
	managers.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("RolloutManagerList"))
	err := hub.List(ctx, &managers, client.InNamespace(secret.Namespace))
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing the hub's RolloutManagers: %w", err)
	}
	return slices.DeleteFunc(managers.Items, func(manager unstructured.Unstructured) bool {
		name, _, _ := unstructured.NestedString(manager.Object, "spec", "hostCluster", "secretRef", "name")
		return name != secret.Name
	}), nil
}
