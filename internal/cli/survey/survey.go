// Package survey reads an overview from a cluster, once or as it changes. Each kind is read by itself,
// and without discovery, so that one which fails hides no other.
package survey

import (
	"context"
	"errors"
	"net/url"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/overview"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/set"
)

// interval gathers a burst of changes into one overview.
const interval = 250 * time.Millisecond

// Read lists each kind once. namespace is empty for all.
func Read(ctx context.Context, client informer.Client, namespace string) overview.Overview {
	s := newSurvey(client, namespace)
	var lists sync.WaitGroup
	for _, k := range s.kinds {
		lists.Go(func() { k.informer.Load(ctx) })
	}
	lists.Wait()
	return s.overview()
}

// Watch shows an overview once every kind has been read or has failed, and then each that differs from
// the last. It keeps trying what fails, until ctx ends or show returns an error.
func Watch(ctx context.Context, client informer.Client, namespace string, show func(overview.Overview) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := newSurvey(client, namespace)
	for _, k := range s.kinds {
		k.informer.Start(ctx)
	}

	var last overview.Overview
	// An empty cluster reports no change, and must be shown too.
	s.changed.Store(true)
	ticks := time.Tick(interval)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		if slices.ContainsFunc(s.kinds, kind.isPending) || !s.changed.Swap(false) {
			continue
		}
		// An interrupt breaks the watches, and their errors must not be shown as a change.
		if next := s.overview(); !reflect.DeepEqual(next, last) && ctx.Err() == nil {
			if err := show(next); err != nil {
				return err
			}
			last = next
		}
	}
}

type survey struct {
	client    informer.Client
	namespace string
	installs  *informer.Informer[overview.Install]
	sets      *informer.Informer[overview.Set]
	rollouts  *informer.Informer[overview.Rollout]
	triggers  *informer.Informer[overview.Trigger]
	fleets    *informer.Informer[overview.Fleet]
	// kinds has the same five, in that order.
	kinds   []kind
	changed atomic.Bool
}

type kind struct {
	plural   string
	source   informer.Source
	informer interface {
		Load(context.Context)
		Start(context.Context)
		HasSynced() bool
		Err() error
	}
}

func newSurvey(client informer.Client, namespace string) *survey {
	s := &survey{client: client, namespace: namespace}
	managers := informer.Source{Resource: set.Managers, Namespace: namespace}
	rollouts := informer.Source{Resource: rollout.Resource, Namespace: namespace}
	triggers := informer.Source{Resource: v1alpha1.GroupVersion.WithResource("rollouttriggers"), Namespace: namespace}
	s.installs = add(s, "RolloutManagers", managers, overview.ReadInstall)
	s.sets = add(s, "RolloutManagerSets", informer.Source{Resource: set.Sets, Namespace: namespace}, overview.ReadSet)
	s.rollouts = add(s, "Rollouts", rollouts, overview.ReadRollout)
	s.triggers = add(s, "RolloutTriggers", triggers, overview.ReadTrigger)
	s.fleets = add(s, "RolloutFleets", informer.Source{Resource: fleet.Fleets}, overview.ReadFleet)
	return s
}

// add takes no source that is Optional, which would take the right to watch CRDs.
func add[T any](
	s *survey, plural string, source informer.Source, read func(*unstructured.Unstructured) *T,
) *informer.Informer[T] {
	source.PageSize = 200
	added := informer.New(s.client.ListWatch(source), informer.Options[T]{
		Summarize: informer.FromUnstructured(read),
		Changed:   func(types.NamespacedName, *T, *T) { s.changed.Store(true) },
		Failed:    func() { s.changed.Store(true) },
	})
	s.kinds = append(s.kinds, kind{plural: plural, source: source, informer: added})
	return added
}

func (k kind) isPending() bool { return !k.informer.HasSynced() && k.informer.Err() == nil }

func (s *survey) overview() overview.Overview {
	return overview.Overview{
		Namespace: s.namespace,
		Installs:  overview.NewSection(s.installs.All(), s.kinds[0].problem()),
		Sets:      overview.NewSection(s.sets.All(), s.kinds[1].problem()),
		Rollouts:  overview.NewSection(s.rollouts.All(), s.kinds[2].problem()),
		Triggers:  overview.NewSection(s.triggers.All(), s.kinds[3].problem()),
		Fleets:    overview.NewSection(s.fleets.All(), s.kinds[4].problem()),
	}
}

// problem returns nil while the kind can be read.
func (k kind) problem() *overview.Problem {
	err := k.informer.Err()
	if answer, ok := errors.AsType[*apierrors.StatusError](err); ok {
		err = answer
	} else if request, ok := errors.AsType[*url.Error](err); ok {
		// The URL differs from one try to the next.
		err = request.Err
	}
	switch {
	case err == nil:
		return nil
	case apierrors.IsNotFound(err):
		return overview.NewProblem(overview.NotInstalled, "not installed: the cluster has no CRD %s",
			k.source.Resource.GroupResource())
	case apierrors.IsForbidden(err) && k.source.Namespace == "" && k.source.Resource != fleet.Fleets:
		return overview.NewProblem(overview.Forbidden, "not permitted in all namespaces, so try -n NAMESPACE: %v", err)
	case apierrors.IsForbidden(err):
		return overview.NewProblem(overview.Forbidden, "not permitted: %v", err)
	case apierrors.IsUnauthorized(err):
		return overview.NewProblem(overview.Failed,
			"the cluster does not accept the kubeconfig's credentials, so log in again: %v", err)
	default:
		return overview.NewProblem(overview.Failed, "cannot read %s: %v", k.plural, err)
	}
}
