package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

// sources has the report that each of the cluster's Rollouts and Workflows should have on the hub.
type sources struct {
	client              informer.Client
	rollouts, workflows *informer.Informer[fleet.Report]
	// images holds workloadImages by the report's name.
	images sync.Map
}

// workloadImages are those of a workloadRef, which can change only with the revision.
type workloadImages struct {
	uid      types.UID
	revision int64
	workload rollout.Workload
	images   []string
}

func watchSources(ctx context.Context, client informer.Client, changed func(name string)) *sources {
	type reader = func(*unstructured.Unstructured) *fleet.Report
	watch := func(source informer.Source, read reader) *informer.Informer[fleet.Report] {
		started := informer.New(client.ListWatch(source), informer.Options[fleet.Report]{
			Summarize: informer.FromUnstructured(read),
			Changed: func(_ types.NamespacedName, before, after *fleet.Report) {
				changed(fleet.ReportName(cmp.Or(after, before).Source))
			},
		})
		started.Start(ctx)
		return started
	}
	return &sources{
		client:    client,
		rollouts:  watch(informer.Source{Resource: rollout.Resource, Optional: true}, fleet.ReportRollout),
		workflows: watch(informer.Source{Resource: fleet.Workflows, Optional: true}, fleet.ReportWorkflow),
	}
}

// find reverses fleet.ReportName. It returns nil if the name has no source.
func (s *sources) find(name string) *fleet.Report {
	kind, rest, _ := strings.Cut(name, ".")
	namespace, sourceName, _ := strings.Cut(rest, ".")
	ofKind := s.rollouts
	if kind == "workflow" {
		ofKind = s.workflows
	}
	candidates := []*fleet.Report{ofKind.Get(namespace, sourceName)}
	if len(name) == validation.DNS1123SubdomainMaxLength {
		// Such a name ends in a digest.
		candidates = ofKind.In(namespace)
	}
	for _, report := range candidates {
		if report != nil && fleet.ReportName(report.Source) == name {
			return report
		}
	}
	return nil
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
	return errors.Join(s.rollouts.Err(), s.workflows.Err())
}

// report returns nil if the name has no source.
func (s *sources) report(ctx context.Context, name string) (*fleet.Report, error) {
	report := s.find(name)
	if report == nil || report.Workload == nil {
		s.images.Delete(name)
		return report, nil
	}
	cached, _ := s.images.Load(name)
	known, _ := cached.(workloadImages)
	if known.uid != report.Source.UID || known.revision != report.State.Revision || known.workload != *report.Workload {
		images, err := s.readImages(ctx, report.Source.Namespace, *report.Workload)
		if err != nil {
			return nil, err
		}
		known = workloadImages{
			uid: report.Source.UID, revision: report.State.Revision, workload: *report.Workload, images: images,
		}
		s.images.Store(name, known)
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
