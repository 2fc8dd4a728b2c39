package observed

import (
	"cmp"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// Lease is the state of a controller's Lease.
type Lease struct {
	// Holder is <host name>_<uuid>, or empty.
	Holder string
	// AcquiredAt and RenewedAt are by the holder's clock.
	AcquiredAt, RenewedAt time.Time
	// ExpiresAt is by our clock. As in client-go, it counts from when we saw the renewal, so the clocks need not agree.
	ExpiresAt time.Time
	// Recent is false for a Lease that was listed with an old renewal, and so may have expired before we looked.
	Recent bool
}

func leaseOf(source *coordinationv1.Lease, now time.Time) *Lease {
	spec := &source.Spec
	duration := time.Duration(ptr.Deref(spec.LeaseDurationSeconds, 0)) * time.Second
	renewedAt := cmp.Or(spec.RenewTime, &metav1.MicroTime{})
	return &Lease{
		Holder:     ptr.Deref(spec.HolderIdentity, ""),
		AcquiredAt: cmp.Or(spec.AcquireTime, renewedAt).Time,
		RenewedAt:  renewedAt.Time,
		ExpiresAt:  now.Add(duration),
		Recent:     now.Sub(renewedAt.Time).Abs() < duration,
	}
}

// noteRenewal completes a Lease from its previous version.
func noteRenewal(before, after *Object) {
	if after.Lease.RenewedAt.Equal(before.Lease.RenewedAt) && after.Lease.Holder == before.Lease.Holder {
		// Someone has changed only its metadata.
		after.Lease = before.Lease
	} else {
		after.Lease.Recent = true
	}
}

func (l *Lease) withoutRenewal() *Lease {
	return &Lease{Holder: l.Holder, AcquiredAt: l.AcquiredAt, Recent: l.Recent}
}

// HolderName is the host name of the holder, which is usually the name of its pod.
func (l *Lease) HolderName() string {
	name, _, _ := strings.Cut(l.Holder, "_")
	return name
}

// IsHeld reports whether someone holds the Lease and renews it.
func (l *Lease) IsHeld(now time.Time) bool {
	return l.Holder != "" && now.Before(l.ExpiresAt)
}

// EndedWith reports whether the holder is a process of this pod, and is known to have ended. A pod that is merely gone
// or failed proves nothing: after a forced deletion, or on a node that is cut off, its container runs on.
func (l *Lease) EndedWith(pod *Object) bool {
	if pod == nil || pod.Name != l.HolderName() || pod.Pod.Exit == nil {
		return false
	}
	// Both times are by the node's clock. A process that took the Lease before a container ended is not its successor.
	return (pod.Pod.Finished && pod.Pod.Exit.Latest) || l.AcquiredAt.Before(pod.Pod.Exit.At)
}

// expiryTimers turn the expiry of a Lease into an event, so that a Lease which is renewed costs no reconcile.
type expiryTimers struct {
	mu     sync.Mutex
	timers map[plan.Ref]*time.Timer
}

// restart is called with each version of a Lease, and with nil once it is gone. It reports whether no timer was
// running, as after an expiry.
func (e *expiryTimers) restart(ref plan.Ref, lease *Object, expired func()) (wasIdle bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	wasIdle = e.timers[ref] == nil || !e.timers[ref].Stop()
	delete(e.timers, ref)
	if lease != nil {
		if e.timers == nil {
			e.timers = map[plan.Ref]*time.Timer{}
		}
		e.timers[ref] = time.AfterFunc(time.Until(lease.Lease.ExpiresAt), expired)
	}
	return wasIdle
}
