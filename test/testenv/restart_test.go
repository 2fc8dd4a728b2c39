package testenv_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func TestARestartLeavesNoCRDHalfEstablished(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	g.SetDefaultEventuallyTimeout(2 * time.Minute)
	g.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	cluster, err := testenv.Start()
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(cluster.Stop()).To(Succeed()) })
	c := cluster.Client

	// The policy holds a CRD between its two steps, where a crash catches it only by chance.
	policy, binding := neverEstablish()
	g.Expect(c.Create(ctx, policy)).To(Succeed())
	g.Expect(c.Create(ctx, binding)).To(Succeed())
	var established apiextensionsv1.CustomResourceDefinition
	g.Expect(c.Get(ctx, client.ObjectKey{Name: "rolloutmanagers.argoproj.io"}, &established)).To(Succeed())
	g.Eventually(func() error {
		return c.Status().Update(ctx, established.DeepCopy(), client.DryRunAll)
	}).Should(MatchError(ContainSubstring(policy.Name)))

	crd := widgets()
	has := func(condition apiextensionsv1.CustomResourceDefinitionConditionType) (bool, error) {
		err := c.Get(ctx, client.ObjectKeyFromObject(crd), crd)
		return apihelpers.IsCRDConditionTrue(crd, condition), err
	}
	g.Expect(c.Create(ctx, crd)).To(Succeed())
	g.Eventually(has).WithArguments(apiextensionsv1.NamesAccepted).Should(BeTrue())
	g.Expect(has(apiextensionsv1.Established)).To(BeFalse())

	g.Expect(cluster.RestartAPIServer(ctx)).To(Succeed())
	g.Expect(c.Delete(ctx, binding)).To(Succeed())
	g.Eventually(has).WithArguments(apiextensionsv1.Established).Should(BeTrue())
}

func neverEstablish() (*admissionv1.ValidatingAdmissionPolicy, *admissionv1.ValidatingAdmissionPolicyBinding) {
	name := metav1.ObjectMeta{Name: "never-establish"}
	statusUpdates := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Update},
		Rule: admissionv1.Rule{
			APIGroups: []string{apiextensionsv1.GroupName}, APIVersions: []string{"v1"},
			Resources: []string{"customresourcedefinitions/status"},
		},
	}
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{
			ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: statusUpdates}},
		},
		Validations: []admissionv1.Validation{
			{Expression: "!object.status.conditions.exists(c, c.type == 'Established' && c.status == 'True')"},
		},
	}}
	return policy, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name,
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: name.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		}}
}

func widgets() *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: "widgets", Kind: "Widget"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"},
				},
			}},
		},
	}
}
