package main

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"net"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const rolloutsLease = "argo-rollouts-controller-lock"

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
		slices.Concat(container.Args,
			[]string{"--kubeconfig=" + kubeconfig, "--healthzPort=" + health, "--metricsPort=" + metrics}),
		append(env, "POD_NAMESPACE="+installNamespace))
	if err != nil {
		return err
	}
	d.supervise("the Argo Rollouts controller", process)
	return d.awaitLeader(ctx)
}

func (d *demo) awaitLeader(ctx context.Context) error {
	lease := &coordinationv1.Lease{ObjectMeta: testenv.Named(installNamespace, rolloutsLease)}
	err := d.awaitObject(ctx, "the controller to take its Lease", lease, func() error {
		if lease.Spec.HolderIdentity == nil {
			return errors.New("nobody holds it")
		}
		return nil
	})
	if err != nil {
		return err
	}
	say("It holds its Lease, under this machine's name where a pod would use its own:")
	say("  %s", *lease.Spec.HolderIdentity)
	return nil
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
