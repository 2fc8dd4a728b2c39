package reload_test

import (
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
		"no annotation":                 {},
		"auto":                          {onRollout: auto, configMaps: both, secrets: both},
		"auto on the pod template":      {onPod: auto, configMaps: both, secrets: both},
		"the Rollout over its template": {onRollout: off, onPod: auto},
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

func TestEveryWayToReferToConfig(t *testing.T) {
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
		candidates := policyOf(v1alpha1.ReloadSpec{}, rolloutOf(g, auto, "", "{"+pod+"}")).Candidates()
		var names []string
		for _, ref := range candidates {
			names = append(names, ref.String())
		}
		g.Expect(strings.Join(names, " ")).To(Equal(want), pod)
	}
}

func TestEffectAndDebounce(t *testing.T) {
	env := v1alpha1.ReloadSpec{Strategy: v1alpha1.ReloadEnvVars, Debounce: &metav1.Duration{Duration: time.Minute}}
	for _, c := range []struct {
		spec        v1alpha1.ReloadSpec
		annotations string
		effect      reload.Effect
		debounce    time.Duration
	}{
		{v1alpha1.ReloadSpec{}, "", reload.EffectAnnotation, 2 * time.Second},
		{env, "", reload.EffectEnv, time.Minute},
		{env, domain + "rollout-strategy: rollout", reload.EffectEnv, time.Minute},
		{env, domain + "rollout-strategy: restart", reload.EffectRestart, time.Minute},
		{env, "deployment." + domain + "pause-period: 5m", reload.EffectEnv, 5 * time.Minute},
		{env, "deployment." + domain + "pause-period: 0s", reload.EffectEnv, 0},
	} {
		g := NewWithT(t)
		g.Expect(policyOf(c.spec, rolloutOf(g, c.annotations, "", "{}"))).To(And(
			HaveField("Effect", c.effect), HaveField("Debounce", c.debounce), HaveField("Problems", BeEmpty())), c.annotations)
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
