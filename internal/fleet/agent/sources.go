package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// sources has the report that each of the cluster's Rollouts and Workflows should have on the hub.
type sources struct {
	client    informer.Client
	informers []*informer.Informer[fleet.Report]

	mu sync.Mutex
	// Both maps are keyed by the report's name.
	reports map[string]*fleet.Report
	images  map[string]workloadImages
}

// workloadImages are those of a workloadRef, which can change only with the revision.
type workloadImages struct {
	uid      types.UID
	revision int64
	workload rollout.Workload
	images   []string
}

func watchSources(ctx context.Context, client informer.Client, changed func(name string)) *sources {
	s := &sources{client: client, reports: map[string]*fleet.Report{}, images: map[string]workloadImages{}}
	kinds := map[informer.Source]func(*unstructured.Unstructured) *fleet.Report{
		{Resource: rollout.Resource, Optional: true}: fleet.ReportRollout,
		// A Workflow's status can take a megabyte.
		{Resource: fleet.Workflows, Optional: true, PageSize: 20}: fleet.ReportWorkflow,
	}
	for source, report := range kinds {
		m := informer.New(client.ListWatch(source), informer.Options[fleet.Report]{
			Summarize: informer.FromUnstructured(report),
			Changed:   func(_ types.NamespacedName, before, after *fleet.Report) { changed(s.set(before, after)) },
		})
		m.Start(ctx)
		s.informers = append(s.informers, m)
	}
	return s
}

// waitForSync returns once reports has every source, so that a miss means that there is none.
func (s *sources) waitForSync(ctx context.Context) error {
	for _, m := range s.informers {
		if err := m.WaitForSync(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *sources) set(before, after *fleet.Report) (name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if after != nil {
		name = fleet.ReportName(after.Source)
		s.reports[name] = after
		return name
	}
	name = fleet.ReportName(before.Source)
	delete(s.reports, name)
	delete(s.images, name)
	return name
}

func (s *sources) names() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.reports))
}

// check says why the reports may be out of date. It asks the API server too, because client-go takes a watch
// that times out on connecting for one that had no events.
func (s *sources) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := s.client.Metadata.Resource(rollout.Resource).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("reading this cluster: %w", err)
	}
	var errs []error
	for _, m := range s.informers {
		errs = append(errs, m.Err())
	}
	return errors.Join(errs...)
}

// report returns nil if the name has no source.
func (s *sources) report(ctx context.Context, name string) (*fleet.Report, error) {
	s.mu.Lock()
	report, known := s.reports[name], s.images[name]
	s.mu.Unlock()
	if report == nil || report.Workload == nil {
		return report, nil
	}
	if known.uid != report.Source.UID || known.revision != report.State.Revision || known.workload != *report.Workload {
		images, err := s.readImages(ctx, report.Source.Namespace, *report.Workload)
		if err != nil {
			return nil, err
		}
		known = workloadImages{
			uid: report.Source.UID, revision: report.State.Revision, workload: *report.Workload, images: images,
		}
		s.mu.Lock()
		if s.reports[name] != nil {
			s.images[name] = known
		}
		s.mu.Unlock()
	}
	complete := *report
	complete.State.Images = known.images
	return &complete, nil
}

func (s *sources) readImages(ctx context.Context, namespace string, workload rollout.Workload) ([]string, error) {
	resource, ok := workload.Resource()
	if !ok {
		return nil, nil
	}
	object, err := s.client.Objects.Resource(resource).Namespace(namespace).Get(ctx, workload.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
		// A report without images is better than none.
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s %s/%s: %w", workload.Kind, namespace, workload.Name, err)
	default:
		return fleet.Images(object), nil
	}
}
