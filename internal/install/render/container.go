package render

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const (
	workingDir   = "/home/argo-rollouts"
	pluginVolume = "plugin-bin"
	pluginDir    = workingDir + "/" + pluginVolume
	tmpVolume    = "tmp"
)

func (in install) container() (corev1.Container, error) {
	reference, invalid := in.image()
	if invalid != nil {
		return corev1.Container{}, invalid
	}
	health := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromString(healthPortName)}}
	return corev1.Container{
		Name:            Name,
		Image:           reference.String(),
		ImagePullPolicy: in.pullPolicy(),
		Args:            in.args(),
		Env:             in.env(),
		Resources:       in.resources(),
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
		SecurityContext: restrictedContainer(),
		// Puts the controller's fatal line into the pod's status.
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		VolumeMounts:             []corev1.VolumeMount{{Name: pluginVolume, MountPath: pluginDir}, {Name: tmpVolume, MountPath: "/tmp"}},
	}, nil
}

func (in install) pullPolicy() corev1.PullPolicy {
	return cmp.Or(in.spec.ImagePullPolicy, in.settings.ImagePullPolicy)
}

func restrictedContainer() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		ReadOnlyRootFilesystem:   new(true),
		RunAsNonRoot:             new(true),
		SeccompProfile:           runtimeDefaultSeccomp(),
	}
}

func runtimeDefaultSeccomp() *corev1.SeccompProfile {
	return &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
}

func (in install) args() []string {
	var args []string
	if in.spec.NamespaceScoped {
		args = append(args, "--namespaced")
	}
	if in.spec.HA.IsEnabled() {
		args = append(args, "--leader-elect", "true")
	}
	for _, f := range in.fieldFlags() {
		args = append(args, "--"+f.name+"="+f.value)
	}
	if in.selfService() {
		args = append(args, "--"+selfServiceFlag)
	}
	return append(args, in.spec.ExtraCommandArgs...)
}

const selfServiceFlag = "self-service-notification-enabled"

// A fieldFlag is a flag whose value a field of the spec gives.
type fieldFlag struct {
	name, value, field string
}

func (in install) fieldFlags() []fieldFlag {
	logging := cmp.Or(in.spec.Logging, &v1alpha1.LoggingSpec{})
	return slices.DeleteFunc([]fieldFlag{
		{"loglevel", logging.Level, "spec.logging.level"},
		{"logformat", logging.Format, "spec.logging.format"},
		{"instance-id", in.spec.InstanceID, "spec.instanceID"},
	}, func(f fieldFlag) bool { return f.value == "" })
}

func (in install) env() []corev1.EnvVar {
	env := lastOfEach(in.spec.Env, envName)
	if in.remote() {
		// The operator's proxy, and its password, belong to another network.
		return env
	}
	for _, proxy := range in.settings.Proxy {
		// In either case: Go prefers HTTP_PROXY, which would hide an http_proxy from the spec.
		overrides := func(variable corev1.EnvVar) bool { return strings.EqualFold(variable.Name, proxy.Name) }
		if !slices.ContainsFunc(in.spec.Env, overrides) {
			env = append(env, corev1.EnvVar{Name: proxy.Name, Value: literal(proxy.Value)})
		}
	}
	return env
}

func envName(variable corev1.EnvVar) string {
	return variable.Name
}

func named(name string) func(corev1.EnvVar) bool {
	return func(variable corev1.EnvVar) bool { return variable.Name == name }
}

// literal keeps the kubelet from expanding $(NAME) and $$ in an argument or a value.
func literal(text string) string {
	return strings.ReplaceAll(text, "$", "$$")
}

func (in install) resources() corev1.ResourceRequirements {
	if in.spec.ControllerResources == nil {
		return corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceEphemeralStorage: resource.MustParse("1Gi")}}
	}
	return *in.spec.ControllerResources
}
