package agent

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
)

// +kubebuilder:rbac:groups="",resources=namespaces,resourceNames=kube-system,verbs=get

const (
	// claimManager differs from fieldManager, because the hub takes a write by the owner of renewTime for a heartbeat.
	claimManager = "argo-rollouts-claim"
	// A Lease lasts for this many heartbeats, which by default is a fleet's staleAfter.
	heartbeatsPerLease = 6
	shortestLease      = 15 * time.Second
	// recheckPeriod is how long a failure to claim the Lease stands, however many reports are waiting.
	recheckPeriod = time.Second
)

// A lease is the Lease on the hub. It says which cluster a name belongs to, and carries that cluster's heartbeat. Like
// client-go's leader election it compares no clocks: another cluster's Lease is live until it has been seen unchanged
// for its whole duration.
type lease struct {
	*session

	mu        sync.Mutex
	clusterID string
	// version is what our last write left, and writtenAt is when that write was sent. A failure clears both.
	version   string
	writtenAt time.Time
	// foreignVersion is another cluster's Lease as it has been seen without a break from foreignSince on.
	foreignVersion string
	foreignSince   time.Time
	failure        error
	failedAt       time.Time
}

func (l *lease) duration() time.Duration { return max(heartbeatsPerLease*l.Heartbeat, shortestLease) }

// hold returns nil if no other cluster can take the name for a while. It sends no request while heartbeats go through.
func (l *lease) hold(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case time.Since(l.writtenAt) < l.duration()/3:
		return nil
	case l.failure == nil || time.Since(l.failedAt) >= recheckPeriod:
		l.failure, l.failedAt = l.claim(ctx), time.Now()
	}
	return l.failure
}

// await returns once the Lease is held, and logs each new reason why it is not.
func (l *lease) await(ctx context.Context) error {
	var logged string
	return wait.PollUntilContextCancel(ctx, recheckPeriod, true, func(ctx context.Context) (bool, error) {
		err := l.hold(ctx)
		if err != nil && ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			log.FromContext(ctx).Error(err, "Waiting for the Lease on the hub")
		}
		return err == nil, nil
	})
}

func (l *lease) claim(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if l.clusterID == "" {
		namespaces := l.Local.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("namespaces"))
		kubeSystem, err := namespaces.Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("reading this cluster's ID, which takes the role in this release's agent.yaml: %w", err)
		}
		l.clusterID = string(kubeSystem.UID)
	}

	present, err := l.hub.Objects.Resource(fleet.Leases).Namespace(l.ClusterName).
		Get(ctx, v1alpha1.AgentLease, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		// No stored object has this version, and a create ignores it: the apply creates or conflicts.
		l.version = "1"
	case err != nil:
		l.foreignVersion = ""
		return fmt.Errorf("reading the Lease on the hub: %w", err)
	case l.isLiveElsewhere(present):
		return fmt.Errorf("the name %s belongs to the cluster with ID %.64q, whose agent is live, so this one writes "+
			"nothing; give this cluster another --cluster-name, or stop that agent",
			l.ClusterName, present.GetAnnotations()[v1alpha1.AnnotationClusterID])
	default:
		l.version = present.GetResourceVersion()
	}
	return l.apply(ctx, claimManager, map[string]string{v1alpha1.AnnotationClusterID: l.clusterID}, map[string]any{
		"acquireTime": now(), "leaseDurationSeconds": int64(math.Ceil(l.duration().Seconds())),
	})
}

func (l *lease) isLiveElsewhere(present *unstructured.Unstructured) bool {
	holder := present.GetAnnotations()[v1alpha1.AnnotationClusterID]
	if holder == "" || holder == l.clusterID {
		return false
	}
	if present.GetResourceVersion() != l.foreignVersion {
		l.foreignVersion, l.foreignSince = present.GetResourceVersion(), time.Now()
	}
	seconds, _, _ := unstructured.NestedInt64(present.Object, "spec", "leaseDurationSeconds")
	return time.Since(l.foreignSince) < max(time.Duration(seconds)*time.Second, shortestLease)
}

// renew sends a heartbeat.
func (l *lease) renew(ctx context.Context) error {
	if err := l.hold(ctx); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return l.apply(ctx, fieldManager, nil, map[string]any{"holderIdentity": l.Identity, "renewTime": now()})
}

// apply conflicts unless the Lease is still at l.version. RBAC can limit an apply to the Lease's name, even one that
// creates it.
func (l *lease) apply(ctx context.Context, manager string, annotations map[string]string, spec map[string]any) error {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetGroupVersionKind(coordinationv1.SchemeGroupVersion.WithKind("Lease"))
	object.SetName(v1alpha1.AgentLease)
	object.SetAnnotations(annotations)
	object.SetResourceVersion(l.version)
	sentAt := time.Now()
	written, err := l.hub.Objects.Resource(fleet.Leases).Namespace(l.ClusterName).
		Apply(ctx, v1alpha1.AgentLease, object, metav1.ApplyOptions{FieldManager: manager, Force: true})
	l.version, l.writtenAt = "", time.Time{}
	if err != nil {
		return fmt.Errorf("writing the Lease on the hub: %w", err)
	}
	// A heartbeat makes the Lease anew if someone has deleted it, and that one has yet to be claimed.
	if written.GetAnnotations()[v1alpha1.AnnotationClusterID] == l.clusterID {
		l.version, l.writtenAt = written.GetResourceVersion(), sentAt
	}
	return nil
}

func now() string { return time.Now().UTC().Format(metav1.RFC3339Micro) }
