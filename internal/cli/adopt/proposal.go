package adopt

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/helm"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// A proposal is what an adoption will do. Making it writes nothing.
type proposal struct {
	stored  storage
	release *helm.Release
	manager *v1alpha1.RolloutManager
	// rights and extras are the objects beside it. The extras are in the cluster already.
	rights, extras []plan.Manifest
	// exists says that the RolloutManager is in the cluster already.
	exists    bool
	deletions []replacement
	// changes are the notes that need --accept-changes.
	notes, changes []string
}

// A replacement is an object of the release whose work one of the operator's takes over.
type replacement struct {
	key       helm.Object
	live      *metav1.PartialObjectMetadata
	successor plan.Ref
}

func (a *adoption) propose(ctx context.Context, stored storage) (*proposal, error) {
	newest, secret := stored.revisions[len(stored.revisions)-1], &corev1.Secret{}
	if err := a.client.Get(ctx, client.ObjectKeyFromObject(newest), secret); err != nil {
		return nil, fmt.Errorf("reading the %s: %w", a.releaseName(), err)
	}
	release, err := helm.ReadRelease(secret.Data["release"])
	if err != nil {
		return nil, fmt.Errorf("the %s %w", a.releaseName(), err)
	}
	p := &proposal{stored: stored, release: release}
	if _, err := a.readSavedValues(ctx); err != nil {
		return nil, err
	}
	a.target = release.Namespace
	p.manager, err = a.existingManager(ctx, release.Controller.Namespace)
	if err != nil {
		return nil, err
	}
	// The spec of an existing RolloutManager is the user's decision, so the values no longer matter.
	p.exists = p.manager != nil
	if !p.exists {
		if err := a.convert(ctx, p); err != nil {
			return nil, err
		}
	}

	var members []*metav1.PartialObjectMetadata
	var replaced []replacement
	for _, key := range release.Objects {
		object, err := a.member(ctx, key)
		if err != nil {
			return nil, err
		}
		if object == nil {
			continue
		}
		members = append(members, object)
		if successor, ok := release.Successor(key, &p.manager.Spec); ok {
			replaced = append(replaced, replacement{key, object, successor})
		}
	}
	if err := a.checkFlux(ctx, p, members); err != nil {
		return nil, err
	}
	bindings, err := a.bindingsBeside(ctx, replaced)
	if err != nil {
		return nil, err
	}
	p.chooseDeletions(replaced, bindings)
	return p, nil
}

func (a *adoption) convert(ctx context.Context, p *proposal) error {
	if p.release.Status != helm.StatusDeployed {
		return fmt.Errorf("the %s has the status %q, so its values may not be those that run; "+
			`let Helm finish, or make it %s with "helm rollback" or "helm upgrade"`,
			a.releaseName(), p.release.Status, helm.StatusDeployed)
	}
	plugins := &corev1.ConfigMap{}
	ref := plan.Ref{Kind: plan.ConfigMap, Namespace: p.release.Controller.Namespace, Name: plan.PluginConfigMapName}
	found, err := a.get(ctx, helm.ObjectOf(ref), plugins)
	if err != nil {
		return err
	}
	if found && plugins.Data == nil {
		plugins.Data = map[string]string{}
	}
	result, err := p.release.Convert(a.Name, plugins.Data)
	if err != nil {
		return fmt.Errorf("%w; correct that, or create the RolloutManager %s yourself with spec.adopt and run this again",
			err, a.Name)
	}
	p.manager, p.rights, p.extras = result.Manager, result.Rights, result.Extras
	for _, note := range result.Notes {
		if note.Usual {
			p.notes = append(p.notes, note.String())
		} else {
			p.changes = append(p.changes, note.String())
		}
	}
	return nil
}

// show prints a manifest that can be applied as it is, or put into Git.
func (a *adoption) show(out io.Writer, p *proposal) error {
	manifest, err := helm.Result{Manager: p.manager, Rights: p.rights, Extras: p.extras}.YAML()
	if err != nil {
		return err
	}
	text := bytes.NewBuffer(manifest)
	fmt.Fprintln(text, "# Once it is ready, these are deleted:")
	for _, deletion := range p.deletions {
		fmt.Fprintf(text, "#   %s, replaced by %s\n", printable.Line(refOf(deletion.live).String()), deletion.successor.Name)
	}
	for _, secret := range p.stored.revisions {
		fmt.Fprintf(text, "#   %s, Helm's record of the release\n", refOf(secret))
	}
	if _, err := text.WriteTo(out); err != nil {
		return err
	}
	for _, note := range p.notes {
		a.say("note: %s", note)
	}
	for _, change := range p.changes {
		a.say("change: %s", change)
	}
	return nil
}

// checkFlux refuses a release that Flux would install again as soon as it is retired.
func (a *adoption) checkFlux(ctx context.Context, p *proposal, members []*metav1.PartialObjectMetadata) error {
	// Flux labels each object of a release with the HelmRelease that it is from.
	const group = "helm.toolkit.fluxcd.io"
	at := slices.IndexFunc(members, func(object *metav1.PartialObjectMetadata) bool {
		return object.Labels[group+"/name"] != "" && object.Labels[group+"/namespace"] != ""
	})
	if at < 0 {
		return nil
	}
	key := helm.Object{
		GroupKind: schema.GroupKind{Group: group, Kind: "HelmRelease"},
		Namespace: members[at].Labels[group+"/namespace"], Name: members[at].Labels[group+"/name"],
	}
	name := "HelmRelease " + key.Namespace + "/" + key.Name
	helmRelease := &unstructured.Unstructured{}
	found, err := a.get(ctx, key, helmRelease)
	suspended, _, _ := unstructured.NestedBool(helmRelease.Object, "spec", "suspend")
	switch {
	case err != nil:
		return err
	case !found:
		p.changes = append(p.changes, fmt.Sprintf("the release is from Flux's %s, which is not in this cluster; "+
			"if it is in another, suspend it there, or Flux installs the release again", name))
	case suspended:
		p.notes = append(p.notes, fmt.Sprintf("remove Flux's %s afterwards, without resuming it", name))
	default:
		return fmt.Errorf("the %s is managed by Flux, which would install it again; "+
			"set spec.suspend to true on the %s, in Git if it comes from there", a.releaseName(), name)
	}
	return nil
}
