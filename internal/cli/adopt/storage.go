package adopt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/helm"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// storage is what Helm has recorded in the namespace.
type storage struct {
	// revisions are the Secrets of our release, oldest first.
	revisions []*metav1.PartialObjectMetadata
	// version changes whenever Helm does something to the release.
	version string
	// others are the names of the other releases.
	others []string
}

func (a *adoption) readStorage(ctx context.Context) (storage, error) {
	secrets := &metav1.PartialObjectMetadataList{}
	secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	labels := client.MatchingLabels{"owner": "helm"}
	fields := client.MatchingFields{"type": "helm.sh/release.v1"}
	if err := a.client.List(ctx, secrets, client.InNamespace(a.Namespace), labels, fields); err != nil {
		return storage{}, fmt.Errorf("listing Helm's releases: %w", err)
	}
	var found storage
	for _, secret := range secrets.Items {
		name := secret.Labels["name"]
		if name == a.Release {
			secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
			found.revisions = append(found.revisions, &secret)
		} else if !slices.Contains(found.others, name) {
			found.others = append(found.others, name)
		}
	}
	slices.SortFunc(found.revisions, func(x, y *metav1.PartialObjectMetadata) int {
		// Helm writes only a number into this label.
		first, _ := strconv.Atoi(x.Labels["version"])
		second, _ := strconv.Atoi(y.Labels["version"])
		return cmp.Compare(first, second)
	})
	if len(found.revisions) > 0 {
		found.version = found.revisions[len(found.revisions)-1].ResourceVersion
	}
	return found, nil
}

const (
	savedValuesKey = "values.yaml"
	// annotationInstallNamespace is on the saved values, since the install may be in another namespace than its release.
	annotationInstallNamespace = plan.MarkPrefix + "install-namespace"
	// annotationTargetNamespace is on the saved values too, and holds the namespace in Helm's annotations.
	annotationTargetNamespace = plan.MarkPrefix + "target-namespace"
)

// savedValues names the Secret that is the way back to Helm, and the proof that a release was retired.
func (a *adoption) savedValues() plan.Ref {
	return plan.Ref{Kind: plan.Secret, Namespace: a.Namespace, Name: a.Release + "-retired-values"}
}

// readSavedValues returns the namespace of the install whose values were saved, or "" if none were.
func (a *adoption) readSavedValues(ctx context.Context) (string, error) {
	secret := &metav1.PartialObjectMetadata{}
	if found, err := a.get(ctx, helm.ObjectOf(a.savedValues()), secret); !found {
		return "", err
	}
	namespace := secret.Annotations[annotationInstallNamespace]
	if namespace == "" {
		return "", fmt.Errorf("the release's values are to be saved in the %s, which something else has made; "+
			"move that away", a.savedValues())
	}
	a.target = secret.Annotations[annotationTargetNamespace]
	return namespace, nil
}

func (a *adoption) saveValues(ctx context.Context, release *helm.Release) error {
	values, err := release.Values()
	if err != nil {
		return fmt.Errorf("saving the values: %w", err)
	}
	ref := a.savedValues()
	secret := corev1apply.Secret(ref.Name, ref.Namespace).WithType(corev1.SecretTypeOpaque).
		WithAnnotations(map[string]string{
			annotationInstallNamespace: release.Controller.Namespace, annotationTargetNamespace: release.Namespace,
		}).
		WithData(map[string][]byte{savedValuesKey: values})
	if err := a.client.Apply(ctx, secret, client.ForceOwnership); err != nil {
		return fmt.Errorf("saving the values in the %s: %w", ref, err)
	}
	a.say("saved the values in %s", ref)
	return nil
}
