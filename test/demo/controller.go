package main

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"net"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// startRolloutsController does what the simulated node only claimed: it runs the Deployment's container.
func (d *demo) startRolloutsController(ctx context.Context) error {
	deployment, err := testenv.Fetch(ctx, d.cluster.Client, testenv.Deployment(installNamespace))
	if err != nil {
		return err
	}
	account, container := deployment.Spec.Template.Spec.ServiceAccountName, deployment.Spec.Template.Spec.Containers[0]
	env, err := literalEnv(container.Env)
	if err != nil {
		return err
	}
	kubeconfig, err := d.cluster.KubeconfigFor(ctx, installNamespace, account)
	if err != nil {
		return err
	}
	health, metrics, err := freePorts(ctx)
	if err != nil {
		return err
	}
	build, err := buildinfo.ReadFile(d.rolloutsController)
	if err != nil {
		return err
	}

	say("The node cannot run %s, so a process stands in for the pod.", container.Image)
	say("Program:              %s %s", build.Main.Path, build.Main.Version)
	say("From the Deployment:  account %s, arguments %q, environment %q", account, container.Args, env)
	say("Added for a process:  that account's kubeconfig, POD_NAMESPACE, and free ports for health (%s)", health)
	say("                      and metrics (%s), which Argo Rollouts opens on every interface", metrics)

	process, err := d.cluster.StartProcess(d.rolloutsController,
		slices.Concat(container.Args, []string{
			"--kubeconfig=" + kubeconfig, "--healthzPort=" + health, "--metricsPort=" + metrics, "--leader-elect=false",
		}),
		append(env, "POD_NAMESPACE="+installNamespace))
	if err != nil {
		return err
	}
	d.supervise("the Argo Rollouts controller", process)
	if err := d.lendLease(ctx, deployment); err != nil {
		return err
	}
	return d.followStatus(ctx, "the phase Available", func(status *v1alpha1.RolloutManagerStatus) bool {
		return status.Phase == v1alpha1.PhaseAvailable
	})
}

// lendLease takes the Lease in the pod's name. The process would take it in this machine's, which is no pod's.
func (d *demo) lendLease(ctx context.Context, deployment *appsv1.Deployment) error {
	var pods corev1.PodList
	selector := client.MatchingLabels(deployment.Spec.Selector.MatchLabels)
	if err := d.cluster.Client.List(ctx, &pods, client.InNamespace(installNamespace), selector); err != nil {
		return err
	}
	if len(pods.Items) != 1 {
		return fmt.Errorf("the controller has %d pods, not one", len(pods.Items))
	}
	say("A process cannot lead under the pod's name, so it runs with no election, and the demo holds the Lease for it.")
	say("The operator's probe is answered by the process itself:")
	return testenv.TakeLease(ctx, d.cluster.Client, &pods.Items[0])
}

func literalEnv(variables []corev1.EnvVar) ([]string, error) {
	env := make([]string, 0, len(variables))
	for _, variable := range variables {
		if variable.ValueFrom != nil {
			return nil, fmt.Errorf("the Deployment's variable %s uses valueFrom, which takes a kubelet", variable.Name)
		}
		env = append(env, variable.Name+"="+variable.Value)
	}
	return env, nil
}

func freePorts(ctx context.Context) (health, metrics string, err error) {
	addresses, err := testenv.FreeAddresses(ctx, 2)
	if err != nil {
		return "", "", err
	}
	_, health, err = net.SplitHostPort(addresses[0])
	if err != nil {
		return "", "", err
	}
	_, metrics, err = net.SplitHostPort(addresses[1])
	return health, metrics, err
}
