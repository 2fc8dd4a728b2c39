package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const pollInterval = 10 * time.Millisecond

const introduction = `Argo Rollouts Manager demo

  Real:       etcd, kube-apiserver, kube-controller-manager, kube-scheduler, the operator and
              the Argo Rollouts controller, each a process on this machine.
  Simulated:  the node. It reports pods as ready, but pulls no image and runs no container,
              so no application traffic flows, and the demo chooses the result of each Job.
`

// demo is the state that the chapters share.
type demo struct {
	assets, rolloutsController string

	cluster  *testenv.Cluster
	manager  *v1alpha1.RolloutManager
	logPaths []string
	stopNode func()
	// abort ends the current chapter, for when something that it depends on has died.
	abort context.CancelCauseFunc
}

func newDemo() (*demo, error) {
	d := &demo{assets: os.Getenv("KUBEBUILDER_ASSETS"), rolloutsController: os.Getenv("ROLLOUTS_CONTROLLER")}
	if d.assets == "" || d.rolloutsController == "" {
		return nil, errors.New(`set KUBEBUILDER_ASSETS and ROLLOUTS_CONTROLLER, or run "make demo"`)
	}
	if _, err := exec.LookPath(d.rolloutsController); err != nil {
		return nil, fmt.Errorf("ROLLOUTS_CONTROLLER: %w", err)
	}
	return d, nil
}

func (d *demo) play(ctx context.Context) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	d.abort = abort

	chapters := []struct {
		title string
		play  func(context.Context) error
	}{
		{"Start a control plane", d.startControlPlane},
		{"Add a simulated node", d.addNode},
		{"Start the operator", d.startOperator},
		{"Apply a RolloutManager", d.install},
		{"Run the Argo Rollouts controller", d.startRolloutsController},
		{"Release a canary", d.releaseCanary},
		{"Gate a canary with a RolloutTrigger", d.showGate},
		{"Contain a bad config change", d.showReload},
		{"Delete something behind the operator's back", d.showRepair},
		{"Run manager status", d.showStatus},
	}
	fmt.Print(introduction)
	start := time.Now()
	for i, chapter := range chapters {
		fmt.Printf("\n[%d/%d] %s\n", i+1, len(chapters), chapter.title)
		err := chapter.play(ctx)
		cause := context.Cause(ctx)
		if cause != nil {
			err = cause
		}
		if err != nil {
			return fmt.Errorf("step %d (%s): %w", i+1, chapter.title, err)
		}
	}
	fmt.Printf("\nEvery step happened, in %s.\n", time.Since(start).Round(time.Second))
	return nil
}

// say prints one line of a chapter.
func say(format string, args ...any) {
	fmt.Printf("      "+format+"\n", args...)
}

func sayLines(text string) {
	for line := range strings.Lines(text) {
		say("  %s", strings.TrimRight(line, "\n"))
	}
}

// await calls check until it returns nil. On a timeout, the last error says what was missing.
func await(ctx context.Context, what string, check func() error) error {
	return testenv.Await(ctx, pollInterval, what, check)
}

// awaitObject reads the object into itself until check accepts it.
func (d *demo) awaitObject(ctx context.Context, what string, object client.Object, check func() error) error {
	key := client.ObjectKeyFromObject(object)
	return await(ctx, what, func() error {
		if err := d.cluster.Client.Get(ctx, key, object); err != nil {
			return err
		}
		return check()
	})
}

// supervise makes the end of the process the end of the demo, which would otherwise wait in vain.
func (d *demo) supervise(name string, process *testenv.Process) {
	d.logPaths = append(d.logPaths, process.LogPath)
	go func() { d.abort(fmt.Errorf("%s exited with code %d", name, process.ExitCode())) }()
}

func (d *demo) explainKeeping() {
	fmt.Printf(`
Everything is still running. To look around:

  export KUBECONFIG=%s
  %s get rolloutmanagers,rollouts,rollouttriggers,pods --all-namespaces

The operator follows your edits, but the Argo Rollouts process keeps the arguments and the token
that it started with. To stop everything and remove its files:

  kill %d
`, d.cluster.Kubeconfig, filepath.Join(d.assets, "kubectl"), os.Getpid())
}

func (d *demo) cleanUp() error {
	if d.cluster == nil {
		return nil
	}
	if d.stopNode != nil {
		d.stopNode()
	}
	if err := d.cluster.Stop(); err != nil {
		return fmt.Errorf("cleaning up: %w", err)
	}
	fmt.Println("\nStopped every process and removed the cluster's files.")
	return nil
}
