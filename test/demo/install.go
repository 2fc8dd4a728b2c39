package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	samplePath       = "config/samples/argoproj.io_v1alpha1_rolloutmanager.yaml"
	installNamespace = "argo-rollouts"
)

// installedKinds are those that the sample yields on a cluster with no add-ons.
var installedKinds = []schema.GroupVersionKind{
	{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"},
	{Version: "v1", Kind: "ServiceAccount"},
	{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRole"},
	{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRoleBinding"},
	{Version: "v1", Kind: "ConfigMap"},
	{Version: "v1", Kind: "Secret"},
	{Group: "apps", Version: "v1", Kind: "Deployment"},
	{Version: "v1", Kind: "Service"},
	{Group: "networking.k8s.io", Version: "v1", Kind: "NetworkPolicy"},
}

func (d *demo) startOperator(ctx context.Context) error {
	allowed := "CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES=" + installNamespace
	operator, err := d.cluster.StartOperator(ctx, testenv.OperatorOptions{
		Env: []string{allowed}, Args: []string{testenv.WebhookFlag()},
	})
	if err != nil {
		return err
	}
	d.supervise("the operator", operator.Process)
	say("Account:      %s", testenv.OperatorAccount)
	say("Rights:       config/rbac/role.yaml")
	say("Environment:  %s", allowed)
	say("Flags:        %s, since it is no pod", testenv.WebhookFlag())
	return nil
}

func (d *demo) install(ctx context.Context) error {
	if err := d.createNamespace(ctx, installNamespace); err != nil {
		return err
	}
	manifest, err := os.ReadFile(filepath.Join(d.cluster.Root, samplePath))
	if err != nil {
		return err
	}
	say("%s, in a namespace that enforces \"restricted\":\n", samplePath)
	sayLines(string(manifest))
	fmt.Println()

	sample, err := d.createFrom(ctx, manifest)
	if err != nil {
		return err
	}
	d.manager = &v1alpha1.RolloutManager{ObjectMeta: testenv.Named(sample.GetNamespace(), sample.GetName())}
	// The simulated node reports the pod as ready, though nothing runs in it, and the operator is not taken in.
	if err := d.followStatus(ctx, "a ready pod", func(status *v1alpha1.RolloutManagerStatus) bool {
		return status.Leadership.Wait != nil
	}); err != nil {
		return err
	}
	return d.showInstalled(ctx)
}

// followStatus prints each new state of the RolloutManager, until one is as wanted.
func (d *demo) followStatus(ctx context.Context, what string, wanted func(*v1alpha1.RolloutManagerStatus) bool) error {
	start, shown := time.Now(), ""
	return d.awaitObject(ctx, what, d.manager, func() error {
		status := &d.manager.Status
		serving := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionServing)
		if serving == nil {
			return errors.New("it has no condition Serving")
		}
		state := strings.TrimSpace(fmt.Sprintf("%-9s  Serving=%-5s  %s", status.Phase, serving.Status, serving.Message))
		if state != shown {
			shown = state
			say("%4.1fs  %s", time.Since(start).Seconds(), state)
		}
		if !wanted(status) {
			return errors.New("it is " + state)
		}
		return nil
	})
}

func (d *demo) showInstalled(ctx context.Context) error {
	fmt.Println()
	say("The operator installed:")
	for _, kind := range installedKinds {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind)
		if err := d.cluster.Client.List(ctx, &list, client.HasLabels{plan.LabelManaged}); err != nil {
			return err
		}
		if len(list.Items) == 0 {
			return fmt.Errorf("the operator installed no %s", kind.Kind)
		}
		heading := kind.Kind
		for _, item := range list.Items {
			say("  %-25s %s", heading, item.Name)
			heading = ""
		}
	}
	return nil
}

func (d *demo) showRepair(ctx context.Context) error {
	service, err := testenv.Fetch(ctx, d.cluster.Client, testenv.MetricsService(installNamespace))
	if err != nil {
		return err
	}
	deleted, start := service.UID, time.Now()
	if err := d.cluster.Client.Delete(ctx, service); err != nil {
		return err
	}
	say("Deleted the Service %s (UID %s)", service.Name, deleted)

	err = d.awaitObject(ctx, "the Service to come back", service, func() error {
		if service.UID == deleted {
			return errors.New("the old one is still there")
		}
		return nil
	})
	if err != nil {
		return err
	}
	say("It is back after %s (UID %s)", time.Since(start).Round(time.Millisecond), service.UID)
	return nil
}
