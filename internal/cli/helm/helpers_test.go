package helm

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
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
	return convertWith(Options{Name: "rollouts", Namespace: "default", Adopt: true}, texts...)
}

func convertWith(options Options, texts ...string) (outcome, error) {
	var files []File
	for i, text := range texts {
		file, err := Read(strings.NewReader(text))
		if err != nil {
			return outcome{}, err
		}
		file.Name = fmt.Sprintf("%d.yaml", i+1)
		files = append(files, file)
	}
	result, err := Convert(files, options)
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

// planned returns what the operator would make of a conversion.
func planned[T plan.Manifest](t *testing.T, got outcome, kind plan.Kind, name string) T {
	t.Helper()
	g := NewWithT(t)
	operator, err := settings.FromEnvironment(func(string) string { return "" })
	g.Expect(err).NotTo(HaveOccurred())
	rendered, err := render.Plan(got.Manager, operator, render.Facts{})
	g.Expect(err).NotTo(HaveOccurred())
	ref := plan.Ref{Kind: kind, Name: name}
	if !kind.ClusterScoped() {
		ref.Namespace = got.Manager.Namespace
	}
	return rendered.Find(ref).Body.(T)
}
