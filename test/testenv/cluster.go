// Package testenv runs the operator the way it ships, as a process under its own role, against a
// private etcd and kube-apiserver on loopback. There is no controller manager, scheduler or node.
package testenv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// startTimeout is generous because CI machines are often small and busy.
const startTimeout = 2 * time.Minute

// shortPoll is the interval for checks that cost little.
const shortPoll = 10 * time.Millisecond

// Cluster is a running control plane that serves the RolloutManager API.
type Cluster struct {
	// Client reads and writes as an administrator, with no cache.
	Client client.WithWatch
	// Config holds the administrator's credentials.
	Config *rest.Config
	// Kubeconfig is the path of a file with the same credentials.
	Kubeconfig string
	// Root is the top of the repository.
	Root string
	// Dir holds kubeconfigs and logs. Stop removes it.
	Dir string

	environment *envtest.Environment
	processes   []*Process
	manager     string

	// lastWritten maps each kind to the object of that kind which Client wrote last.
	lastWritten          sync.Map
	hasSentinelNamespace bool
}

// Start runs a new control plane from the binaries in KUBEBUILDER_ASSETS. It never uses an existing
// cluster. The working directory must be inside the repository. Each of the API server's flags is a name=value.
func Start(apiServerFlags ...string) (*Cluster, error) {
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	if assets == "" {
		return nil, errors.New("set KUBEBUILDER_ASSETS to a directory with etcd and kube-apiserver, or use make")
	}
	root, err := repositoryRoot()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "rollouts-manager-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Root: root, Dir: dir, Kubeconfig: filepath.Join(dir, "admin.kubeconfig")}
	if err := c.configure(assets, apiServerFlags); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := c.start(); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Stop ends every process that was started through the cluster, then the control plane. It fails if
// the race detector has reported in any of them.
func (c *Cluster) Stop() error {
	var races error
	for _, process := range c.processes {
		process.Kill()
		races = errors.Join(races, firstRace(process.Log()))
	}
	return errors.Join(races, c.environment.Stop(), os.RemoveAll(c.Dir))
}

func (c *Cluster) configure(assets string, apiServerFlags []string) error {
	etcd, err := c.tether(filepath.Join(assets, "etcd"))
	if err != nil {
		return err
	}
	apiServer, err := c.tether(filepath.Join(assets, "kube-apiserver"))
	if err != nil {
		return err
	}
	policy := filepath.Join(c.Dir, "audit-policy.yaml")
	if err := os.WriteFile(policy, []byte(auditPolicy), 0o600); err != nil {
		return err
	}
	// In a directory of envtest's own making, they would not be removed after a restart.
	certificates, err := os.MkdirTemp(c.Dir, "certificates-")
	if err != nil {
		return err
	}

	c.environment = &envtest.Environment{
		Scheme:                   NewScheme(),
		UseExistingCluster:       new(false),
		CRDDirectoryPaths:        []string{filepath.Join(c.Root, "config", "crd", "bases")},
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: startTimeout},
		ErrorIfCRDPathMissing:    true,
		ControlPlaneStartTimeout: startTimeout,
		ControlPlane: envtest.ControlPlane{
			Etcd:      &envtest.Etcd{Path: etcd},
			APIServer: &envtest.APIServer{Path: apiServer, CertDir: certificates},
		},
	}
	c.environment.ControlPlane.APIServer.Configure().
		Set("authorization-mode", "RBAC").
		// OpenShift turns this on, and it asks more of whoever sets an owner reference.
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Set("audit-policy-file", policy).
		Set("audit-log-path", c.auditLog()).
		Set("audit-log-maxsize", "10000").
		// Otherwise the server looks for a default route, which an offline machine lacks.
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		// Each install takes a cluster IP, and envtest's own range has only 254.
		Set("service-cluster-ip-range", "10.0.0.0/16")
	for _, flag := range apiServerFlags {
		name, value, _ := strings.Cut(flag, "=")
		c.environment.ControlPlane.APIServer.Configure().Set(name, value)
	}
	return nil
}

func (c *Cluster) start() (err error) {
	c.Config, err = c.environment.Start()
	if err != nil {
		return fmt.Errorf("starting the control plane: %w", err)
	}
	admin, err := client.NewWithWatch(c.Config, client.Options{Scheme: c.environment.Scheme})
	if err != nil {
		return err
	}
	c.Client = c.notingWrites(admin)
	return os.WriteFile(c.Kubeconfig, c.environment.KubeConfig, 0o600)
}

func repositoryRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		_, err := os.Stat(filepath.Join(dir, "PROJECT"))
		if err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the working directory is not inside the repository")
}
