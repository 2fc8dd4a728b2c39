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
	declared, err := chooseDeclarations(manifests, selected)
	switch {
	case err != nil:
		return declaration{}, err
	case len(declared) == 0 && len(manifests) > 0:
		return declaration{}, fmt.Errorf("%s: has no Application or HelmRelease of the %s chart; pass one, or the chart's "+
			"values alone", manifests[0].file, chartName)
	}

	// Argo CD and Flux both put an object's own values over the files that it names.
	release := declaration{layers: plain}
	for _, part := range declared {
		release.add(part)
	}
	if err := release.checkComplete(where, len(plain)); err != nil {
		return release, err
	}
	if err := release.applyParameters(where); err != nil {
		return release, err
	}
	merged := mergeLayers(release.layers)
	alias, err := findAlias(merged, selected)
	switch {
	case err != nil:
		return release, fmt.Errorf("%s: %w", where, err)
	case alias == nil && !release.isCertain && (!areOfChart(merged) || (len(declared) > 0 && len(merged) == 0)):
		return release, fmt.Errorf("%s: has no values of the %s chart, neither at the top nor under an alias; "+
			"if an umbrella chart has them under one, name it with --select", where, chartName)
	case selected != "" && selected != release.name && selected != strings.Join(alias, "."):
		return release, fmt.Errorf("%s: --select: has no alias, Application or HelmRelease named %q", where, selected)
	}
	for i := range release.layers {
		release.layers[i] = release.layers[i].unwrapped(alias)
	}
	return release, nil
}

// chooseDeclarations returns the objects that declare one release: usually one, or a base and its patches.
func chooseDeclarations(manifests []manifest, selected string) ([]*declaration, error) {
	var all []*declaration
	for _, object := range manifests {
		found, err := declarationOf(object, manifests)
		if err != nil {
			return nil, err
		}
		if found != nil {
			all = append(all, found)
		}
	}
	for _, preferred := range []func(*declaration) bool{
		func(d *declaration) bool { return d.name == selected },
		func(d *declaration) bool { return d.isCertain },
	} {
		if slices.ContainsFunc(all, preferred) {
			all = slices.DeleteFunc(all, func(d *declaration) bool { return !preferred(d) })
		}
	}
	for _, other := range all {
		if other.name != all[0].name {
			return nil, fmt.Errorf("%s: both %q and %q are releases of the chart; choose one with --select",
				other.layers[len(other.layers)-1].file, all[0].name, other.name)
		}
	}
	return all, nil
}

func (d *declaration) add(part *declaration) {
	d.name, d.isCertain = part.name, part.isCertain
	d.namespace = cmp.Or(part.namespace, d.namespace)
	if d.release == "" || part.release != part.name {
		d.release = part.release
	}
	d.layers, d.parameters = append(d.layers, part.layers...), append(d.parameters, part.parameters...)
	d.elsewhere, d.optional = append(d.elsewhere, part.elsewhere...), append(d.optional, part.optional...)
	d.notes = append(d.notes, part.notes...)
}

// checkComplete refuses to go on without values that the release has, since adopting it would then drop them.
func (d *declaration) checkComplete(where string, given int) error {
	const advice = "pass each as a values file, with another -f"
	if given < len(d.elsewhere) {
		return fmt.Errorf("%s: the release has more values in %s; %s", where, strings.Join(d.elsewhere, " and "), advice)
	}
	if given < len(d.elsewhere)+len(d.optional) {
		d.notes = append(d.notes, Note{
			File: where, Path: strings.Join(d.optional, " and "), Advice: "may have more values; if so, " + advice,
		})
	}
	return nil
}

func (d *declaration) applyParameters(where string) error {
	// Helm applies --set-string after --set.
	slices.SortStableFunc(d.parameters, func(a, b parameter) int {
		return cmp.Compare(fmt.Sprint(a.ForceString), fmt.Sprint(b.ForceString))
	})
	top, beneath := layer{file: where, prefix: "the parameter ", values: tree{}}, mergeLayers(d.layers)
	for _, p := range d.parameters {
		if err := p.applyTo(top.values, beneath); err != nil {
			return fmt.Errorf("%s: the parameter %s: %w", where, p.Name, err)
		}
	}
	if len(d.parameters) > 0 {
		d.layers = append(d.layers, top)
	}
	return nil
}
