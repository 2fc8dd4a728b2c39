package fleet

import (
	"bytes"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Heartbeat is an agent's Lease. The time that the agent wrote into it is only compared for equality,
// since its clock may be anywhere.
type Heartbeat struct {
	// RenewedAt is when the Lease was last renewed, by the hub's clock.
	RenewedAt time.Time
	renewal   string
}

// ReadHeartbeat takes the time at which the API server last saw the Lease renewed, so that a restart of
// the operator does not revive a silent cluster.
func ReadHeartbeat(lease *unstructured.Unstructured, now time.Time) *Heartbeat {
	renewal, _, _ := unstructured.NestedString(lease.Object, "spec", "renewTime")
	h := &Heartbeat{RenewedAt: lease.GetCreationTimestamp().Time, renewal: renewal}
	for _, entry := range lease.GetManagedFields() {
		renews := entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:renewTime"`))
		if renews && entry.Time != nil && entry.Time.After(h.RenewedAt) {
			h.RenewedAt = entry.Time.Time
		}
	}
	// The times in managedFields are cut to whole seconds, so the renewal may be up to a second later.
	h.RenewedAt = h.RenewedAt.Add(time.Second)
	if h.RenewedAt.After(now) {
		h.RenewedAt = now
	}
	return h
}

// Inherit counts a change that arrived at the given time as a heartbeat, if it renewed the Lease.
func (h *Heartbeat) Inherit(before *Heartbeat, now time.Time) {
	h.RenewedAt = before.RenewedAt
	if h.renewal != before.renewal {
		h.RenewedAt = now
	}
}
