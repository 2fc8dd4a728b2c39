package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// operatorWorkers is how many RolloutManagers the operator reconciles at once.
const operatorWorkers = 8

// measureCreates compares the operator with a bare client that only creates the same objects and patches each
// status once, which is the least that the API server could be asked to do. The two are treated alike:
//
//   - They use one control plane, one after the other. The operator is stopped and its installs are deleted before
//     the bare client starts, so both begin with the same objects stored.
//   - The cluster's first install, which brings the CRDs, and all namespaces are created before either is timed.
//   - Both act as the operator's account, so both pay for authorization, for the audit log and for the check against
//     privilege escalation. The bare client gains only the right to create objects of any name.
//   - Both have eight workers, and write the objects that render.Plan returns, with their owner references.
//     The bare client's status is a copy of one that the operator wrote.
//   - Both times run from the request for the first RolloutManager until a watch shows the last one as Reconciled.
func measureCreates(ctx context.Context, r *runner, size int) error {
	if err := r.startWithOneInstall(ctx, namespaceScope); err != nil {
		return err
	}
	namespaces, err := r.createNamespaces(ctx, 2*size)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%d new RolloutManagers, ", size)
	operatorTime, err := r.timeCreates(name+"the operator, ", r.operator.PID(), func() (time.Duration, error) {
		return r.install(ctx, namespaces[:size])
	})
	if err != nil {
		return err
	}
	if err := r.operator.Stop(); err != nil {
		return err
	}

	log.Print("  deleting the operator's installs")
	bare, err := newBareClient(ctx, r)
	if err != nil {
		return err
	}
	if err := inParallel(ctx, size, func(ctx context.Context, i int) error {
		return bare.deleteInstall(ctx, r.cluster.Client, namespaces[i])
	}); err != nil {
		return err
	}
	bareTime, err := r.timeCreates(name+"a bare client, ", os.Getpid(), func() (time.Duration, error) {
		return bare.installAll(ctx, r, namespaces[size:])
	})
	if err != nil {
		return err
	}
	r.report.add(name+"the operator's time over the bare client's",
		operatorTime.Seconds()/bareTime.Seconds(), ratio, createRatio[size])
	return nil
}

// timeCreates reports the time that install returns, and the requests and the CPU time spent while it ran.
// The bare client shares its process with the code that creates and watches the RolloutManagers.
func (r *runner) timeCreates(
	name string, clientPID int, install func() (time.Duration, error),
) (time.Duration, error) {
	apiServer, etcd, err := r.cluster.ControlPlanePIDs()
	if err != nil {
		return 0, err
	}
	recording, err := r.cluster.Record(testenv.OperatorUser)
	if err != nil {
		return 0, err
	}
	processes := []struct {
		name   string
		pid    int
		before time.Duration
	}{{name: "its own", pid: clientPID}, {name: "the API server's", pid: apiServer}, {name: "etcd's", pid: etcd}}
	for i := range processes {
		processes[i].before, err = cpuTimeOf(processes[i].pid)
		if err != nil {
			return 0, err
		}
	}
	took, err := install()
	if err != nil {
		return 0, err
	}
	r.report.add(name+"until all are Reconciled", took.Seconds(), seconds, target{})
	for _, process := range processes {
		after, err := cpuTimeOf(process.pid)
		if err != nil {
			return 0, err
		}
		r.report.add(name+process.name+" CPU", (after - process.before).Seconds(), seconds, target{})
	}
	requests, err := recording.Requests()
	r.report.add(name+"requests", float64(len(requests)), count, target{})
	return took, err
}

// A bareClient installs without reading, watching or comparing anything.
type bareClient struct {
	client   client.Client
	settings settings.Settings
	// status is the one that the operator gave to the cluster's first install.
	status v1alpha1.RolloutManagerStatus
}

func newBareClient(ctx context.Context, r *runner) (*bareClient, error) {
	first := &v1alpha1.RolloutManager{}
	if err := r.cluster.Client.Get(ctx, client.ObjectKey{Namespace: r.installs[0], Name: appName}, first); err != nil {
		return nil, err
	}
	// The shipped role may create only objects of certain names, and a POST has no name in its URL.
	name := metav1.ObjectMeta{Name: "bare-client"}
	role := &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"create"}},
	}}
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: name,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: testenv.OperatorUser}},
	}
	right := authorizationv1.ResourceAttributes{Verb: "create", Resource: "serviceaccounts"}
	if err := r.cluster.Grant(ctx, testenv.OperatorUser, right, role, binding); err != nil {
		return nil, err
	}

	kubeconfig, err := r.cluster.OperatorKubeconfig(ctx)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	bare := &bareClient{status: first.Status}
	bare.client, err = client.New(config, client.Options{
		Scheme: r.cluster.Client.Scheme(), Mapper: r.cluster.Client.RESTMapper(), FieldOwner: plan.FieldManager,
	})
	if err != nil {
		return nil, err
	}
	bare.settings, err = settings.FromEnvironment(func(string) string { return "" })
	return bare, err
}

// installAll is the benchmark's install, with the bare client in the operator's place.
func (b *bareClient) installAll(ctx context.Context, r *runner, namespaces []string) (took time.Duration, err error) {
	queue := make(chan *v1alpha1.RolloutManager, len(namespaces))
	group, ctx := errgroup.WithContext(ctx)
	for range operatorWorkers {
		group.Go(func() error {
			for manager := range queue {
				if err := b.install(ctx, manager); err != nil {
					return err
				}
			}
			return nil
		})
	}
	group.Go(func() (err error) {
		defer close(queue)
		took, err = r.installWith(ctx, namespaces, func(ctx context.Context, manager *v1alpha1.RolloutManager) error {
			if err := r.cluster.Client.Create(ctx, manager); err != nil {
				return err
			}
			queue <- manager
			return nil
		})
		return err
	})
	err = group.Wait()
	return took, err
}

func (b *bareClient) install(ctx context.Context, manager *v1alpha1.RolloutManager) error {
	objects, err := b.objectsOf(manager)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := b.client.Create(ctx, object); err != nil {
			return err
		}
	}
	patch, err := json.Marshal(map[string]any{"status": b.status})
	if err != nil {
		return err
	}
	return b.client.Status().Patch(ctx, manager, client.RawPatch(types.MergePatchType, patch))
}

// deleteInstall fails if the operator did not create an object that the bare client will.
func (b *bareClient) deleteInstall(ctx context.Context, admin client.Client, namespace string) error {
	manager := &v1alpha1.RolloutManager{}
	if err := admin.Get(ctx, client.ObjectKey{Namespace: namespace, Name: appName}, manager); err != nil {
		return err
	}
	objects, err := b.objectsOf(manager)
	if err != nil {
		return err
	}
	for _, object := range append(objects, manager) {
		if err := admin.Delete(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func (b *bareClient) objectsOf(manager *v1alpha1.RolloutManager) (objects []client.Object, err error) {
	// Any UID gives the objects their true size.
	facts := render.Facts{HomeCluster: string(manager.UID)}
	anyUID := func(plan.Ref) types.UID { return manager.UID }
	rendered, err := render.Plan(manager, b.settings, facts)
	for _, step := range rendered.Steps {
		for _, object := range step.Objects {
			if object.Body != nil {
				objects = append(objects, render.WithAccountUID(object, anyUID).Body)
			}
		}
	}
	return objects, err
}
