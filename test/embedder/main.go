// Command embedder is another operator that embeds the reconciler, as OpenShift GitOps does. It uses only the names
// that argoproj-labs/argo-rollouts-manager exports too, on a manager with the default cache and client.
package main

import (
	"flag"
	"log"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers"
)

func main() {
	allFields := flag.Bool("all-fields", false, "Set every field of the reconciler, and not only Client and Scheme.")
	flag.Parse()
	ctrl.SetLogger(zap.New())

	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(v1alpha1.AddToScheme(scheme))
	options := ctrl.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
	if err != nil {
		log.Fatal(err)
	}

	reconciler := &controllers.RolloutManagerReconciler{Client: mgr.GetClient(), Scheme: mgr.GetScheme()}
	if *allFields {
		clusterScoped := strings.EqualFold(os.Getenv(controllers.NamespaceScopedArgoRolloutsController), "false")
		reconciler.NamespaceScopedArgoRolloutsController = !clusterScoped
		reconciler.OpenShiftRoutePluginLocation = controllers.DefaultOpenShiftRoutePluginURL
		reconciler.ResourceLabels = map[string]string{"example.test/watched-by": "embedder"}
	}
	if err := reconciler.SetupWithManager(mgr); err != nil {
		log.Fatal(err)
	}
	if err := mgr.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}
