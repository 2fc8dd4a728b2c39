package fleet

import (
	"bytes"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Heartbeat is an agent's Lease. The time that the agent wrote into it is only compared for equality,
// since its clock may be anywhere.
type Heartbeat struct {
	// RenewedAt is by the hub's clock.
	RenewedAt time.Time
	renewal   string
}

// ReadHeartbeat takes the time at which the API server last saw the Lease renewed, so that a restart of
// the operator does not revive a silent cluster.
func ReadHeartbeat(lease *unstructured.Unstructured, now time.Time) *Heartbeat {
	renewal, _, _ := unstructured.NestedString(lease.Object, "spec", "renewTime")
	h := &Heartbeat{RenewedAt: lease.GetCreationTimestamp().Time, renewal: renewal}
	for _, entry := range lease.GetManagedFields() {
		if entry.Time != nil && entry.FieldsV1 != nil && entry.Time.After(h.RenewedAt) && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:renewTime"`)) {
			h.RenewedAt = entry.Time.Time
		}
	}
	// Those times have whole seconds.
	if h.RenewedAt = h.RenewedAt.Add(time.Second); h.RenewedAt.After(now) {
		h.RenewedAt = now
	}
	return h
}

// Inherit counts a change that arrived at the given time as a heartbeat, if it renewed the Lease.
func (h *Heartbeat) Inherit(before *Heartbeat, now time.Time) {
	if h.RenewedAt = before.RenewedAt; h.renewal != before.renewal {
		h.RenewedAt = now
	}
}
