package testenv

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// RestartAPIServer kills the API server as a crash would, and returns once a new one serves
// RolloutManagers. The address, the credentials and the stored objects stay.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	server := c.environment.ControlPlane.APIServer
	pid, err := tetheredPID(server.Path)
	if err != nil {
		return err
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		return fmt.Errorf("killing the API server: %w", err)
	}
	await := func(done wait.ConditionWithContextFunc) error {
		return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, startTimeout, true, done)
	}
	if err := await(func(context.Context) (bool, error) { return syscall.Kill(pid, 0) != nil, nil }); err != nil {
		return fmt.Errorf("waiting for the API server to end: %w", err)
	}
	if err := server.Start(); err != nil {
		return fmt.Errorf("starting the API server again: %w", err)
	}
	if err := await(func(ctx context.Context) (bool, error) {
		return c.Client.List(ctx, &v1alpha1.RolloutManagerList{}) == nil, nil
	}); err != nil {
		return fmt.Errorf("waiting for the API server to serve RolloutManagers: %w", err)
	}
	return c.wakeUnestablishedCRDs(ctx)
}

// wakeUnestablishedCRDs spares the wait for the API server's resync. It establishes a CRD only when that
// is updated, so one whose names it accepted just before a crash lies there for five minutes.
func (c *Cluster) wakeUnestablishedCRDs(ctx context.Context) error {
	var crds apiextensionsv1.CustomResourceDefinitionList
	if err := c.Client.List(ctx, &crds); err != nil {
		return err
	}
	touch := fmt.Appendf(nil, `{"metadata":{"annotations":{"testenv/restarted":"%d"}}}`, time.Now().UnixNano())
	for _, crd := range crds.Items {
		if apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
			continue
		}
		err := c.Client.Patch(ctx, &crd, client.RawPatch(types.MergePatchType, touch))
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("waking the CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}
