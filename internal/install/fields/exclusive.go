package fields

import (
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// A region is the parts of a kind in which only we may set fields. Server-side apply restores
// what we set, but leaves what others add, such as a container or a key in a selector.
type region struct {
	paths  *fieldpath.Set
	except *fieldpath.Set
}

var path = fieldpath.MakePathOrDie

var wholeSpec = region{paths: fieldpath.NewSet(path("spec")), except: fieldpath.NewSet()}

var configMapData = region{paths: fieldpath.NewSet(path("data")), except: fieldpath.NewSet()}

var exclusivePaths = map[plan.Kind]region{
	plan.Deployment: {
		paths: wholeSpec.paths,
		// Others may label and annotate the pods, as kubectl rollout restart does.
		except: fieldpath.NewSet(path("spec", "template", "metadata")),
	},
	plan.AdmissionPolicy:        wholeSpec,
	plan.AdmissionPolicyBinding: wholeSpec,
	plan.Service:                wholeSpec,
	plan.NetworkPolicy:          wholeSpec,
	plan.ServiceMonitor:         wholeSpec,
	plan.PrometheusRule:         wholeSpec,
	plan.PodDisruptionBudget:    wholeSpec,
	plan.Ingress:                wholeSpec,
	plan.HTTPRoute:              wholeSpec,
	plan.Route: {
		paths: wholeSpec.paths,
		// OpenShift makes up a host, and cert-manager's add-on fills in a certificate.
		except: fieldpath.NewSet(path("spec", "host"), path("spec", "tls")),
	},
	plan.ServiceAccount: {
		// Not the lists of Secrets: OpenShift's controllers fill those.
		paths:  fieldpath.NewSet(path("automountServiceAccountToken")),
		except: fieldpath.NewSet(),
	},
	plan.ConfigMap: {
		paths: fieldpath.NewSet(
			path("data", plan.KeyTrafficPlugins),
			path("data", plan.KeyMetricPlugins),
			path("data", plan.KeyStaleMetricPlugins),
		),
		except: fieldpath.NewSet(),
	},
}

// covered returns those of the fields that lie in the region.
func (r region) covered(fields *fieldpath.Set) *fieldpath.Set {
	if r.paths == nil {
		return fieldpath.NewSet()
	}
	outside := fields.RecursiveDifference(r.paths)
	return fields.Difference(outside).RecursiveDifference(r.except)
}
