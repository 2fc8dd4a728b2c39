package render

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const (
	workingDir   = "/home/argo-rollouts"
	pluginVolume = "plugin-bin"
	pluginDir    = workingDir + "/" + pluginVolume
	tmpVolume    = "tmp"

	trustVolume   = "trusted-ca"
	trustDir      = "/etc/argo-rollouts/trusted-ca"
	trustFile     = "ca-bundle.crt"
	trustVariable = "SSL_CERT_DIR"
)

func (in install) container() corev1.Container {
	storageOnly := corev1.ResourceList{corev1.ResourceEphemeralStorage: resource.MustParse("1Gi")}
	healthz := &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromString(healthPortName)}
	health := corev1.ProbeHandler{HTTPGet: healthz}
	return corev1.Container{
		Args:      in.args(),
		Env:       in.env(),
		Resources: ptr.Deref(in.spec.ControllerResources, corev1.ResourceRequirements{Limits: storageOnly}),
		Ports: []corev1.ContainerPort{
			{Name: healthPortName, ContainerPort: healthPort, Protocol: corev1.ProtocolTCP},
			{Name: metricsPortName, ContainerPort: metricsPort, Protocol: corev1.ProtocolTCP},
		},
		// /healthz answers only once the plugins have loaded, so a pod that cannot start is never
		// ready and never replaces a good one. Downloads get ten minutes.
		StartupProbe: &corev1.Probe{ProbeHandler: health, PeriodSeconds: 2, TimeoutSeconds: 2, FailureThreshold: 300},
		LivenessProbe: &corev1.Probe{
			ProbeHandler: health, InitialDelaySeconds: 30, PeriodSeconds: 20, TimeoutSeconds: 10, FailureThreshold: 3,
		},
		VolumeMounts: []corev1.VolumeMount{{Name: pluginVolume, MountPath: pluginDir}, {Name: tmpVolume, MountPath: "/tmp"}},
	}
}

var runtimeDefault = corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}

func restrictedContainer() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		ReadOnlyRootFilesystem:   new(true),
		RunAsNonRoot:             new(true),
		SeccompProfile:           new(runtimeDefault),
	}
}

func (in install) env() []corev1.EnvVar {
	var env []corev1.EnvVar
	for _, i := range lastOfEachName(in.spec.Env) {
		env = append(env, in.spec.Env[i])
	}
	// Case is ignored because Go prefers HTTP_PROXY, which would hide an http_proxy from the spec.
	isOverridden := func(proxy corev1.EnvVar) bool {
		sameName := func(own corev1.EnvVar) bool { return strings.EqualFold(own.Name, proxy.Name) }
		return slices.ContainsFunc(in.spec.Env, sameName)
	}
	return append(env, slices.DeleteFunc(in.proxyEnv(), isOverridden)...)
}

// proxyCredentials matches up to the last "@". A URL parser would miss some, since a proxy may be given without a
// scheme, and a password with an unescaped "/" or "#".
var proxyCredentials = regexp.MustCompile(`(?s)^([a-zA-Z][a-zA-Z0-9+.-]*://)?.*@`)

// proxyEnv is empty on a host cluster, because the operator's proxy, and its password, belong to another network.
// A tenant can read its own pods, so it gets the proxy without the user name and the password.
func (in install) proxyEnv() (env []corev1.EnvVar) {
	if in.remote() {
		return nil
	}
	for _, proxy := range in.settings.Proxy {
		if in.spec.NamespaceScoped {
			proxy.Value = proxyCredentials.ReplaceAllString(proxy.Value, "${1}")
		}
		env = append(env, corev1.EnvVar{Name: proxy.Name, Value: literal(proxy.Value)})
	}
	return env
}

// lastOfEachName returns the indexes of the variables that count, in order.
func lastOfEachName(env []corev1.EnvVar) []int {
	last := map[string]int{}
	for i, variable := range env {
		last[variable.Name] = i
	}
	return slices.Sorted(maps.Values(last))
}

// literal keeps the kubelet from expanding $(NAME) and $$ in an argument or a value.
func literal(text string) string {
	return strings.ReplaceAll(text, "$", "$$")
}

// DefaultImage returns the image of a valid spec that has neither image nor version.
func DefaultImage(spec *v1alpha1.RolloutManagerSpec, operator settings.Settings) image.Reference {
	reference, _ := imageOr(operator.Image, "defaultImage", spec.DefaultImage)
	return reference
}

// imageOr parses one of the spec's images, or returns standard if the spec does not give it.
func imageOr(standard image.Reference, name, given string) (image.Reference, *field.Error) {
	if given == "" {
		return standard, nil
	}
	reference, err := image.Parse(given)
	if err != nil {
		return image.Reference{}, field.Invalid(specPath.Child(name), given,
			fmt.Sprintf("%v; use the form %s", err, settings.DefaultRepository))
	}
	if reference.Version() == "" {
		reference.Tag = settings.DefaultVersion
	}
	return reference, nil
}

// image returns the image that the spec asks for, unless an upgrade is held.
func (in install) image() (image.Reference, *field.Error) {
	reference, invalid := imageOr(in.settings.Image, "defaultImage", in.spec.DefaultImage)
	if invalid == nil {
		reference, invalid = imageOr(reference, "image", in.spec.Image)
	}
	if invalid != nil {
		return image.Reference{}, invalid
	}
	if in.spec.Version != "" {
		var err error
		reference, err = reference.At(in.spec.Version)
		if err != nil {
			return image.Reference{}, field.Invalid(specPath.Child("version"), in.spec.Version,
				fmt.Sprintf("must be a tag such as %s, or sha256: and 64 hexadecimal digits", settings.DefaultVersion))
		}
	}
	return ptr.Deref(in.facts.HeldImage, reference), nil
}

// release is the controller's, or nil if its tag is no version.
func (in install) release() *semver.Version {
	// The mistakes in an image are reported once, elsewhere.
	reference, _ := in.image()
	return reference.Release()
}

// TrustedCAKey returns the key of the ConfigMap that holds the extra roots.
func TrustedCAKey(spec *v1alpha1.TrustedCASpec) string {
	return cmp.Or(spec.Key, "ca-bundle.crt")
}

// trustStep holds back the pods, which could not mount their roots, until those are there.
func (in install) trustStep() plan.Step {
	step := plan.Step{Name: StepTrustedCA, Unused: in.spec.TrustedCA == nil}
	if in.facts.TrustedCAMissing {
		step.Obstacle = &plan.Obstacle{Kind: plan.Invalid, Message: fmt.Sprintf(
			"spec.trustedCA: the ConfigMap %q does not exist or has no key %q; create it, or correct the field",
			in.spec.TrustedCA.Name, TrustedCAKey(in.spec.TrustedCA))}
	}
	return step
}

func (in install) addTrust(pod *corev1.PodSpec) {
	if in.spec.TrustedCA == nil {
		return
	}
	container := &pod.Containers[0]
	mount(pod, container, in.trustedCAVolume(), trustDir)
	// Go reads these directories as well as the image's own bundle, so the public roots stay.
	container.Env = append(container.Env, corev1.EnvVar{Name: trustVariable, Value: "/etc/ssl/certs:" + trustDir})
}

func (in install) trustedCAVolume() corev1.Volume {
	return corev1.Volume{Name: trustVolume, VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
		LocalObjectReference: corev1.LocalObjectReference{Name: in.spec.TrustedCA.Name},
		Items:                []corev1.KeyToPath{{Key: TrustedCAKey(in.spec.TrustedCA), Path: trustFile}},
	}}}
}

// mount adds a volume to a pod, for one of its containers to read.
func mount(pod *corev1.PodSpec, container *corev1.Container, volume corev1.Volume, dir string) {
	pod.Volumes = append(pod.Volumes, volume)
	container.VolumeMounts = append(container.VolumeMounts,
		corev1.VolumeMount{Name: volume.Name, MountPath: dir, ReadOnly: true})
}

// podSpec is what the controller's pods and the dashboard's have in common. The account and the container share a name.
func (in install) podSpec(name string, reference image.Reference, container corev1.Container) corev1.PodSpec {
	placement := cmp.Or(in.spec.NodePlacement, &v1alpha1.RolloutsNodePlacementSpec{})
	secretName := func(secret corev1.LocalObjectReference) string { return secret.Name }
	return corev1.PodSpec{
		ServiceAccountName: name,
		ImagePullSecrets:   firstOfEach(in.spec.ImagePullSecrets, secretName),
		NodeSelector:       merged(map[string]string{corev1.LabelOSStable: "linux"}, placement.NodeSelector),
		Tolerations:        placement.Tolerations,
		// No user or group ID is set, because OpenShift assigns those.
		SecurityContext: &corev1.PodSecurityContext{RunAsNonRoot: new(true), SeccompProfile: new(runtimeDefault)},
		Containers:      []corev1.Container{in.withCommonSettings(container, name, reference.String())},
	}
}

// withCommonSettings adds what all of an install's long-running containers have in common.
func (in install) withCommonSettings(container corev1.Container, name, image string) corev1.Container {
	container.Name, container.Image = name, image
	container.ImagePullPolicy = cmp.Or(in.spec.ImagePullPolicy, in.settings.ImagePullPolicy)
	container.SecurityContext = restrictedContainer()
	// This policy puts the program's fatal line into the pod's status.
	container.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	return container
}

func emptyDir(name string) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}
}
