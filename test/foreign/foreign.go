// Package foreign describes the installs of Argo Rollouts that other tools make, for the specs on adoption.
package foreign

import (
	"bytes"
	"cmp"
	_ "embed"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

//go:embed install.yaml.tmpl
var manifests string

// Install is one way in which Argo Rollouts has been installed.
type Install struct {
	// Release is the Helm release's name. Without one, the shape is that of Argo Rollouts' install.yaml.
	Release string
	// Version is the image's tag.
	Version string
	// Namespaced limits the controller and its role to their namespace.
	Namespaced bool
	// Dashboard adds the chart's dashboard.
	Dashboard bool
	// Args follow the controller's usual arguments.
	Args []string
}

// Name is that of the Deployment, the account and the role.
func (i Install) Name() string {
	const app = "argo-rollouts"
	if i.Release == "" || strings.Contains(i.Release, app) {
		return cmp.Or(i.Release, app)
	}
	return i.Release + "-" + app
}

// Objects returns all of the install but its CRDs and aggregate roles, in the order of creation.
func (i Install) Objects(namespace string) ([]*unstructured.Unstructured, error) {
	parsed, err := template.New("install").Parse(manifests)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if err := parsed.Execute(&text, struct {
		Install
		Namespace string
	}{i, namespace}); err != nil {
		return nil, err
	}
	documents, err := decode.Documents(&text)
	var objects []*unstructured.Unstructured
	for _, document := range documents {
		content, _ := document.Value.(map[string]any)
		object := &unstructured.Unstructured{Object: content}
		if !strings.HasPrefix(object.GetKind(), "Cluster") {
			object.SetNamespace(namespace)
		}
		objects = append(objects, object)
	}
	return objects, err
}
