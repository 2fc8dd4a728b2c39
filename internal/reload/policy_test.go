package reload_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

func TestAnnotationsSelect(t *testing.T) {
	// Each of these is both a ConfigMap and a Secret. The pod refers to those that are not named other.
	existing := map[string]map[string]string{
		"plain": nil, "other": nil, "other-matched": {domain + "match": "true"}, "matched": {domain + "match": "true"},
		"ignored": {domain + "ignore": "true", domain + "match": "true"},
	}
	const (
		pod = `{containers: [{name: app, envFrom: [{configMapRef: {name: plain}}, {configMapRef: {name: matched}},
			{configMapRef: {name: ignored}},
			{secretRef: {name: plain}}, {secretRef: {name: matched}}, {secretRef: {name: ignored}}]}]}`
		off, search = domain + "auto: 'false'", domain + "search: 'true'"
		maps, both  = "configmap." + domain, "matched plain"
		secrets     = "secret." + domain
	)
	for name, c := range map[string]struct {
		onRollout, onPod    string
		all                 bool
		configMaps, secrets string
	}{
		"no annotation":                        {},
		"auto":                                 {onRollout: auto, configMaps: both, secrets: both},
		"auto on the pod template":             {onPod: auto, configMaps: both, secrets: both},
		"the Rollout over its template":        {onRollout: off, onPod: auto},
		"the template, unread beside a search": {onRollout: search, onPod: auto, configMaps: "matched", secrets: "matched"},
		"the template, unread beside names": {onRollout: maps + "reload: other", onPod: auto,
			configMaps: "other", secrets: both},
		"the template's exclusion, unread beside auto": {onRollout: auto, configMaps: both, secrets: both,
			onPod: "secrets.exclude." + domain + "reload: plain"},
		"the Rollout's exclusion from the template's auto": {onPod: auto, configMaps: both, secrets: "matched",
			onRollout: "secrets.exclude." + domain + "reload: plain"},
		"each from where it is": {onRollout: maps + "reload: other", onPod: secrets + "auto: 'true'",
			configMaps: "other", secrets: both},
		"auto for ConfigMaps":           {onRollout: maps + "auto: 'true'", configMaps: both},
		"auto for Secrets, not for all": {onRollout: off + ", " + secrets + "auto: 'true'", secrets: both},
		"search":                        {onRollout: search, configMaps: "matched", secrets: "matched"},
		"search beside auto": {onRollout: search + ", " + maps + "auto: 'true'", configMaps: both,
			secrets: "matched"},
		"names, referenced or not": {onRollout: maps + "reload: ' other , plain,'", configMaps: "other plain"},
		"names despite auto false": {onRollout: off + ", " + secrets + "reload: other", secrets: "other"},
		"names add to auto": {onRollout: auto + ", " + secrets + "reload: other", configMaps: both,
			secrets: "matched other plain"},
		"a pattern":                    {onRollout: secrets + "reload: 'other.*'", secrets: "other other-matched"},
		"a pattern for the whole name": {onRollout: secrets + "reload: 'the.|pla|matched'", secrets: "matched"},
		"ignore over names":            {onRollout: maps + "reload: ignored, " + secrets + "reload: 'ig.*'"},
		"exclude over auto": {onRollout: auto + ", configmaps.exclude." + domain + "reload: 'x, plain'",
			configMaps: "matched", secrets: both},
		"exclude over search": {onRollout: search + ", secrets.exclude." + domain + "reload: matched",
			configMaps: "matched"},
		"exclude over names": {onRollout: secrets + "reload: 'plain,other.*', " +
			"secrets.exclude." + domain + "reload: 'plain,other'", secrets: "other-matched"},
		"exclude takes no pattern": {onRollout: auto + ", secrets.exclude." + domain + "reload: '.*'", configMaps: both,
			secrets: both},
		"autoReloadAll":               {all: true, configMaps: both, secrets: both},
		"autoReloadAll, refused":      {all: true, onPod: off},
		"autoReloadAll, half refused": {all: true, onRollout: secrets + "auto: 'false'", configMaps: both},
		"autoReloadAll, and a typo":   {all: true, onRollout: domain + "auto: ture", configMaps: both, secrets: both},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			policy := policyOf(v1alpha1.ReloadSpec{AutoReloadAll: c.all}, rolloutOf(g, c.onRollout, c.onPod, pod))
			for kind, want := range map[reload.Kind]string{reload.ConfigMap: c.configMaps, reload.Secret: c.secrets} {
				var selected []string
				for name, annotations := range existing {
					config := reload.ReadConfig(&metav1.ObjectMeta{Name: name, Annotations: annotations}, time.Time{})
					looksAt := policy.HasPatterns(kind) || slices.Contains(policy.Candidates(), reload.Ref{Kind: kind, Name: name})
					if looksAt && policy.Selects(kind, config) {
						selected = append(selected, name)
					}
				}
				g.Expect(selected).To(ConsistOf(strings.Fields(want)), "%s", kind)
			}
		})
	}
}

func TestEveryWayToReferToConfigIsFollowedAndRenamed(t *testing.T) {
	for pod, want := range map[string]string{
		"containers: [{env: [{name: A, valueFrom: {configMapKeyRef: {name: x, key: k}}}]}]":        "ConfigMap/x",
		"containers: [{env: [{name: A, valueFrom: {secretKeyRef: {name: x, key: k}}}]}]":           "Secret/x",
		"containers: [{}, {envFrom: [{configMapRef: {name: x}}, {secretRef: {name: z}}]}]":         "ConfigMap/x Secret/z",
		"initContainers: [{env: [{name: A, valueFrom: {secretKeyRef: {name: x, key: k}}}]}]":       "Secret/x",
		"initContainers: [{envFrom: [{configMapRef: {name: x, optional: true}}]}]":                 "ConfigMap/x",
		"volumes: [{name: v, configMap: {name: x}}, {name: w, secret: {secretName: z}}]":           "ConfigMap/x Secret/z",
		"volumes: [{projected: {sources: [{configMap: {name: x}}, {secret: {name: z}}]}}]":         "ConfigMap/x Secret/z",
		"volumes: [{name: v, configMap: {name: x}}], containers: [{volumeMounts: [{name: v}]}]":    "ConfigMap/x",
		"imagePullSecrets: [{name: x}], containers: [{env: [{valueFrom: {fieldRef: {}}}, {}]}]":    "",
		"volumes: [{emptyDir: {}}, {projected: {sources: [{serviceAccountToken: {path: path}}]}}]": "",
	} {
		g := NewWithT(t)
		object := rolloutOf(g, auto, "", "{"+pod+"}")
		candidates := func() string { return fmt.Sprint(policyOf(v1alpha1.ReloadSpec{}, object).Candidates()) }
		g.Expect(candidates()).To(Equal("["+want+"]"), pod)

		renames := reload.Renames{{Kind: reload.ConfigMap, Name: "x"}: "w", {Kind: reload.Secret, Name: "x"}: "w",
			{Kind: reload.Secret, Name: "z"}: "zz"}
		if patch := renames.AdmissionPatch(templateOf(g, object)); patch != nil {
			object = patched(g, object, patch)
		}
		g.Expect(candidates()).To(Equal("["+strings.NewReplacer("/x", "/w", "/z", "/zz").Replace(want)+"]"), pod)
	}
}

func TestEffectAndDebounce(t *testing.T) {
	const restart, period = domain + "rollout-strategy: restart", "deployment." + domain + "pause-period: "
	slow := v1alpha1.ReloadSpec{Strategy: v1alpha1.ReloadEnvVars, Debounce: &metav1.Duration{Duration: time.Minute}}
	for _, c := range []struct {
		spec             v1alpha1.ReloadSpec
		onRollout, onPod string
		effect           reload.Effect
		debounce         time.Duration
	}{
		{v1alpha1.ReloadSpec{}, "", "", reload.EffectAnnotation, 2 * time.Second},
		{slow, "", "", reload.EffectAnnotation, time.Minute},
		{slow, domain + "rollout-strategy: rollout", "", reload.EffectAnnotation, time.Minute},
		{slow, restart, "", reload.EffectRestart, time.Minute},
		{slow, "", auto + ", " + restart, reload.EffectAnnotation, time.Minute},
		{slow, period + "5m", period + "1h", reload.EffectAnnotation, 5 * time.Minute},
		{slow, period + "0s", "", reload.EffectAnnotation, 0},
		{slow, "", period + "1h", reload.EffectAnnotation, time.Hour},
	} {
		g := NewWithT(t)
		g.Expect(policyOf(c.spec, rolloutOf(g, c.onRollout, c.onPod, "{}"))).To(And(
			HaveField("Effect", c.effect), HaveField("Debounce", c.debounce), HaveField("Problems", BeEmpty())), "%+v", c)
	}
}

func TestWhatIsPinned(t *testing.T) {
	for _, c := range []struct {
		pin                 *bool
		onRollout, onConfig string
		configMap, secret   bool
	}{
		{onRollout: auto, configMap: true},
		{onRollout: auto, onConfig: "true", configMap: true, secret: true},
		{onRollout: auto, onConfig: "false"},
		{onRollout: auto, onConfig: "true", pin: new(false)},
		{onRollout: auto + ", " + domain + "rollout-strategy: restart", onConfig: "true"},
		{onRollout: "secret." + domain + "reload: x", onConfig: "true", secret: true},
		{onConfig: "true"},
	} {
		g := NewWithT(t)
		policy := policyOf(v1alpha1.ReloadSpec{Pin: c.pin}, rolloutOf(g, c.onRollout, "", usesBoth))
		config := reload.ReadConfig(&metav1.ObjectMeta{
			Name: "x", Annotations: map[string]string{"rolloutmanager.argoproj.io/pin": c.onConfig},
		}, time.Time{})
		g.Expect([]bool{policy.Pins(reload.ConfigMap, config), policy.Pins(reload.Secret, config)}).
			To(HaveExactElements(c.configMap, c.secret), "%+v", c)
	}
}

func TestAMistakeIsNamedAndSpoilsNothingElse(t *testing.T) {
	const names, period = "secret." + domain + "reload", "deployment." + domain + "pause-period"
	for _, c := range []struct{ annotation, value, advice string }{
		{names, "tls-(", "correct the regular expression"},
		{names, "a)|(.*", "correct the regular expression"},
		{names, "(abc){900}", "fewer counted repetitions"},
		{names, strings.Repeat("a.", 200), "at most 256 bytes"},
		{names, strings.Repeat("a.,", 33), "at most 32 regular expressions"},
		{period, "soon", "use a duration"},
		{period, "-1s", "use a duration"},
		{period, "25h", "at most 24h"},
		{domain + "rollout-strategy", "recreate", "use rollout or restart"},
		{domain + "search", "yes", "use true or false"},
	} {
		g := NewWithT(t)
		policy := policyOf(v1alpha1.ReloadSpec{}, rolloutOf(g, auto+", "+c.annotation+": '"+c.value+"'", "", usesBoth))
		g.Expect(policy.Problems).To(ConsistOf(And(HavePrefix(c.annotation), ContainSubstring(c.advice))), c.value)
		g.Expect(policy).To(And(HaveField("Effect", reload.EffectAnnotation), HaveField("Debounce", debounce)))
		g.Expect(policy.Selects(reload.ConfigMap, &reload.Config{Name: "a"})).To(BeTrue())
		g.Expect(policy.Selects(reload.Secret, &reload.Config{Name: "tls"})).To(BeFalse())
	}
}
