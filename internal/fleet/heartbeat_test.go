package fleet_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func heartbeat(t *testing.T, renewal, managedFields string) *fleet.Heartbeat {
	t.Helper()
	return fleet.ReadHeartbeat(object(t,
		`{metadata: {creationTimestamp: "2026-01-01T08:00:00Z", managedFields: [%s]}, spec: {renewTime: %q}}`,
		managedFields, renewal), noon)
}

func TestAHeartbeatCountsFromWhenTheHubStoredIt(t *testing.T) {
	const (
		renewed  = `{time: "2026-01-01T09:00:00Z", fieldsV1: {"f:spec": {"f:renewTime": {}}}}`
		labelled = `{time: "2026-01-01T11:00:00Z", fieldsV1: {"f:metadata": {"f:labels": {}}}}`
		ahead    = `{time: "2026-01-01T13:00:00Z", fieldsV1: {"f:spec": {"f:renewTime": {}}}}`
	)
	for managedFields, ago := range map[string]time.Duration{
		"": 4 * time.Hour, renewed + "," + labelled: 3 * time.Hour, ahead: 0,
	} {
		NewWithT(t).Expect(heartbeat(t, "2099-01-01T00:00:00.000000Z", managedFields).RenewedAt).
			To(BeTemporally("~", noon.Add(-ago), time.Second), managedFields)
	}
}

func TestOnlyARenewalIsAHeartbeat(t *testing.T) {
	g, before := NewWithT(t), heartbeat(t, "2099-01-01T00:00:00.000000Z", "")
	relabelled, setBack := heartbeat(t, "2099-01-01T00:00:00.000000Z", ""), heartbeat(t, "1999-01-01T00:00:00.000000Z", "")
	relabelled.Inherit(before, noon)
	setBack.Inherit(before, noon)
	g.Expect(relabelled.RenewedAt).To(Equal(before.RenewedAt))
	g.Expect(setBack.RenewedAt).To(Equal(noon))
}
