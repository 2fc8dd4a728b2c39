package helm

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

type helmReleaseSpec struct {
	Values        tree              `json:"values"`
	ValuesFrom    []valuesReference `json:"valuesFrom"`
	PostRenderers []tree            `json:"postRenderers"`
}

type valuesReference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Optional   bool   `json:"optional"`
}

func fromHelmRelease(m manifest, all []manifest) (declaration, error) {
	var spec helmReleaseSpec
	var files []string
	err := cmp.Or(m.decode("spec", &spec), m.decode("spec.chart.spec.valuesFiles", &files))
	chart, source := m.text("spec.chart.spec.chart"), "spec.chart.spec.sourceRef."
	isUsers := m.text(source+"kind") == "GitRepository" && !strings.Contains(m.text(source+"name"), "argo-helm")
	// A chartRef does not say which chart it is.
	suggested := cmp.Or(chart, strings.TrimSuffix(m.text("spec.chartRef.name"), "-chart"), m.text("metadata.name"))
	found := declaration{
		isFlux: true, isCertain: isOfChart(suggested) && !isUsers, isLikely: suggestsChart(suggested, spec.Values),
		home: m.text("metadata.namespace"), target: m.text("spec.targetNamespace"), releaseName: m.text("spec.releaseName"),
	}
	if isUsers && len(files) == 0 {
		// A chart of the user's own has their values in this file.
		files = []string{path.Join(chart, "values.yaml")}
	}
	found.await(files, false)
	for _, reference := range spec.ValuesFrom {
		err = cmp.Or(err, found.addReference(reference, all))
	}
	found.layers = append(found.layers, layer{file: m.file, prefix: "spec.values.", values: spec.Values})
	if len(spec.PostRenderers) > 0 {
		found.notes = []Note{{File: m.file, Path: "spec.postRenderers",
			Advice: "not carried: put what they change into the spec; podTemplate takes a patch of the pods"}}
	}
	return found, err
}

// addReference reads no Secret, since one in Git is encrypted.
func (d *declaration) addReference(reference valuesReference, all []manifest) error {
	wanted := manifest{content: tree{"kind": "ConfigMap", "metadata": tree{"name": reference.Name, "namespace": d.home}}}
	at, key := slices.IndexFunc(all, wanted.mayBe), cmp.Or(reference.ValuesKey, "values.yaml")
	if strings.HasPrefix(reference.TargetPath, "notifications.secret.items.") {
		// Only the token's key matters, since no token is ever carried.
		d.parameters = append(d.parameters, parameter{Name: reference.TargetPath, Value: "-"})
		return nil
	}
	if at < 0 || reference.Kind != "ConfigMap" {
		d.await([]string{"the " + reference.Kind + " " + reference.Name}, reference.Optional)
		return nil
	}

	value, left := findKeys(all[at].content, []string{"data", key})
	text, isText := value.(string)
	var values tree
	var err error
	switch {
	case left > 0 || !isText:
		err = errors.New("is missing; correct valuesKey")
	case reference.TargetPath != "":
		d.parameters = append(d.parameters, parameter{Name: reference.TargetPath, Value: strings.ReplaceAll(text, "$", "$$")})
	default:
		values, err = readValues(text)
		d.layers = append(d.layers, layer{file: all[at].file, prefix: "data[" + key + "].", values: values})
	}
	if err != nil {
		return fmt.Errorf("the ConfigMap %s: data[%s]: %w", reference.Name, key, err)
	}
	return nil
}
