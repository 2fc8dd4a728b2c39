package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// maxReleaseBytes is many times the chart's size, and far less than a Secret can be made to expand to.
const maxReleaseBytes = 32 << 20

// StatusDeployed is the status of a release whose last operation succeeded.
const StatusDeployed = "deployed"

// Release is one revision of a release of the chart.
type Release struct {
	// Namespace is the one that Helm marks the objects with. Flux may keep the record in another.
	Namespace string
	Status    string
	// Objects are those of its manifest.
	Objects []Object
	// Controller is the Deployment among them that runs Argo Rollouts.
	Controller Object

	stored storedRelease
}

// storedRelease is the part of Helm's record that matters here. Helm 3 and 4 write it alike.
type storedRelease struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Info      struct {
		Status string `json:"status"`
	} `json:"info"`
	Chart struct {
		Metadata struct {
			AppVersion   string     `json:"appVersion"`
			Dependencies []struct{} `json:"dependencies"`
		} `json:"metadata"`
		Values tree `json:"values"`
	} `json:"chart"`
	Config   tree   `json:"config"`
	Manifest string `json:"manifest"`
}

// ReadRelease decodes the key "release" of one of Helm's Secrets. Its errors continue a sentence
// that names the release, and quote none of its content.
func ReadRelease(data []byte) (*Release, error) {
	r := &Release{}
	if err := r.unpack(data); err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	controller := slices.IndexFunc(r.Objects, Object.isController)
	isFromSubchart := func(object Object) bool {
		_, below, _ := strings.Cut(object.source, "/")
		return strings.HasPrefix(below, "charts/")
	}
	switch {
	case controller < 0:
		return nil, fmt.Errorf("has no Deployment of Argo Rollouts' controller; name a release of the %s chart", chartName)
	case len(r.stored.Chart.Metadata.Dependencies) > 0 || slices.ContainsFunc(r.Objects, isFromSubchart):
		return nil, fmt.Errorf("is of an umbrella chart, whose other parts would be retired with it; "+
			"apply what \"manager convert\" makes of its values, "+
			"and once that is ready remove %s from the chart and upgrade", chartName)
	}
	r.Controller = r.Objects[controller]
	return r, nil
}

func (r *Release) unpack(data []byte) error {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
	if err != nil {
		return err
	}
	content, err := io.ReadAll(io.LimitReader(unzipped, maxReleaseBytes+1))
	if err != nil {
		return err
	}
	if len(content) > maxReleaseBytes {
		return fmt.Errorf("it expands to more than the limit of %d MiB", maxReleaseBytes>>20)
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(content, &r.stored); err != nil {
		return err
	}
	r.Namespace, r.Status = r.stored.Namespace, r.stored.Info.Status
	return r.addManifest(r.stored.Manifest)
}

// Values returns the values that the user gave, as a values file. They include tokens.
func (r *Release) Values() ([]byte, error) {
	values := tree{}
	maps.Copy(values, r.stored.Config)
	return yaml.Marshal(values)
}

// Convert returns the RolloutManager that adopts the release. pluginConfig is the data of the live
// plugin ConfigMap, or nil if there is none. It wins over the values, since the controller reads only that.
func (r *Release) Convert(name string, pluginConfig map[string]string) (Result, error) {
	// The chart's defaults for what runs differ between its versions and mirrors.
	defaults := tree{}
	for _, path := range []string{"controller.image", "controller.replicas", "dashboard.image"} {
		section, key, _ := strings.Cut(path, ".")
		value, left := find(r.stored.Chart.Values, path)
		if left == 0 {
			mergeInto(defaults, tree{section: tree{key: value}})
		}
	}
	layers := []layer{{file: "chart", values: defaults}, {file: "values", values: r.stored.Config}}
	if pluginConfig != nil {
		lists := tree{"createConfigmap": true}
		for _, key := range plan.PluginKeys {
			lists[key] = pluginConfig[key]
		}
		layers = append(layers, layer{file: "ConfigMap " + plan.PluginConfigMapName, values: tree{"controller": lists}})
	}
	layers = append(layers, layer{file: "manifest", values: tree{"namespaceOverride": r.Controller.Namespace}})
	return convertLayers(layers, Options{
		Name: name, Namespace: r.Namespace, Adopt: true, release: r.stored.Name, stored: &r.stored,
	})
}

// Successor returns the object of another name that the operator makes for a spec in place of one of
// the release's. Nothing that holds data has one, and nothing that the user added to the chart.
func (r *Release) Successor(object Object, spec *v1alpha1.RolloutManagerSpec) (plan.Ref, bool) {
	kind, name := plan.Kind(object.Kind), r.operatorName(object)
	isRenamed := slices.Contains(render.Names[kind], name) && !slices.Contains(render.Names[kind], object.Name)
	if !object.hasKind(kind) || object.isExtra() || !isRenamed || !isWanted(kind, name, spec) {
		return plan.Ref{}, false
	}
	successor := plan.Ref{Kind: kind, Name: name}
	if spec.NamespaceScoped && !slices.Contains(render.AggregateRoleNames, name) {
		// The chart's roles can be cluster-wide while its controller is not.
		successor.Kind = plan.Kind(strings.TrimPrefix(object.Kind, "Cluster"))
	}
	if !successor.Kind.ClusterScoped() {
		successor.Namespace = r.Controller.Namespace
	}
	return successor, true
}

// operatorName returns what the object would be called in a release named argo-rollouts, or "".
func (r *Release) operatorName(object Object) string {
	if object.hasKind(plan.ServiceAccount) {
		// The values can name an account freely, so it is known by the pods that use it.
		for _, user := range r.Objects {
			if user.pod.ServiceAccountName == object.Name && user.Namespace == object.Namespace && !user.isExtra() {
				return r.operatorName(user)
			}
		}
		return ""
	}
	if suffix, ok := strings.CutPrefix(object.Name, r.Controller.Name); ok {
		return render.Name + suffix
	}
	return ""
}

func isWanted(kind plan.Kind, name string, spec *v1alpha1.RolloutManagerSpec) bool {
	if name == render.DashboardName && !spec.Dashboard.IsEnabled() {
		return false
	}
	switch kind {
	case plan.Deployment, plan.Service, plan.ServiceAccount, plan.Role, plan.RoleBinding, plan.ClusterRole,
		plan.ClusterRoleBinding:
		return name != render.ExtraRoleName
	case plan.PodDisruptionBudget:
		return spec.HA.HasBudget()
	case plan.ServiceMonitor:
		return spec.Monitoring == nil || spec.Monitoring.ServiceMonitor == nil ||
			ptr.Deref(spec.Monitoring.ServiceMonitor.Enabled, true)
	case plan.Ingress:
		return spec.Dashboard.Ingress != nil
	case plan.HTTPRoute:
		return spec.Dashboard.HTTPRoute != nil
	default:
		return false
	}
}
