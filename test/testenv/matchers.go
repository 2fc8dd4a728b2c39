package testenv

import (
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// BeEstablished matches a CustomResourceDefinition that the API server serves.
func BeEstablished() types.GomegaMatcher {
	return gomega.HaveField("Status.Conditions", gomega.ContainElement(gomega.And(
		gomega.HaveField("Type", apiextensionsv1.Established), gomega.HaveField("Status", apiextensionsv1.ConditionTrue))))
}

// HaveCondition matches a status that has this condition.
func HaveCondition(kind string, status metav1.ConditionStatus, reason string) types.GomegaMatcher {
	return gomega.HaveField("Conditions", gomega.ContainElement(gomega.And(
		gomega.HaveField("Type", kind), gomega.HaveField("Status", status), gomega.HaveField("Reason", reason))))
}

// BeNotFound matches the error for an object that does not exist.
func BeNotFound() types.GomegaMatcher { return gomega.MatchError(apierrors.IsNotFound, "IsNotFound") }
