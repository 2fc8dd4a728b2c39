package helm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A layer is what one file, or one part of an object, gives the chart.
type layer struct {
	file string
	// prefix is the path of the values in the file.
	prefix string
	values tree
	// missing names the file or object that has the values, until the user passes them. optional says that it need not
	// exist.
	missing  string
	optional bool
}

func mergeLayers(layers []layer) tree {
	merged := tree{}
	for _, next := range layers {
		mergeInto(merged, next.values)
	}
	return merged
}

// findRelease returns the release that files describe, with layers of the chart's own values, lowest first.
func findRelease(files []File, selected string) (declaration, error) {
	var manifests []manifest
	var plain []layer
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
		for _, object := range file.Objects {
			manifests = append(manifests, manifest{file.Name, object})
		}
		if file.Values != nil {
			plain = append(plain, layer{file: file.Name, values: file.Values})
		}
	}
	where := strings.Join(names, ", ")
	release, err := findDeclaration(manifests, selected)
	if err != nil {
		return release, err
	}
	if err := release.fillIn(plain, where); err != nil {
		return release, err
	}
	if err := release.applyParameters(where); err != nil {
		return release, err
	}

	merged := mergeLayers(release.layers)
	alias, err := findAlias(merged, selected)
	isSelected := slices.ContainsFunc(manifests, func(m manifest) bool { return m.isNamed(selected) })
	switch {
	case err != nil:
		return release, fmt.Errorf("%s: %w", where, err)
	case selected != "" && !isSelected && selected != strings.Join(alias, "."):
		return release, fmt.Errorf("%s: --select: has no alias, Application or HelmRelease named %q", where, selected)
	case alias == nil && !release.isCertain && (!areOfChart(merged) || (len(manifests) > 0 && len(merged) == 0)):
		return release, fmt.Errorf("%s: has no values of the %s chart that can be told from another's; "+
			"choose their alias or object with --select, or take out the keys of other charts", where, chartName)
	}
	for i := range release.layers {
		release.layers[i] = release.layers[i].unwrapped(alias)
	}
	return release, nil
}

// findDeclaration merges the objects that declare one release: usually one, or a base and its patches.
func findDeclaration(manifests []manifest, selected string) (release declaration, err error) {
	if len(manifests) == 0 {
		return release, nil
	}
	chosen, err := chooseObject(manifests, selected)
	if err != nil {
		return release, err
	}
	for _, object := range manifests {
		if object.text("kind") == "Kustomization" && !isEmpty(object.content["patches"]) {
			return release, fmt.Errorf("%s: patches: may change the values; pass the output of kustomize build", object.file)
		}
		if !object.mayBe(chosen) {
			continue
		}
		part, err := declarationOf(object, manifests)
		if err != nil {
			return release, err
		}
		release.add(part)
	}
	release.isCertain = release.isCertain || chosen.isNamed(selected)
	return release, nil
}

// chooseObject returns the one that is selected, or else the only one that is, or failing that may be, of the chart.
func chooseObject(manifests []manifest, selected string) (manifest, error) {
	var named, certain, likely []manifest
	for _, object := range manifests {
		// An object of another chart may have mistakes. Those of the chosen one are reported when it is read again.
		found, _ := declarationOf(object, manifests)
		switch {
		case found.name == "":
		case object.isNamed(selected):
			named = append(named, object)
		case found.isCertain:
			certain = append(certain, object)
		case found.isLikely:
			likely = append(likely, object)
		}
	}
	for _, candidates := range [][]manifest{named, certain, likely} {
		if len(candidates) == 0 {
			continue
		}
		first := candidates[0]
		if i := slices.IndexFunc(candidates, func(other manifest) bool { return !other.mayBe(first) }); i >= 0 {
			return first, fmt.Errorf("%s: both %s and %s may be releases of the chart; choose one with --select",
				candidates[i].file, first.key(), candidates[i].key())
		}
		return first, nil
	}
	first := manifests[0]
	return first, fmt.Errorf("%s: has no Application or HelmRelease that names the %s chart, and its first object has "+
		"the kind %q and the name %q; choose one with --select, or pass the chart's values alone",
		first.file, chartName, first.text("kind"), first.key())
}

func (d *declaration) add(part declaration) {
	d.name, d.isCertain = part.name, d.isCertain || part.isCertain
	d.home, d.target = cmp.Or(part.home, d.home), cmp.Or(part.target, d.target)
	d.releaseName, d.isFlux = cmp.Or(part.releaseName, d.releaseName), part.isFlux
	d.layers, d.parameters = append(d.layers, part.layers...), append(d.parameters, part.parameters...)
	d.notes = append(d.notes, part.notes...)
}

// fillIn puts the values files in the places of the missing layers, in order, and any others beneath all. It refuses to
// go on without values that the release has, since adopting it would then drop them.
func (d *declaration) fillIn(files []layer, where string) error {
	const advice = "pass each as a values file, with another -f, in that order"
	var required []string
	for _, place := range d.layers {
		if place.missing != "" && !place.optional {
			required = append(required, place.missing)
		}
	}
	spare := len(files) - len(required)
	if spare < 0 {
		return fmt.Errorf("%s: the release has more values in %s; %s", where, strings.Join(required, " and "), advice)
	}
	for i, place := range d.layers {
		switch {
		case place.missing == "":
		case place.optional && spare == 0:
			d.notes = append(d.notes, Note{File: where, Path: place.missing, Advice: "may have more values; if so, " + advice})
		case place.optional:
			spare--
			fallthrough
		default:
			d.layers[i], files = files[0], files[1:]
		}
	}
	d.layers = slices.Concat(files, d.layers)
	return nil
}

func (d *declaration) applyParameters(where string) error {
	top, beneath := layer{file: where, prefix: "the parameter ", values: tree{}}, mergeLayers(d.layers)
	// Helm applies --set-string after --set.
	for _, asString := range []bool{false, true} {
		for _, p := range d.parameters {
			if p.ForceString != asString {
				continue
			}
			if err := p.applyTo(top.values, beneath); err != nil {
				return fmt.Errorf("%s: the parameter %s: %w", where, p.Name, err)
			}
		}
	}
	if len(d.parameters) > 0 {
		d.layers = append(d.layers, top)
	}
	return nil
}
