package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/flags"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const (
	dashboardPortName = "dashboard"
	dashboardPort     = 3100
	addressFlag       = "address"
)

// These releases bind every interface, and reject --address. The others bind loopback unless given it.
var withoutAddressFlag, _ = semver.NewConstraint("<1.8.5-0 || >=1.9.0-0 <1.9.2-0 || >=1.10.0-0 <1.10.1-0")

// binding is what an image's tag says about the address that its dashboard listens on.
type binding int

const (
	unknownBinding binding = iota
	bindsEverywhere
	bindsAsTold
)

func bindingOf(container corev1.Container) binding {
	// A patch can put in an image that does not parse, which then has no tag.
	reference, _ := image.Parse(container.Image)
	switch version := reference.Release(); {
	case version == nil:
		return unknownBinding
	case withoutAddressFlag.Check(version):
		return bindsEverywhere
	default:
		return bindsAsTold
	}
}

// isDashboardOpen reports whether other pods may reach the dashboard itself, with no login.
func (in install) isDashboardOpen() bool {
	return in.spec.Dashboard.IsExposed() && !in.spec.Dashboard.HasLogin()
}

// dashboardImage follows the controller's version, unless it is given one of its own.
func (in install) dashboardImage() (image.Reference, error) {
	reference := in.settings.DashboardImage
	if given := in.spec.Dashboard.Image; given != "" {
		parsed, err := image.Parse(given)
		if err != nil {
			return parsed, field.Invalid(dashboardPath.Child("image"), given,
				fmt.Sprintf("%v; use the form %s", err, settings.DefaultDashboardRepository))
		}
		if parsed.Version() != "" {
			return parsed, nil
		}
		reference = parsed
	}
	// The controller's digest would not name a dashboard, and its mistakes are reported once, elsewhere.
	controller, _ := in.image()
	isStandard := in.spec.Version == "" && in.facts.HeldImage == nil &&
		DefaultImage(in.spec, in.settings).Tag == in.settings.Image.Tag
	if reference.Version() == "" || (controller.Tag != "" && !isStandard) {
		reference = image.Reference{Repository: reference.Repository, Tag: cmp.Or(controller.Tag, settings.DefaultVersion)}
	}
	return reference, nil
}

func (in install) dashboardTemplate() (corev1.PodTemplateSpec, error) {
	reference, err := in.dashboardImage()
	if err != nil {
		return corev1.PodTemplateSpec{}, err
	}
	port := corev1.ContainerPort{Name: dashboardPortName, ContainerPort: dashboardPort, Protocol: corev1.ProtocolTCP}
	pod := in.podSpec(DashboardName, reference, corev1.Container{
		Args:      []string{"dashboard"},
		Ports:     []corev1.ContainerPort{port},
		Resources: ptr.Deref(in.spec.Dashboard.Resources, corev1.ResourceRequirements{}),
		// The dashboard has no health endpoint.
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(dashboardPort)}},
			PeriodSeconds: 5,
		},
	})
	in.addLogin(&pod)
	additional := in.additional()
	template, err := patched(corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels: merged(additional.Labels, standardLabels(), dashboardLabels), Annotations: merged(additional.Annotations),
		},
		Spec: pod,
	}, in.spec.Dashboard.PodTemplate, dashboardPath.Child("podTemplate"), dashboardSelector)
	if err != nil {
		return template, err
	}
	in.bindDashboard(&template.Spec.Containers[0])
	in.adjustLogin(&template.Spec)
	if in.loginTrustsCA() && in.facts.TrustedCA != "" {
		template.Annotations[plan.AnnotationTrustedCA] = in.facts.TrustedCA
	}
	return template, nil
}

// bindDashboard comes after the user's patch, since manager convert has written patches with --address=0.0.0.0.
func (in install) bindDashboard(container *corev1.Container) {
	binds, isOpen := bindingOf(*container), in.isDashboardOpen()
	container.Args = withoutFlag(container.Args, addressFlag)
	switch {
	case binds == bindsEverywhere:
		return
	case isOpen:
		container.Args = append(container.Args, "--address=0.0.0.0")
		return
	case binds == bindsAsTold:
		container.Args = append(container.Args, plan.LoopbackArgument)
	}
	// The kubelet probes the pod's address, where nothing listens.
	for _, probe := range []**corev1.Probe{&container.StartupProbe, &container.LivenessProbe, &container.ReadinessProbe} {
		if *probe != nil && (*probe).Exec == nil {
			*probe = nil
		}
	}
}

// withoutFlag removes each occurrence of a flag that takes a value.
func withoutFlag(args []string, name string) []string {
	for _, found := range slices.Backward(flags.Parse(args)) {
		if found.Name != name {
			continue
		}
		end := found.Index + 1
		if !strings.Contains(args[found.Index], "=") {
			end = min(end+1, len(args))
		}
		args = slices.Delete(args, found.Index, end)
	}
	return args
}
