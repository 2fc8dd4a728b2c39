package helm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	sprig "github.com/go-task/slim-sprig/v3"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// additionalRules returns a role and its binding for the user to make, since the operator cannot grant what it lacks.
func (c *converter) additionalRules() []plan.Manifest {
	const path = "providerRBAC.additionalRules"
	rules, isClusterWide := read[[]rbacv1.PolicyRule](c, path), read[bool](c, "clusterInstall")
	if len(rules) == 0 || !read[bool](c, "providerRBAC.enabled") ||
		(isClusterWide && !read[bool](c, "controller.createClusterRole")) {
		return nil
	}
	for i, rule := range rules {
		hasTarget := len(rule.NonResourceURLs) > 0 || (len(rule.APIGroups) > 0 && len(rule.Resources) > 0)
		if len(rule.Verbs) == 0 || !hasTarget {
			c.fail(path, fmt.Sprintf("rule %d needs apiGroups, resources and verbs", i+1))
		}
	}
	kind := plan.Role
	meta := metav1.ObjectMeta{Name: render.Name + "-additional-rules", Namespace: c.namespace}
	if isClusterWide {
		// Several installs may each have such a role.
		kind, meta = plan.ClusterRole, metav1.ObjectMeta{Name: meta.Name + "-" + c.namespace}
	}
	// A Role and a RoleBinding have the same fields as their cluster-scoped kinds.
	typeOf := func(kind plan.Kind) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: string(kind)}
	}
	return []plan.Manifest{
		&rbacv1.Role{TypeMeta: typeOf(kind), ObjectMeta: meta, Rules: rules},
		&rbacv1.RoleBinding{
			TypeMeta: typeOf(kind + "Binding"), ObjectMeta: meta,
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: string(kind), Name: meta.Name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: render.Name, Namespace: c.namespace}},
		},
	}
}

// clusterScopedKinds are the usual ones whose names do not start with Cluster. The API server ignores the namespace of
// any other such object.
var clusterScopedKinds = strings.Fields("CustomResourceDefinition GatewayClass IngressClass Namespace PriorityClass")

func (c *converter) extraObjects() (objects []plan.Manifest) {
	const path = "extraObjects"
	value, _ := c.get(path)
	items, isList := value.([]any)
	if !isList && !isEmpty(value) {
		c.fail(path, "must be a list")
	}
	for i, item := range items {
		expanded, err := c.expand(item)
		if err != nil && c.stored != nil {
			c.announce(path, fmt.Sprintf("entry %d stays in the cluster, but is not printed: %v", i+1, err))
		} else if err != nil {
			c.note(path, fmt.Sprintf("entry %d is not carried: %v", i+1, err))
		}
		for _, content := range expanded {
			object := &unstructured.Unstructured{Object: content}
			if kind := object.GetKind(); !strings.HasPrefix(kind, "Cluster") && !slices.Contains(clusterScopedKinds, kind) {
				object.SetNamespace(cmp.Or(object.GetNamespace(), c.releaseNamespace))
			}
			objects = append(objects, object)
			c.makeRoomFor(object, i+1)
		}
	}
	return objects
}

// expand returns the objects of one entry, which the chart runs through Helm's tpl. Its errors quote nothing.
func (c *converter) expand(item any) ([]tree, error) {
	text, isText := item.(string)
	if !isText {
		// The values were read as JSON, so they encode.
		encoded, _ := yaml.Marshal(item)
		text = string(encoded)
	}
	text, err := c.fillIn(text)
	if err != nil {
		return nil, errors.New(`its {{ template }} needs Helm itself; take the object from "helm get manifest"`)
	}
	file, err := Read(strings.NewReader(text))
	switch {
	case err != nil || len(file.Values) > 0 || slices.ContainsFunc(file.Objects, func(object tree) bool {
		named := manifest{content: object}
		return named.text("kind") == "" || named.text("metadata.name") == ""
	}):
		return nil, errors.New("it is not a Kubernetes object; correct it, or remove it")
	case c.quotesToken(text), slices.ContainsFunc(file.Objects, func(object tree) bool {
		return object["kind"] == string(plan.Secret) && (!isEmpty(object["data"]) || !isEmpty(object["stringData"]))
	}):
		return nil, errors.New("it has a Secret's data, which is never printed; keep applying that object yourself")
	}
	return file.Objects, nil
}

// chartTemplates stand in for the chart's named templates, with the operator's names.
const chartTemplates = `
{{- define "argo-rollouts.name" }}argo-rollouts{{ end }}
{{- define "argo-rollouts.fullname" }}argo-rollouts{{ end }}
{{- define "argo-rollouts.serviceAccountName" }}argo-rollouts{{ end }}
{{- define "argo-rollouts.namespace" }}{{ or .Values.namespaceOverride .Release.Namespace }}{{ end }}
{{- define "argo-rollouts.selectorLabels" }}app.kubernetes.io/name: argo-rollouts{{ end }}
{{- define "argo-rollouts.labels" }}app.kubernetes.io/name: argo-rollouts{{ end }}`

// fillIn knows the release, the values and the chart's names, which is what most templates use.
func (c *converter) fillIn(text string) (string, error) {
	named := template.Must(template.New("").Parse(chartTemplates))
	run := func(from *template.Template, name string, data any) (string, error) {
		var filled strings.Builder
		err := from.ExecuteTemplate(&filled, name, data)
		return filled.String(), err
	}
	functions := sprig.HermeticTxtFuncMap()
	// An include reaches only the templates above, so it cannot call itself for ever.
	functions["include"] = func(name string, data any) (string, error) { return run(named, name, data) }
	functions["toYaml"] = func(value any) (string, error) {
		encoded, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(encoded), "\n"), err
	}
	entry, err := template.Must(named.Clone()).Option("missingkey=error").Funcs(functions).Parse(text)
	if err != nil {
		return "", err
	}
	values := runtime.DeepCopyJSON(chartDefaults())
	mergeInto(values, c.merged)
	// These two may have tokens.
	delete(values, "extraObjects")
	unstructured.RemoveNestedField(values, "notifications", "secret", "items")
	return run(entry, "", tree{"Values": values, "Release": tree{
		"Name": cmp.Or(c.release, chartName), "Namespace": c.releaseNamespace, "Service": "Helm",
	}})
}

// makeRoomFor fits the spec to an object of the user's that works with the chart's pods.
func (c *converter) makeRoomFor(object *unstructured.Unstructured, entry int) {
	selected := map[string]string{}
	for _, path := range [][]string{{"selector"}, {"selector", "matchLabels"}, {"podSelector", "matchLabels"}} {
		labels, _, _ := unstructured.NestedStringMap(object.Object, append([]string{"spec"}, path...)...)
		maps.Copy(selected, labels)
	}
	component := selected[plan.LabelComponent]
	isOfChart := selected[plan.LabelName] == render.Name || strings.HasPrefix(component, "rollouts-")
	isOfDashboard := strings.Contains(component, "dashboard")
	// A controller that is adopted in place keeps the labels of its selector.
	keepsLabels := c.spec.Adopt && !isOfDashboard && c.fullName() == chartName
	stillSelects := keepsLabels || component+selected["app.kubernetes.io/instance"] == ""
	if isOfChart && !stillSelects {
		c.note("extraObjects", fmt.Sprintf("entry %d selects by the chart's instance or component, which the operator's "+
			"pods lack; select by %s alone", entry, plan.LabelName))
	}

	switch kind := plan.Kind(object.GetKind()); {
	case kind == plan.PodDisruptionBudget:
		if isOfChart && !isOfDashboard && stillSelects && c.spec.HA != nil && c.spec.HA.DisruptionBudget == nil {
			// A pod that is under two budgets cannot be evicted.
			c.spec.HA.DisruptionBudget = &v1alpha1.DisruptionBudgetSpec{Enabled: new(false)}
		}
	case kind == plan.NetworkPolicy, !c.spec.Dashboard.IsEnabled(), c.spec.Dashboard.IsExposed():
	case strings.Contains(fmt.Sprint(object.Object["spec"]), render.DashboardName):
		// It is a route of some kind, and would lead nowhere.
		c.spec.Dashboard.Service = &v1alpha1.DashboardService{}
	}
}
