package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/flags"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const (
	// loginName is that of the login's container, of its port and of its command.
	loginName = "login"
	loginPort = 3101

	sessionDir       = "/etc/login/session"
	clientDir        = "/etc/login/client"
	defaultClientKey = "clientSecret"
)

var defaultScopes = []string{"email", "profile"}

func (in install) login() *v1alpha1.DashboardLogin {
	return cmp.Or(in.spec.Dashboard.Login, &v1alpha1.DashboardLogin{})
}

func (in install) loginImage() string {
	return cmp.Or(in.login().Image, in.settings.OperatorImage, in.facts.OperatorImage)
}

// NeedsOperatorImage reports whether a plan depends on Facts.OperatorImage.
func NeedsOperatorImage(spec *v1alpha1.RolloutManagerSpec, operator settings.Settings) bool {
	return spec.Dashboard.HasLogin() && install{spec: spec, settings: operator}.loginImage() == ""
}

func (in install) hasSingleSignOn() bool {
	return in.spec.Dashboard.HasLogin() && in.login().Mode == v1alpha1.LoginModeOIDC
}

func (in install) loginTrustsCA() bool {
	return in.hasSingleSignOn() && in.spec.TrustedCA != nil
}

// loginStep has what the login needs before its pods can start.
func (in install) loginStep() plan.Step {
	if !in.spec.Dashboard.HasLogin() {
		return unusedStep(StepDashboardLogin, absent(plan.Secret, in.namespace(), plan.SessionSecretName))
	}
	secret := &corev1.Secret{ObjectMeta: in.dashboardMeta(v1alpha1.ResourceMetadata{}), Type: corev1.SecretTypeOpaque}
	secret.Name = plan.SessionSecretName
	if in.facts.SessionKey != "" {
		secret.Data = map[string][]byte{plan.KeySession: []byte(in.facts.SessionKey)}
	}
	step := plan.Step{Name: StepDashboardLogin, Objects: objects(present(plan.Secret, plan.Default, secret))}
	if in.loginTrustsCA() {
		step.After = []string{StepTrustedCA}
	}
	if in.loginImage() == "" {
		step.Obstacle = &plan.Obstacle{Kind: plan.Invalid, Message: fmt.Sprintf("the dashboard's login runs the "+
			"image of argo-rollouts-manager, and this operator is not in a pod of that image; set spec.dashboard.login.image, "+
			"or %s for the operator", settings.EnvOperatorImage)}
	}
	return step
}

func (in install) addLogin(pod *corev1.PodSpec) {
	if !in.spec.Dashboard.HasLogin() {
		return
	}
	health := &corev1.HTTPGetAction{Path: "/login/healthz", Port: intstr.FromString(loginName)}
	login := in.withCommonSettings(corev1.Container{
		Args: []string{
			loginName, fmt.Sprintf("--bind-address=:%d", loginPort), fmt.Sprintf("--dashboard=127.0.0.1:%d", dashboardPort),
			"--session-key-file=" + path.Join(sessionDir, plan.KeySession),
			fmt.Sprintf("--read-only=%t", in.spec.Dashboard.IsReadOnly()),
		},
		Ports:          []corev1.ContainerPort{{Name: loginName, ContainerPort: loginPort, Protocol: corev1.ProtocolTCP}},
		ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: health}, PeriodSeconds: 5},
		Resources:      in.loginResources(),
	}, loginName, in.loginImage())
	if in.spec.NamespaceScoped {
		login.Args = append(login.Args, "--namespace="+in.namespace())
	}
	mount(pod, &login, secretVolume("login-session", plan.SessionSecretName, plan.KeySession), sessionDir)
	if in.hasSingleSignOn() {
		in.addSingleSignOn(pod, &login)
	}
	pod.Containers = append(pod.Containers, login)
}

// loginResources has a CPU limit only if the dashboard has one, since a quota may then demand it of every container.
func (in install) loginResources() corev1.ResourceRequirements {
	resources := corev1.ResourceRequirements{
		Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("48Mi"),
		},
		Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("128Mi")},
	}
	if dashboard := in.spec.Dashboard.Resources; dashboard != nil && !dashboard.Limits.Cpu().IsZero() {
		resources.Limits[corev1.ResourceCPU] = resource.MustParse("500m")
	}
	return resources
}

func (in install) addSingleSignOn(pod *corev1.PodSpec, login *corev1.Container) {
	oidc := in.login().OIDC
	// The login reaches its issuer through the controller's proxy, whose credentials a tenant has only from its spec.
	login.Env = slices.DeleteFunc(in.env(), func(variable corev1.EnvVar) bool {
		return !slices.Contains(settings.ProxyVariables, variable.Name)
	})
	login.Args = append(login.Args, "--oidc-issuer="+literal(oidc.Issuer), "--oidc-client-id="+literal(oidc.ClientID))
	scopes := oidc.Scopes
	if len(scopes) == 0 {
		scopes = defaultScopes
	}
	for _, scope := range scopes {
		login.Args = append(login.Args, "--oidc-scope="+literal(scope))
	}
	if ref := oidc.ClientSecretRef; ref != nil {
		key := cmp.Or(ref.Key, defaultClientKey)
		mount(pod, login, secretVolume("login-client", ref.Name, key), clientDir)
		login.Args = append(login.Args, "--oidc-client-secret-file="+path.Join(clientDir, key))
	}
	if in.loginTrustsCA() {
		volume := in.trustedCAVolume()
		// A patch from before the login may have given the dashboard a volume of the controller's name.
		volume.Name = "login-" + volume.Name
		mount(pod, login, volume, trustDir)
		login.Args = append(login.Args, "--oidc-ca-file="+path.Join(trustDir, trustFile))
	}
}

func secretVolume(name, secret, key string) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
		Secret: &corev1.SecretVolumeSource{SecretName: secret, Items: []corev1.KeyToPath{{Key: key, Path: key}}},
	}}
}

// adjustLogin comes after the user's patch, which may give the dashboard a root path, or be for a login that is off.
func (in install) adjustLogin(pod *corev1.PodSpec) {
	root := flags.Last(pod.Containers[0].Args, "root-path")
	at := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == loginName })
	switch {
	case at < 0:
	case !in.spec.Dashboard.HasLogin() && pod.Containers[at].Image == "":
		pod.Containers = slices.Delete(pod.Containers, at, at+1)
	case in.spec.Dashboard.HasLogin() && root.Name != "":
		pod.Containers[at].Args = append(pod.Containers[at].Args, "--root-path="+root.Value)
	}
}
