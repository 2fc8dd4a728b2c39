// Package agent copies the state of a cluster's Rollouts and Workflows into that cluster's namespace on a hub.
// It only reads its own cluster, and only dials out.
package agent

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

// +kubebuilder:rbac:groups=argoproj.io,resources=rollouts;workflows,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=rollouts.argoproj.io;workflows.argoproj.io,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=deployments;replicasets,verbs=get
// +kubebuilder:rbac:groups="",resources=podtemplates,verbs=get

// credentialPoll is how often the hub's kubeconfig is read again.
const credentialPoll = 2 * time.Second

// Agent reports on one cluster.
type Agent struct {
	// Local is the agent's own cluster.
	Local informer.Client
	// Hub is the credential to start with. Its file is read again when it changes.
	Hub *Credential
	// ClusterName is the namespace on the hub.
	ClusterName string
	Heartbeat   time.Duration
	// Identity names this process in the heartbeat.
	Identity string
}

// Start reports until ctx ends. Each credential gets a session of its own, so that nothing of the old one lingers.
func (a *Agent) Start(ctx context.Context) error {
	var current atomic.Pointer[session]
	local := watchSources(ctx, a.Local, func(name string) {
		if s := current.Load(); s != nil {
			s.enqueue(name)
		}
	})
	credential := a.Hub
	for ctx.Err() == nil {
		s := newSession(a, local, credential.client)
		current.Store(s)
		sessionCtx, stop := context.WithCancel(ctx)
		var running sync.WaitGroup
		running.Go(func() { s.run(sessionCtx) })
		next := awaitRotation(ctx, credential)
		stop()
		running.Wait()
		credential.close()
		credential = next
	}
	return nil
}

// awaitRotation keeps the old credential for as long as the new one cannot be read.
func awaitRotation(ctx context.Context, old *Credential) (next *Credential) {
	var lastError string
	_ = wait.PollUntilContextCancel(ctx, credentialPoll, false, func(ctx context.Context) (bool, error) {
		var err error
		next, err = old.reloadIfChanged()
		switch {
		case err != nil && err.Error() != lastError:
			lastError = err.Error()
			log.FromContext(ctx).Error(err, "Keeping the previous credential for the hub")
		case next != nil:
			log.FromContext(ctx).Info("The hub's kubeconfig has changed")
		}
		return next != nil, nil
	})
	return next
}
