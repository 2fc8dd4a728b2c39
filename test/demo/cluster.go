package main

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/test/simnode"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const nodeName = "simulated"

func (d *demo) startControlPlane(context.Context) (err error) {
	d.cluster, err = testenv.Start()
	if err != nil {
		return err
	}
	if err := d.captureOwnLog(); err != nil {
		return err
	}
	// The default directory is a system one, which the controller manager would try to create.
	volumePlugins := "--flex-volume-plugin-dir=" + filepath.Join(d.cluster.Dir, "volume-plugins")
	if err := d.startComponent("kube-controller-manager", volumePlugins); err != nil {
		return err
	}
	if err := d.startComponent("kube-scheduler"); err != nil {
		return err
	}

	server, err := discovery.NewDiscoveryClientForConfig(d.cluster.Config)
	if err != nil {
		return err
	}
	version, err := server.ServerVersion()
	if err != nil {
		return err
	}
	say("Kubernetes %s answers at %s", version, d.cluster.Config.Host)
	return nil
}

func (d *demo) startComponent(name string, args ...string) error {
	args = append(args, "--kubeconfig="+d.cluster.Kubeconfig, "--leader-elect=false", "--secure-port=0")
	process, err := d.cluster.StartProcess(filepath.Join(d.assets, name), args, nil)
	if err != nil {
		return err
	}
	d.supervise(name, process)
	return nil
}

func (d *demo) addNode(ctx context.Context) error {
	// The node lives as long as the cluster, which KEEP makes longer than ctx.
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() {
		if err := simnode.Run(lifetime, d.cluster.Config, nodeName); err != nil {
			d.abort(fmt.Errorf("the simulated node stopped: %w", err))
		}
	})
	d.stopNode = func() {
		cancel()
		running.Wait()
	}

	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName}}
	err := d.awaitObject(ctx, "the controller manager to accept the node", node, func() error {
		if len(node.Spec.Taints) > 0 {
			return fmt.Errorf("it has the taint %s", node.Spec.Taints[0].Key)
		}
		return nil
	})
	if err != nil {
		return err
	}
	say("Node %q is ready for pods", nodeName)
	return nil
}

// createNamespace makes one that enforces the strictest Pod Security level.
func (d *demo) createNamespace(ctx context.Context, name string) error {
	return d.cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:   name,
		Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}})
}

// createFrom creates the object in a manifest, refusing unknown fields as kubectl does.
func (d *demo) createFrom(ctx context.Context, manifest []byte) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(manifest, object); err != nil {
		return nil, err
	}
	return object, d.cluster.Client.Create(ctx, object, client.FieldValidation(metav1.FieldValidationStrict))
}
