package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// A runner is a control plane, the operator behind its proxy, and those who disturb and watch it.
type runner struct {
	options  options
	report   *report
	cluster  *testenv.Cluster
	proxy    *testenv.Proxy
	injector *injector
	observer *observer
	user     *user

	expectation expectation
	// operators holds every process so far. The last is the present one.
	operators []*testenv.Operator
}

func soak(ctx context.Context, opts options, results *report) (err error) {
	r := &runner{options: opts, report: results}
	r.cluster, err = testenv.Start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.cluster.Stop()) }()
	r.proxy, err = r.cluster.StartProxy()
	if err != nil {
		return err
	}
	defer r.proxy.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	if err := r.prepare(ctx); err != nil {
		return err
	}
	err = r.playRounds(ctx)
	if err != nil && ctx.Err() == nil {
		err = errors.Join(err, r.saveEvidence())
	}
	return err
}

// random returns one of several streams, so that how often one is drawn from does not change the others.
func (r *runner) random(stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(r.options.seed, stream))
}

func (r *runner) prepare(ctx context.Context) (err error) {
	admin := r.cluster.Client
	for _, name := range namespaces {
		if err := admin.Create(ctx, testenv.Namespace(name)); err != nil {
			return err
		}
	}
	for _, name := range words {
		if err := admin.Create(ctx, &schedulingv1.PriorityClass{ObjectMeta: testenv.Named("", name)}); err != nil {
			return err
		}
	}
	var system corev1.Namespace
	if err := admin.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return err
	}
	r.expectation = expectation{clusterID: string(system.UID), complete: func(object client.Object) error {
		object.SetName("expectation")
		return admin.Create(ctx, object, client.DryRunAll)
	}}

	r.observer, err = startObserver(ctx, admin)
	if err != nil {
		return err
	}
	go playControllerManager(ctx, admin, r.observer)
	r.user = &user{client: admin, cluster: r.observer, random: r.random(1), userObjects: userObjects{}}
	r.injector = &injector{random: r.random(2)}
	r.proxy.SetHook(r.injector.hook)
	return nil
}

func (r *runner) operator() *testenv.Operator { return r.operators[len(r.operators)-1] }

func (r *runner) startOperator(ctx context.Context) (err error) {
	variables := map[string]string{
		settings.EnvNamespaceScoped:         strconv.FormatBool(r.user.namespaceScoped),
		settings.EnvClusterScopedNamespaces: strings.Join(clusterNamespaces, ","),
	}
	r.expectation.settings, err = settings.FromEnvironment(func(name string) string { return variables[name] })
	if err != nil {
		return err
	}
	options := testenv.OperatorOptions{Proxy: r.proxy}
	for name, value := range variables {
		options.Env = append(options.Env, name+"="+value)
	}
	r.injector.aimAt(nil)
	operator, err := r.cluster.StartOperator(ctx, options)
	if err != nil {
		return err
	}
	r.operators = append(r.operators, operator)
	r.injector.aimAt(operator.Kill)
	return nil
}

// checkAlive fails if the operator has ended other than by a fault.
func (r *runner) checkAlive() error {
	if r.operator().Exited() && !r.injector.killed() {
		return violated(keepsAlive, []string{fmt.Sprintf("it exited with %d", r.operator().ExitCode())})
	}
	return nil
}

// saveEvidence returns an error that says where it is.
func (r *runner) saveEvidence() error {
	file, err := os.CreateTemp("", "soak-*.log")
	if err != nil {
		return err
	}
	for i, operator := range r.operators {
		fmt.Fprintf(file, "=== operator %d\n%s", i+1, operator.Log())
	}
	fmt.Fprintln(file, "=== history")
	for _, c := range r.observer.history() {
		fmt.Fprintf(file, "%s %s: gone=%t manager=%s claims=%q\n", c.version, c.ref, c.gone, c.manager, c.claims)
	}
	return errors.Join(file.Close(), fmt.Errorf("the operators' logs and the history are in %s", file.Name()))
}
