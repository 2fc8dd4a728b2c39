package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// A scope is the kind of RolloutManager that the operator admits.
type scope string

const (
	namespaceScope scope = "namespace-scoped"
	clusterScope   scope = "cluster-scoped"
)

// A runner is a control plane with the operator under measurement.
type runner struct {
	options options
	report  *report
	cluster *testenv.Cluster

	operator *testenv.Operator
	scope    scope
	// args are further flags for the operator.
	args []string
	// installs holds the namespace of each install, oldest first.
	installs []string
}

func withRunner(
	ctx context.Context, opts options, results *report, measure func(context.Context, *runner) error,
) error {
	cluster, err := testenv.Start()
	if err != nil {
		return err
	}
	r := &runner{options: opts, report: results, cluster: cluster}
	err = measure(ctx, r)
	if err != nil && ctx.Err() == nil && r.operator != nil {
		err = fmt.Errorf("%w\nThe operator's log ends:\n%s", err, r.operator.LogTail(10))
	}
	return errors.Join(err, cluster.Stop())
}

// startOperator returns once the new process has come to rest.
func (r *runner) startOperator(ctx context.Context, admitted scope, scenarioEnv ...string) error {
	env, err := podEnvironment(filepath.Join(r.cluster.Root, "config", "manager", "manager.yaml"))
	if err != nil {
		return err
	}
	env = append(env, r.options.env...)
	r.report.environment = strings.Join(env, " ")
	env = append(env, scenarioEnv...)
	if admitted == namespaceScope {
		env = append(env, "NAMESPACE_SCOPED_ARGO_ROLLOUTS=true")
	} else {
		env = append(env, "CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES="+namespaceName(0))
	}

	r.scope = admitted
	r.operator, err = r.cluster.StartOperator(ctx, testenv.OperatorOptions{Env: env, Args: r.args})
	if err != nil {
		return err
	}
	log.Printf("  the operator is process %d, with metrics at %s/metrics", r.operator.PID(), r.operator.MetricsURL)
	return r.awaitRest(ctx)
}

// podEnvironment returns the literal variables of a shipped Deployment.
func podEnvironment(path string) ([]string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var deployment appsv1.Deployment
	if err := yaml.UnmarshalStrict(content, &deployment); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// This is what Go derives from the pod's CPU limit, however many cores the node has.
	env := []string{"GOMAXPROCS=2"}
	for _, container := range deployment.Spec.Template.Spec.Containers {
		for _, variable := range container.Env {
			if variable.ValueFrom == nil {
				env = append(env, variable.Name+"="+variable.Value)
			}
		}
	}
	return env, nil
}
