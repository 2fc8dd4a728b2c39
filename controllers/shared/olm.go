package shared

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// +kubebuilder:rbac:groups=operators.coreos.com,resources=clusterserviceversions,verbs=list

const (
	// csvPollInterval stands in for a watch, since OLM deletes the earlier ClusterServiceVersion (CSV) moments after
	// this operator has started.
	csvPollInterval = 5 * time.Second
	// csvPageSize is small, because one CSV can take a megabyte.
	csvPageSize = 5
)

var csvList = schema.GroupVersionKind{
	Group: "operators.coreos.com", Version: "v1alpha1", Kind: "ClusterServiceVersionList",
}

// takeBundledCRDs takes over those of Argo Rollouts' CRDs that an earlier bundle of this package left. While a CSV owns
// one, OLM would put its marks back, so it returns when to look again.
func (r *Reconciler) takeBundledCRDs(ctx context.Context, c *cluster.Cluster) (retryAfter time.Duration, err error) {
	bundled := slices.DeleteFunc(c.Existing(render.CRDRefs...), func(crd *observed.Object) bool {
		return !crd.CRD.Bundled || crd.Deleting
	})
	if !c.IsHome() || len(bundled) == 0 {
		return 0, nil
	}
	if wait := time.Until(r.nextCSVPoll); wait > 0 {
		return wait, nil
	}
	r.nextCSVPoll = time.Now().Add(csvPollInterval)
	owned, err := r.crdsOwnedByCSVs(ctx)
	if err != nil {
		return 0, fmt.Errorf("listing ClusterServiceVersions, to take over the CRDs of an earlier bundle: %w", err)
	}
	for _, crd := range bundled {
		if owned.Has(crd.Name) {
			retryAfter = csvPollInterval
		} else if err := c.Applier.TakeFromOLM(ctx, crd, c.HomeID); err != nil {
			return 0, err
		}
	}
	return retryAfter, nil
}

// crdsOwnedByCSVs finds none on a cluster from which OLM has been removed.
func (r *Reconciler) crdsOwnedByCSVs(ctx context.Context) (sets.Set[string], error) {
	// OLM copies a CSV into every namespace that its operator serves.
	originals := &client.ListOptions{Raw: &metav1.ListOptions{LabelSelector: "!olm.copiedFrom"}, Limit: csvPageSize}
	names := sets.New[string]()
	for {
		var page unstructured.UnstructuredList
		page.SetGroupVersionKind(csvList)
		err := r.reader.List(ctx, &page, originals)
		if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
		for _, csv := range page.Items {
			owned, _, _ := unstructured.NestedSlice(csv.Object, "spec", "customresourcedefinitions", "owned")
			for _, entry := range owned {
				description, _ := entry.(map[string]any)
				name, _ := description["name"].(string)
				names.Insert(name)
			}
		}
		if originals.Continue = page.GetContinue(); originals.Continue == "" {
			return names, nil
		}
	}
}
