package adopt

import (
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// weighed returns the proposal for one object named "old" in the namespace "ops".
func weighed(kind plan.Kind, name string, annotations map[string]string, bindings ...binding) *proposal {
	live := &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{Kind: string(kind)},
		ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "old", Annotations: annotations},
	}
	p := &proposal{}
	p.chooseDeletions([]replacement{{live: live, successor: plan.Ref{Kind: kind, Namespace: "ops", Name: name}}}, bindings)
	return p
}

func bindingIn(namespace string, subjects ...rbacv1.Subject) binding {
	return binding{
		plan.Ref{Kind: plan.RoleBinding, Namespace: namespace, Name: "b"}, rbacv1.RoleRef{Kind: "Role", Name: "old"},
		subjects,
	}
}

func TestABindingThatNamesOnlyTheOldAccountIsAChange(t *testing.T) {
	account := func(namespace, name string) rbacv1.Subject {
		return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}
	}
	for name, test := range map[string]struct {
		binding binding
		changes int
	}{
		"from another namespace": {bindingIn("shop", account("ops", "old")), 1},
		"in the binding's own":   {bindingIn("ops", account("", "old")), 1},
		"as a user": {bindingIn("shop",
			rbacv1.Subject{Kind: rbacv1.UserKind, Name: "system:serviceaccount:ops:old"}), 1},
		"a namesake elsewhere":     {bindingIn("shop", account("", "old")), 0},
		"a group of the same name": {bindingIn("ops", rbacv1.Subject{Kind: rbacv1.GroupKind, Name: "old"}), 0},
		"beside the new one":       {bindingIn("shop", account("ops", "old"), account("ops", plan.AppName)), 0},
	} {
		NewWithT(t).Expect(weighed(plan.ServiceAccount, plan.AppName, nil, test.binding).changes).
			To(HaveLen(test.changes), name)
	}
}

func TestAnAccountsOwnAnnotationsAreAChange(t *testing.T) {
	g, annotations := NewWithT(t), map[string]string{plan.AnnotationHelmRelease: "cd", plan.AnnotationHelmPolicy: "keep"}
	g.Expect(weighed(plan.ServiceAccount, plan.AppName, annotations).changes).To(BeEmpty())
	annotations["iam.gke.io/gcp-service-account"] = "rollouts"
	g.Expect(weighed(plan.ServiceAccount, plan.AppName, annotations).changes).
		To(ConsistOf(ContainSubstring("annotations iam.gke.io/gcp-service-account;")))
}

func TestARenamedServiceIsOnlyNoted(t *testing.T) {
	g, got := NewWithT(t), weighed(plan.Service, "new", map[string]string{"team": "shop"})
	g.Expect(got.notes).To(ConsistOf(HavePrefix("Service ops/old gives way to new;")))
	g.Expect(got.changes).To(BeEmpty())
}

func TestARoleStaysWhileAnotherBindingUsesIt(t *testing.T) {
	g := NewWithT(t)
	g.Expect(weighed(plan.Role, plan.AppName, nil, bindingIn("ops")).deletions).To(BeEmpty())
	g.Expect(weighed(plan.Role, plan.AppName, nil, bindingIn("shop")).deletions).To(HaveLen(1))
}

func TestKeepSparesAllButTheController(t *testing.T) {
	g, keep := NewWithT(t), map[string]string{plan.AnnotationHelmPolicy: "keep"}
	g.Expect(weighed(plan.Deployment, plan.AppName+"-dashboard", keep).deletions).To(BeEmpty())
	g.Expect(weighed(plan.Deployment, plan.AppName, keep).deletions).To(HaveLen(1))
}
