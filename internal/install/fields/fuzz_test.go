package fields_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

const (
	ourContainer = `{"f:spec": {"f:containers": {"k:{\"name\":\"a\"}": {".": {}, "f:name": {}, "f:args": {}}},
		"f:set": {"v:1": {}}}}`
	byUpstream = `{"f:metadata": {"f:labels": {".": {}, "f:app.kubernetes.io/part-of": {}}},
		"f:spec": {"f:replicas": {}}}`
)

func applied(owned string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{
		Manager: plan.FieldManager, Operation: metav1.ManagedFieldsOperationApply, FieldsV1: metav1.NewFieldsV1(owned),
	}
}

func union(g Gomega, entries ...metav1.ManagedFieldsEntry) *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, entry := range entries {
		owned := fieldpath.NewSet()
		g.Expect(owned.FromJSON(entry.FieldsV1.GetRawReader())).To(Succeed())
		all = all.Union(owned)
	}
	return all
}

func FuzzReclaim(f *testing.F) {
	f.Add(ourContainer, byUpstream, true)
	f.Add(ourContainer,
		`{"f:spec": {".": {}, "f:paused": {}, "f:template": {"f:metadata": {"f:labels": {"f:a": {}}}}}}`, false)
	f.Add(`{"f:data": {"f:a": {}}}`, `{"f:data": {".": {}, "f:a": {}, "f:b": {}, "f:metricPlugins": {}}}`, true)
	f.Add("{}", "[", true)
	f.Fuzz(func(t *testing.T, ours, theirs string, made bool) {
		g := NewWithT(t)
		before := []metav1.ManagedFieldsEntry{
			applied(ours),
			{Manager: "manager", Operation: metav1.ManagedFieldsOperationUpdate, FieldsV1: metav1.NewFieldsV1(theirs)},
		}
		for _, kind := range []plan.Kind{plan.Deployment, plan.ConfigMap, plan.Secret} {
			ownership, err := fields.Parse(kind, before)
			if err != nil {
				g.Expect(ownership.Applied()).To(BeFalse())
				return
			}
			after, err := ownership.Reclaim(made)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(union(g, after...).Equals(union(g, before...))).To(BeTrue(), "a field gained or lost its owner")
			ourGain := union(g, after[len(after)-1]).Difference(union(g, before[0]))
			g.Expect(ourGain.Empty() || ownership.Contested(made)).To(BeTrue(), "it took fields that nobody contested")

			reclaimed, err := fields.Parse(kind, after)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(reclaimed.Contested(made)).To(BeFalse(), "each reconcile would reclaim again")
		}
	})
}

func FuzzDigest(f *testing.F) {
	f.Add(ourContainer,
		`{"spec": {"containers": [{"name": "a", "args": ["x"]}, {"name": "b"}, 1, null], "set": [1, 2, {}]}}`)
	f.Add(`{"f:spec": {"i:0": {}, "f:a": {"f:b": {}}}}`, `{"kind": "A", "metadata": {"name": "a"}, "spec": {"a": []}}`)
	f.Add(`{"f:added": {}}`, `{"added": 1}`)
	f.Fuzz(func(t *testing.T, ours, object string) {
		g := NewWithT(t)
		var content map[string]any
		ownership, err := fields.Parse(plan.Deployment, []metav1.ManagedFieldsEntry{applied(ours)})
		if err != nil || json.Unmarshal([]byte(object), &content) != nil || content == nil {
			return
		}
		before := runtime.DeepCopyJSON(content)
		digest := ownership.Digest(content)
		g.Expect(content).To(Equal(before))

		// Only a change to a field of ours may cause a write.
		owned := union(g, applied(ours))
		added := fieldpath.PathElement{FieldName: new("added")}
		if _, inParts := owned.Children.Get(added); !inParts {
			content["added"] = []any{content["added"], true}
			differs := ownership.Digest(content) != digest
			g.Expect(differs).To(Equal(owned.Members.Has(added)))
		}
	})
}
