package fields

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// upstreamManager is the field manager of argoproj-labs/argo-rollouts-manager v0.0.x, and of
// every other operator whose binary is called "manager".
const upstreamManager = "manager"

var partOfLabel = path("metadata", "labels", plan.LabelPartOf)

// Ownership is an object's managedFields, parsed.
type Ownership struct {
	kind    plan.Kind
	ours    *fieldpath.Set
	posted  bool
	others  []claim
	skipped []metav1.ManagedFieldsEntry
}

type claim struct {
	entry  metav1.ManagedFieldsEntry
	fields *fieldpath.Set
}

// Parse reads the managedFields of an object of the given kind.
func Parse(kind plan.Kind, entries []metav1.ManagedFieldsEntry) (Ownership, error) {
	ownership := Ownership{kind: kind, ours: fieldpath.NewSet()}
	for _, entry := range entries {
		if entry.Subresource == "status" || entry.FieldsV1 == nil {
			ownership.skipped = append(ownership.skipped, entry)
			continue
		}
		fields := fieldpath.NewSet()
		if err := fields.FromJSON(entry.FieldsV1.GetRawReader()); err != nil {
			return Ownership{ours: fieldpath.NewSet()}, fmt.Errorf("reading the fields of %q: %w", entry.Manager, err)
		}
		posted := entry.Manager == plan.CreateFieldManager
		applied := entry.Manager == plan.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply
		if posted || applied {
			ownership.ours = ownership.ours.Union(fields)
			ownership.posted = ownership.posted || posted
		} else {
			ownership.others = append(ownership.others, claim{entry, fields})
		}
	}
	return ownership, nil
}

// Applied reports whether we own any field.
func (o Ownership) Applied() bool {
	return !o.ours.Empty()
}

// Posted reports whether the entry of our POST is still there. An apply cannot remove the fields in it, until Reclaim
// has merged it into the apply's own.
func (o Ownership) Posted() bool {
	return o.posted
}

// LastWriter returns the other field manager that wrote last, or "".
func (o Ownership) LastWriter() string {
	last := metav1.ManagedFieldsEntry{Time: &metav1.Time{}}
	for _, other := range o.others {
		if other.entry.Manager != plan.FieldManager && other.entry.Time != nil && !other.entry.Time.Before(last.Time) {
			last = other.entry
		}
	}
	return last.Manager
}

// HashOwners stands for which manager owns which fields outside the status, whatever the order of the entries.
func HashOwners(entries []metav1.ManagedFieldsEntry) uint64 {
	var sum uint64
	for _, entry := range entries {
		if entry.Subresource != "status" && entry.FieldsV1 != nil {
			sum += maphash.Comparable(hashSeed, [2]string{entry.Manager, entry.FieldsV1.GetRawString()})
		}
	}
	return sum
}

var hashSeed = maphash.MakeSeed()

// OwnsKey reports whether we applied a key of a ConfigMap's data.
func (o Ownership) OwnsKey(key string) bool {
	return o.ours.Has(path("data", key))
}

// WroteKey reports whether a key of a ConfigMap's data has the value that we last gave it, by an apply or a patch.
func (o Ownership) WroteKey(key string) bool {
	return o.OwnsKey(key) || slices.ContainsFunc(o.others, func(c claim) bool {
		return c.entry.Manager == plan.FieldManager && c.fields.Has(path("data", key))
	})
}

// UpstreamSetPartOf reports whether the part-of label belongs to a v0.0.x operator.
func (o Ownership) UpstreamSetPartOf() bool {
	return slices.ContainsFunc(o.others, claim.isUpstream)
}

func (c claim) isUpstream() bool {
	return c.entry.Manager == upstreamManager && c.entry.Operation == metav1.ManagedFieldsOperationUpdate &&
		c.fields.Has(partOfLabel)
}

// Contested reports whether Reclaim would take anything.
func (o Ownership) Contested(made bool) bool {
	return slices.ContainsFunc(o.others, func(c claim) bool { return !o.toReclaim(c, made).Empty() })
}

// Reclaim returns managedFields in which we own the fields that others have no business with.
// The next apply then removes those that the plan does not have. made says that the object is ours.
func (o Ownership) Reclaim(made bool) ([]metav1.ManagedFieldsEntry, error) {
	ours := claim{fields: o.ours, entry: metav1.ManagedFieldsEntry{
		Manager:    plan.FieldManager,
		Operation:  metav1.ManagedFieldsOperationApply,
		APIVersion: o.kind.GVK().GroupVersion().String(),
		FieldsType: "FieldsV1",
	}}
	var claims []claim
	for _, other := range o.others {
		taken := o.toReclaim(other, made)
		ours.fields = ours.fields.Union(taken)
		if left := other.fields.Difference(taken); !left.Empty() {
			claims = append(claims, claim{other.entry, left})
		}
	}

	entries := slices.Clone(o.skipped)
	for _, c := range append(claims, ours) {
		encoded, err := c.fields.ToJSON()
		if err != nil {
			return nil, fmt.Errorf("encoding the fields of %q: %w", c.entry.Manager, err)
		}
		c.entry.FieldsV1 = metav1.NewFieldsV1(string(encoded))
		entries = append(entries, c.entry)
	}
	return entries, nil
}

func (o Ownership) toReclaim(other claim, made bool) *fieldpath.Set {
	// Only leaves count: an Update also claims the maps above the fields that it adds.
	intruding := exclusivePaths[o.kind].covered(other.fields)
	if intruding.Intersection(other.fields.Leaves()).Difference(o.ours).Empty() {
		intruding = fieldpath.NewSet()
	}
	if o.kind == plan.ConfigMap {
		// A key that another writer also owns would stay when the spec drops it.
		intruding = intruding.Union(configMapData.covered(other.fields).Intersection(o.ours))
	}
	if !made || !other.isUpstream() {
		return intruding
	}
	switch o.kind {
	case plan.Secret, plan.ConfigMap, plan.Role, plan.ClusterRole:
		// Another operator called "manager" may have written the data, and a role cannot be patched
		// while it has rules that we do not hold. Take only what we have applied ourselves.
		return intruding.Union(other.fields.Intersection(o.ours))
	default:
		return other.fields
	}
}

// A region is the parts of a kind in which only we may set fields. Server-side apply restores
// what we set, but leaves what others add, such as a container or a key in a selector.
type region struct {
	// except may be nil.
	paths, except *fieldpath.Set
}

var path = fieldpath.MakePathOrDie

var wholeSpec = region{paths: fieldpath.NewSet(path("spec"))}

var configMapData = region{paths: fieldpath.NewSet(path("data"))}

var exclusivePaths = map[plan.Kind]region{
	plan.Deployment: {
		paths: wholeSpec.paths,
		// Others may label and annotate the pods, as kubectl rollout restart does.
		except: fieldpath.NewSet(path("spec", "template", "metadata")),
	},
	plan.AdmissionPolicy:        wholeSpec,
	plan.AdmissionPolicyBinding: wholeSpec,
	plan.Service:                wholeSpec,
	plan.NetworkPolicy:          wholeSpec,
	plan.ServiceMonitor:         wholeSpec,
	plan.PrometheusRule:         wholeSpec,
	plan.PodDisruptionBudget:    wholeSpec,
	plan.Ingress:                wholeSpec,
	plan.HTTPRoute:              wholeSpec,
	plan.Route: {
		paths: wholeSpec.paths,
		// OpenShift makes up a host, and cert-manager's add-on fills in a certificate.
		except: fieldpath.NewSet(path("spec", "host"), path("spec", "tls")),
	},
	// Not the lists of Secrets: OpenShift's controllers fill those.
	plan.ServiceAccount: {paths: fieldpath.NewSet(path("automountServiceAccountToken"))},
	plan.ConfigMap: {paths: fieldpath.NewSet(
		path("data", plan.KeyTrafficPlugins),
		path("data", plan.KeyMetricPlugins),
		path("data", plan.KeyStaleMetricPlugins),
	)},
}

// covered returns those of the fields that lie in the region.
func (r region) covered(fields *fieldpath.Set) *fieldpath.Set {
	if r.paths == nil {
		return fieldpath.NewSet()
	}
	outside := fields.RecursiveDifference(r.paths)
	return fields.Difference(outside).RecursiveDifference(cmp.Or(r.except, fieldpath.NewSet()))
}
