package adopt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/helm"
)

// storage is what Helm has recorded in the namespace.
type storage struct {
	// revisions are the Secrets of our release, oldest first.
	revisions []*metav1.PartialObjectMetadata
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
		if name := secret.Labels["name"]; name == a.Release {
			secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
			found.revisions = append(found.revisions, &secret)
		} else if !slices.Contains(found.others, name) {
			found.others = append(found.others, name)
		}
	}
	byRevision := func(x, y *metav1.PartialObjectMetadata) int { return cmp.Compare(revision(x), revision(y)) }
	slices.SortFunc(found.revisions, byRevision)
	return found, nil
}

func revision(secret *metav1.PartialObjectMetadata) int {
	number, _ := strconv.Atoi(secret.Labels["version"]) // Helm writes nothing else there.
	return number
}

// version changes whenever Helm does something to the release.
func (s storage) version() string {
	if len(s.revisions) == 0 {
		return ""
	}
	return s.newest().ResourceVersion
}

func (s storage) newest() *metav1.PartialObjectMetadata {
	return s.revisions[len(s.revisions)-1]
}

func (a *adoption) readRelease(ctx context.Context, stored storage) (*helm.Release, error) {
	secret := &corev1.Secret{}
	if err := a.client.Get(ctx, client.ObjectKeyFromObject(stored.newest()), secret); err != nil {
		return nil, fmt.Errorf("reading the %s: %w", a.releaseName(), err)
	}
	release, err := helm.ReadRelease(secret.Data["release"])
	if err != nil {
		return nil, fmt.Errorf("the %s %w", a.releaseName(), err)
	}
	return release, nil
}

func (a *adoption) noSuchRelease(stored storage) error {
	if len(stored.others) == 0 {
		return fmt.Errorf("the namespace %s has no Helm release; \"helm list -A\" shows where they are, "+
			"but Flux keeps one in the namespace of its HelmRelease, "+
			"and for a chart that Argo CD renders use \"manager convert\"", a.Namespace)
	}
	return fmt.Errorf("the namespace %s has no Helm release %q; name one of these: %s",
		a.Namespace, a.Release, strings.Join(stored.others, ", "))
}
