package main

import (
	"context"
	"fmt"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// betweenRepairs keeps the reconciles that follow one repair out of the next one's time.
const betweenRepairs = 500 * time.Millisecond

const crdKind = "CustomResourceDefinition"

// measureEachObject deletes every object of one install in turn.
func measureEachObject(ctx context.Context, r *runner, admitted scope) error {
	monitors := testenv.StubCRD("monitoring.coreos.com", "v1", "ServiceMonitor", "servicemonitors")
	if err := r.cluster.Client.Create(ctx, monitors); err != nil {
		return err
	}
	if err := r.startWithOneInstall(ctx, admitted); err != nil {
		return err
	}
	objects, err := r.installedObjects()
	if err != nil {
		return err
	}
	for _, object := range objects {
		if object.kind == crdKind {
			if err := r.allowDeleting(ctx, object); err != nil {
				return err
			}
		}
		took, err := r.timeRepair(ctx, object)
		if err != nil {
			return err
		}
		r.report.add(fmt.Sprintf("repair, %s, %s", admitted, object), inMilliseconds(took), milliseconds, anyRepair)
		if err := testenv.Pause(ctx, betweenRepairs); err != nil {
			return err
		}
	}
	return nil
}

// allowDeleting lifts the guard for one object.
func (r *runner) allowDeleting(ctx context.Context, object ref) error {
	allow := fmt.Sprintf(`{"metadata": {"annotations": {%q: "true"}}}`, plan.AnnotationAllowDelete)
	if err := r.mergePatch(ctx, object.object(), allow); err != nil {
		return err
	}
	return testenv.Pause(ctx, betweenRepairs)
}

func (r *runner) installedObjects() (refs []ref, err error) {
	objects := append(testenv.InstallObjects(r.installs[0], r.scope == namespaceScope), testenv.AggregateRoles()...)
	for _, name := range crds.Names {
		objects = append(objects, testenv.CRD(name))
	}
	for _, object := range objects {
		kind, err := r.cluster.Client.GroupVersionKindFor(object)
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref{kind.GroupVersion().String(), kind.Kind, object.GetNamespace(), object.GetName()})
	}
	return append(refs, ref{"monitoring.coreos.com/v1", "ServiceMonitor", r.installs[0], appName}), nil
}
