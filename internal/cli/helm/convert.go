// Package helm reads releases of the argo-rollouts Helm chart, and turns its values into a RolloutManager. It is pure.
package helm

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// Options are what the values do not say.
type Options struct {
	Name string
	// Namespace is the release's. If it is empty, that of an Application or a HelmRelease counts, or else argo-rollouts.
	Namespace string
	Adopt     bool
	// Select names the alias, the Application or the HelmRelease to convert, where the files have several.
	Select string

	// release is the release's name, and stored its record. Each is empty unless it is known.
	release string
	stored  *storedRelease
}

// Result is a valid RolloutManager, the objects that only a user may make, and what they all lack.
type Result struct {
	Manager *v1alpha1.RolloutManager
	// Rights give the controller's account the additional rules. Extras are the extraObjects.
	Rights, Extras []plan.Manifest
	Notes          []Note
}

// Note is a change of behaviour, with what to do about it. It never quotes a value.
type Note struct {
	File, Path, Advice string
	// Usual says that every such install gets the change, and that the controller works as before.
	Usual bool
}

func (n Note) String() string {
	return n.File + ": " + n.Path + ": " + n.Advice
}

func (n Note) isUnknownKey() bool {
	return strings.HasPrefix(n.Advice, unknownKey)
}

// Convert finds the chart's values in files, of which later ones win, and converts them. An error names the file and
// the field.
func Convert(files []File, options Options) (Result, error) {
	release, err := findRelease(files, options.Select)
	if err != nil {
		return Result{}, err
	}
	options.Namespace, options.release = cmp.Or(options.Namespace, release.namespace(), chartName), release.release()
	if err := settings.CheckNamespace(options.Namespace); err != nil {
		return Result{}, fmt.Errorf("%s: the release's namespace: %w; pass it with --namespace", files[0].Name, err)
	}
	result, err := convertLayers(release.layers, options)
	result.Notes = append(release.notes, result.Notes...)
	return result, err
}

func convertLayers(layers []layer, options Options) (Result, error) {
	operator, err := settings.FromEnvironment(func(string) string { return "" })
	if err != nil {
		return Result{}, err
	}
	manager := &v1alpha1.RolloutManager{Spec: v1alpha1.RolloutManagerSpec{Adopt: options.Adopt}}
	c := &converter{
		spec: &manager.Spec, operator: operator, layers: layers, merged: mergeLayers(layers), asked: map[string]bool{},
		release: options.release, releaseNamespace: options.Namespace, stored: options.stored,
	}
	c.namespace = cmp.Or(read[string](c, "namespaceOverride"), options.Namespace)
	if settings.CheckNamespace(c.namespace) != nil {
		c.fail("namespaceOverride", "is not a namespace's name")
	}
	manager.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(plan.OwnerKind))
	manager.Name, manager.Namespace = options.Name, c.namespace

	c.controller()
	c.notifications()
	c.dashboard()
	result := Result{Manager: manager, Rights: c.additionalRules(), Extras: c.extraObjects()}
	c.noteLogin()
	c.noteLeftovers()
	c.checkSizes()
	c.keepTokensOut()
	if c.err != nil {
		return Result{}, c.err
	}
	if err := render.Validate(manager, operator); err != nil {
		c.fail(sourceOf(err), "would give an invalid RolloutManager: "+err.Error())
		return Result{}, c.err
	}
	slices.SortStableFunc(c.notes, func(a, b Note) int { return cmp.Compare(a.Path, b.Path) })
	result.Notes = slices.Compact(c.notes)
	return result, nil
}

// YAML returns the RolloutManager, without a status or empty fields, and then the other objects.
func (r Result) YAML() ([]byte, error) {
	var documents [][]byte
	for _, object := range slices.Concat([]plan.Manifest{r.Manager}, r.Rights, r.Extras) {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if spec, ok := content["spec"].(tree); ok && object == r.Manager && isEmpty(spec["plugins"]) {
			delete(spec, "plugins")
		}
		delete(content, "status")
		document, encodingErr := yaml.Marshal(content)
		if err := cmp.Or(err, encodingErr); err != nil {
			return nil, fmt.Errorf("printing %s: %w", object.GetName(), err)
		}
		documents = append(documents, document)
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

// sources says which value a field of the spec comes from. The first prefix that matches counts.
var sources = []struct{ field, value string }{
	{"imagePullPolicy", "controller.image.pullPolicy"},
	{"imagePullSecrets", "imagePullSecrets"},
	{"image", "controller.image"},
	{"version", "controller.image.tag"},
	{"env", "controller.extraEnv"},
	{"extraCommandArgs", "controller.extraArgs"},
	{"controllerResources", "controller.resources"},
	{"nodePlacement.nodeSelector", "controller.nodeSelector"},
	{"nodePlacement.tolerations", "controller.tolerations"},
	{"plugins.trafficManagement", "controller.trafficRouterPlugins"},
	{"plugins.metric", "controller.metricProviderPlugins"},
	{"plugins.step", "controller.stepPlugins"},
	{"logging", "controller.logging"},
	{"ha.disruptionBudget", "controller.pdb"},
	{"monitoring.serviceMonitor", "controller.metrics.serviceMonitor"},
	{"monitoring", "controller.metrics.service"},
	{"serviceAccount", "serviceAccount.annotations"},
	{"notifications.services", "notifications.notifiers"},
	{"notifications.templates", "notifications.templates"},
	{"notifications.triggers", "notifications.triggers"},
	{"notifications", "notifications"},
	{"dashboard.ingress", "dashboard.ingress"},
	{"dashboard.httpRoute", "dashboard.httproute"},
	{"dashboard", "dashboard"},
}

// sourceOf returns the path of the value that a complaint about the spec is due to.
func sourceOf(err error) string {
	for _, source := range sources {
		if strings.HasPrefix(err.Error(), "spec."+source.field) {
			return source.value
		}
	}
	return "controller"
}
