package helm

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// outcome is what a user sees of a conversion.
type outcome struct {
	Result
	manifest, notes string
}

// convert calls its files 1.yaml, 2.yaml and so on.
func convert(texts ...string) (outcome, error) {
	var files []File
	for i, text := range texts {
		values, err := Read(strings.NewReader(text))
		if err != nil {
			return outcome{}, err
		}
		files = append(files, File{Name: fmt.Sprintf("%d.yaml", i+1), Values: values})
	}
	result, err := Convert(files, Options{Name: "rollouts", Namespace: "default", Adopt: true})
	if err != nil {
		return outcome{}, err
	}
	var notes strings.Builder
	for _, note := range result.Notes {
		fmt.Fprintln(&notes, note)
	}
	manifest, err := result.YAML()
	return outcome{result, string(manifest), notes.String()}, err
}

func mustConvert(t *testing.T, texts ...string) outcome {
	t.Helper()
	got, err := convert(texts...)
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s", texts)
	return got
}

// deployments returns what the operator would make of a conversion, by name.
func deployments(t *testing.T, got outcome) map[string]*appsv1.Deployment {
	t.Helper()
	g := NewWithT(t)
	operator, err := settings.FromEnvironment(func(string) string { return "" })
	g.Expect(err).NotTo(HaveOccurred())
	rendered, err := render.Plan(got.Manager, operator, render.Facts{})
	g.Expect(err).NotTo(HaveOccurred())
	found := map[string]*appsv1.Deployment{}
	for _, step := range rendered.Steps {
		for _, object := range step.Objects {
			if deployment, ok := object.Body.(*appsv1.Deployment); ok {
				found[deployment.Name] = deployment
			}
		}
	}
	return found
}
