package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"slices"

	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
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
	stored, err := unpack(data)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	objects, err := parseManifest(stored.Manifest, stored.Namespace)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	controller := slices.IndexFunc(objects, Object.isController)
	switch {
	case controller < 0:
		return nil, fmt.Errorf("has no Deployment of Argo Rollouts' controller; name a release of the %s chart", chartName)
	case len(stored.Chart.Metadata.Dependencies) > 0 || slices.ContainsFunc(objects, Object.isFromSubchart):
		return nil, fmt.Errorf("is of an umbrella chart, whose other parts would be retired with it; "+
			"apply what \"manager convert\" makes of its values, "+
			"and once that is ready remove %s from the chart and upgrade", chartName)
	}
	return &Release{Namespace: stored.Namespace, Status: stored.Info.Status, Objects: objects,
		Controller: objects[controller], stored: stored}, nil
}

func unpack(data []byte) (stored storedRelease, err error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
	if err != nil {
		return stored, err
	}
	content, err := io.ReadAll(io.LimitReader(unzipped, maxReleaseBytes+1))
	if err != nil {
		return stored, err
	}
	if len(content) > maxReleaseBytes {
		return stored, fmt.Errorf("it expands to more than the limit of %d MiB", maxReleaseBytes>>20)
	}
	err = kjson.UnmarshalCaseSensitivePreserveInts(content, &stored)
	return stored, err
}

// Values returns the values that the user gave, as a values file. They include tokens.
func (r *Release) Values() ([]byte, error) {
	return yaml.Marshal(clone(r.stored.Config))
}

// Convert returns the RolloutManager that adopts the release. pluginConfig is the data of the live
// plugin ConfigMap, or nil if there is none. It wins over the values, since the controller reads only that.
func (r *Release) Convert(name string, pluginConfig map[string]string) (Result, error) {
	given := maps.Clone(r.stored.Config)
	// This is no umbrella chart, so nothing under that key ever had an effect.
	delete(given, chartName)
	files := []File{{Name: "chart", Values: r.chartValues()}, {Name: "values", Values: given}}
	if pluginConfig != nil {
		lists := tree{}
		for _, key := range plan.PluginKeys {
			lists[key] = pluginConfig[key]
		}
		files = append(files, File{Name: "ConfigMap " + plan.PluginConfigMapName, Values: tree{"controller": lists}})
	}
	return Convert(files, Options{
		Name: name, Namespace: r.Controller.Namespace, Adopt: true, AppVersion: r.stored.Chart.Metadata.AppVersion,
	})
}

// chartValues returns the stored chart's defaults for what runs, which differ between versions and mirrors
// of the chart.
func (r *Release) chartValues() tree {
	values := tree{}
	for section, keys := range map[string][]string{"controller": {"image", "replicas"}, "dashboard": {"image"}} {
		for _, key := range keys {
			if value, left := find(r.stored.Chart.Values, section+"."+key); left == 0 {
				mergeInto(values, tree{section: tree{key: value}})
			}
		}
	}
	return values
}
