package fleet

import (
	"bytes"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Heartbeat is an agent's Lease. The time that the agent wrote into it is only compared for equality,
// since its clock may be anywhere.
type Heartbeat struct {
	// Heard is by the hub's clock.
	Heard   time.Time
	renewal string
}

// ReadHeartbeat takes the time at which the API server last saw the Lease renewed, so that a restart of
// the operator does not revive a silent cluster.
func ReadHeartbeat(lease *unstructured.Unstructured, now time.Time) *Heartbeat {
	renewal, _, _ := unstructured.NestedString(lease.Object, "spec", "renewTime")
	h := &Heartbeat{Heard: lease.GetCreationTimestamp().Time, renewal: renewal}
	for _, entry := range lease.GetManagedFields() {
		if entry.Time != nil && entry.FieldsV1 != nil && entry.Time.After(h.Heard) && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:renewTime"`)) {
			h.Heard = entry.Time.Time
		}
	}
	// Those times have whole seconds.
	if h.Heard = h.Heard.Add(time.Second); h.Heard.After(now) {
		h.Heard = now
	}
	return h
}

// Succeed counts a change that arrived at the given time as a heartbeat, if it renewed the Lease.
func (h *Heartbeat) Succeed(before *Heartbeat, now time.Time) {
	if h.Heard = before.Heard; h.renewal != before.renewal {
		h.Heard = now
	}
}
