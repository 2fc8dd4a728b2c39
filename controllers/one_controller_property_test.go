package controllers_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// servedBy lists, as namespace/id, the Rollouts that a controller with the Deployment's arguments would reconcile.
func servedBy(d *appsv1.Deployment, namespaces []string) (rollouts []string) {
	args, id := d.Spec.Template.Spec.Containers[0].Args, ""
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--instance-id="); ok {
			id = value
		}
	}
	for _, ns := range namespaces {
		if ns == d.Namespace || !slices.Contains(args, "--namespaced") {
			rollouts = append(rollouts, ns+"/"+id)
		}
	}
	return rollouts
}

// A shuffle makes random changes to RolloutManagers and to the operator's settings.
type shuffle struct {
	*rand.Rand
	namespaces []string
	managers   map[client.ObjectKey]*v1alpha1.RolloutManager
}

func pickOne[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (s shuffle) spec() string {
	id := pickOne(s.Rand, "", "", "blue", "green")
	return fmt.Sprintf("{namespaceScoped: %t, %s, %s}", s.IntN(2) == 0,
		pickOne(s.Rand, "instanceID: '"+id+"'", "extraCommandArgs: ['--instance-id="+id+"']"),
		pickOne(s.Rand, "", "", "", "", "", "image: Not An Image", "rbac: {listSecrets: false}", "suspend: true",
			"dashboard: {enabled: true}"))
}

func (s shuffle) settings() []string {
	some := func() string { return strings.Join(s.namespaces[s.IntN(2):len(s.namespaces)-s.IntN(2)], ",") }
	return []string{
		"CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES=" + some(),
		pickOne(s.Rand, anyTenant, anyTenant, "TENANT_NAMESPACES="+some(), "TENANT_NAMESPACES=", namespaceScoped),
	}
}

// change returns the UID of the RolloutManager that it has deleted, if any.
func (s shuffle) change() types.UID {
	key := client.ObjectKey{Namespace: pickOne(s.Rand, s.namespaces...), Name: pickOne(s.Rand, "a", "a", "b")}
	switch rm := s.managers[key]; {
	case rm == nil:
		s.managers[key] = submit(key.Namespace, key.Name, s.spec())
	case s.IntN(3) > 0:
		setSpec(rm, s.spec())
	default:
		removeAnyway(rm)
		delete(s.managers, key)
		return rm.UID
	}
	return ""
}

var _ = DescribeTable("No Rollout is ever served by two controllers, whatever the RolloutManagers and the settings",
	func(seed uint64) {
		s := shuffle{Rand: rand.New(rand.NewPCG(seed, 0)), managers: map[client.ObjectKey]*v1alpha1.RolloutManager{}}
		for range 5 {
			s.namespaces = append(s.namespaces, newNamespace())
		}
		markers := newNamespace()
		watcher, err := cluster.Client.Watch(ctx, &appsv1.DeploymentList{}, client.MatchingFields{"metadata.name": appName},
			&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(watcher.Stop)

		live, mostAtOnce := map[string]*appsv1.Deployment{}, 0
		for round := range 20 {
			if round%5 == 0 {
				useOperator(s.settings()...)
			}
			// A deleted RolloutManager's controller is the garbage collector's to stop, so it counts no longer.
			gone := []types.UID{s.change(), s.change(), s.change(), s.change()}
			isCollected := func(d *appsv1.Deployment) bool { return slices.Contains(gone, metav1.GetControllerOf(d).UID) }
			settle()
			for _, ns := range s.namespaces {
				if d, err := read(deployment(ns))(); err == nil && isCollected(d) {
					remove(d)
				}
			}
			settle()

			By(fmt.Sprint("replaying every version of every controller in round ", round))
			marker := create(foreignDeployment(markers))
			for {
				var event watch.Event
				Eventually(watcher.ResultChan()).Should(Receive(&event))
				Expect(event.Type).NotTo(Equal(watch.Error), "%v", event.Object)
				d := event.Object.(*appsv1.Deployment)
				if d.UID == marker.UID {
					break
				} else if !slices.Contains(s.namespaces, d.Namespace) {
					continue
				}
				live[d.Namespace] = d
				if event.Type == watch.Deleted {
					delete(live, d.Namespace)
				}
				served := map[string]string{}
				for ns, controller := range live {
					for _, rollout := range servedBy(controller, s.namespaces) {
						if !isCollected(controller) {
							Expect(served).NotTo(HaveKey(rollout), "the controller in %s serves it too", ns)
							served[rollout] = ns
						}
					}
				}
			}
			remove(marker)

			By("checking that each cluster-wide controller has its rights")
			mostAtOnce = max(mostAtOnce, len(live))
			for ns, controller := range live {
				if len(servedBy(controller, s.namespaces)) > 1 {
					Expect(get(clusterRoleBinding()).Subjects).To(ContainElement(HaveField("Namespace", ns)))
				}
			}
		}
		Expect(mostAtOnce).To(BeNumerically(">=", 2), "an operator that refuses everything must not pass")
	},
	EntryDescription("with the seed %d"),
	Entry(nil, uint64(1)), Entry(nil, uint64(2)), Entry(nil, uint64(3)),
)
