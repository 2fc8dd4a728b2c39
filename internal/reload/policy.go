package reload

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// These are Stakater Reloader's annotations.
const (
	reloaderDomain = "reloader.stakater.com/"

	annotationIgnore      = reloaderDomain + "ignore"
	annotationMatch       = reloaderDomain + "match"
	annotationSearch      = reloaderDomain + "search"
	annotationAuto        = reloaderDomain + "auto"
	annotationStrategy    = reloaderDomain + "rollout-strategy"
	annotationReloaded    = reloaderDomain + "last-reloaded-from"
	annotationPausePeriod = "deployment." + reloaderDomain + "pause-period"
)

// annotationPin on a ConfigMap or Secret overrides whether its kind is pinned.
const annotationPin = "rolloutmanager.argoproj.io/pin"

// docs/limits.md states these limits.
const (
	// MaxConfigs keeps a Rollout's record far below the 256 KiB that its annotations may have.
	MaxConfigs      = 256
	maxPatterns     = 32
	maxPatternBytes = 256
	// maxPatternSteps stops x{1000}, which is short to write and large to run.
	maxPatternSteps = 1000

	defaultDebounce = 2 * time.Second
)

// Effect is how a reload reaches the pods.
type Effect string

// These are the values of Effect.
const (
	EffectAnnotation Effect = "annotation"
	EffectRestart    Effect = "restart"
)

// Policy is what a Rollout's annotations ask for.
type Policy struct {
	Effect   Effect
	Debounce time.Duration
	// Problems are the annotations that were not understood. The rest applies all the same.
	Problems []string

	pins  bool
	rules map[Kind]rules
	// referenced says, for each config that the pod template refers to, whether pods start without it.
	referenced map[Ref]bool
}

type rules struct {
	auto, search    bool
	excluded, named []string
	patterns        []*regexp.Regexp
}

// NewPolicy reads the annotations of a Rollout and its pod template. After an undo the template refers to pins, which
// then stand for their sources.
func NewPolicy(spec v1alpha1.ReloadSpec, onRollout map[string]string, template *Template, pins Pins) *Policy {
	p := &Policy{rules: map[Kind]rules{}, referenced: map[Ref]bool{}}
	isUndone := false
	for _, ref := range template.references {
		source := ref
		if pin, ok := pins[ref]; ok {
			source, isUndone = pin.Source, true
		}
		p.referenced[source] = !slices.Contains(template.required, ref)
	}

	period := onRollout[annotationPausePeriod]
	for _, kind := range Kinds {
		annotations := annotationsFor(kind, onRollout, template.annotations)
		p.rules[kind] = p.readRules(kind, annotations, spec.AutoReloadAll)
		period = cmp.Or(period, annotations[annotationPausePeriod])
	}
	p.chooseEffect(onRollout[annotationStrategy])
	p.chooseDebounce(spec, period)
	p.pins = spec.Pins() && p.Effect != EffectRestart
	if isUndone {
		// Restarted pods would get the template's pin again.
		p.Effect = EffectAnnotation
	}
	return p
}

// annotationsFor adds the pod template's annotations only if the Rollout selects nothing of the kind, as Reloader does.
func annotationsFor(kind Kind, onRollout, onTemplate map[string]string) map[string]string {
	for _, name := range []string{annotationAuto, annotationSearch, forKind(kind, "auto"), forKind(kind, "reload")} {
		if _, ok := onRollout[name]; ok {
			return onRollout
		}
	}
	return labels.Merge(onTemplate, onRollout)
}

func forKind(kind Kind, name string) string {
	return strings.ToLower(string(kind)) + "." + reloaderDomain + name
}

func (p *Policy) readRules(kind Kind, annotations map[string]string, autoReloadAll bool) rules {
	on, off := p.parseSwitch(annotationAuto, annotations)
	kindOn, kindOff := p.parseSwitch(forKind(kind, "auto"), annotations)
	r := rules{
		auto:     on || kindOn || (autoReloadAll && !off && !kindOff),
		excluded: splitList(annotations[strings.ToLower(string(kind))+"s.exclude."+reloaderDomain+"reload"]),
	}
	r.search, _ = p.parseSwitch(annotationSearch, annotations)
	r.named, r.patterns = p.parseNames(forKind(kind, "reload"), annotations[forKind(kind, "reload")])
	return r
}

func (p *Policy) complain(annotation, value, advice string) {
	problem := fmt.Sprintf("%s: %.64q is ignored: %s", annotation, value, advice)
	if len(p.Problems) < maxPatterns && !slices.Contains(p.Problems, problem) {
		p.Problems = append(p.Problems, problem)
	}
}

func (p *Policy) chooseEffect(strategy string) {
	p.Effect = EffectAnnotation
	switch strategy {
	case "restart":
		p.Effect = EffectRestart
	case "", "rollout":
	default:
		p.complain(annotationStrategy, strategy, "use rollout or restart")
	}
}

func (p *Policy) chooseDebounce(spec v1alpha1.ReloadSpec, period string) {
	p.Debounce = defaultDebounce
	if spec.Debounce != nil {
		p.Debounce = spec.Debounce.Duration
	}
	if own, err := time.ParseDuration(period); err == nil && own >= 0 && own <= v1alpha1.MaxReloadDebounce {
		p.Debounce = own
	} else if period != "" {
		p.complain(annotationPausePeriod, period, "use a duration of at most 24h, such as 30s or 5m")
	}
}

// Candidates returns the configs that Selects may accept by name, whether or not they exist.
func (p *Policy) Candidates() []Ref {
	var refs []Ref
	for _, kind := range Kinds {
		for _, name := range p.rules[kind].named {
			refs = append(refs, Ref{kind, name})
		}
	}
	for _, ref := range sortedRefs(p.referenced) {
		// A template may refer to a config without naming it.
		if r := p.rules[ref.Kind]; (r.search || r.auto) && ref.Name != "" {
			refs = append(refs, ref)
		}
	}
	return refs
}

// HasPatterns reports whether configs of this kind may be selected beyond the Candidates.
func (p *Policy) HasPatterns(kind Kind) bool { return len(p.rules[kind].patterns) > 0 }

// IsOptional reports whether the pod template refers to the config, and only with optional: true.
func (p *Policy) IsOptional(ref Ref) bool { return p.referenced[ref] }

// Selects reports whether a change to the config reloads the Rollout.
func (p *Policy) Selects(kind Kind, config *Config) bool {
	_, referenced := p.referenced[Ref{kind, config.Name}]
	return p.follows(kind, config, referenced)
}

// WouldSelect is Selects for a config that does not exist, and may come with the annotation that a search matches.
func (p *Policy) WouldSelect(ref Ref) bool {
	return p.Selects(ref.Kind, &Config{Name: ref.Name, Matched: true})
}

// follows takes the first rule that applies.
func (p *Policy) follows(kind Kind, config *Config, referenced bool) bool {
	r := p.rules[kind]
	switch {
	case config.Copy != nil, config.Ignore, slices.Contains(r.excluded, config.Name):
		return false
	case slices.Contains(r.named, config.Name),
		slices.ContainsFunc(r.patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(config.Name) }):
		return true
	default:
		return referenced && (r.auto || (r.search && config.Matched))
	}
}

// Pins reports whether a ReplicaSet that refers to the config gets a pin in its place. A Secret must ask for that,
// because a rotated password has to reach every pod.
func (p *Policy) Pins(kind Kind, config *Config) bool {
	return p.pins && p.follows(kind, config, true) && (config.pin || (kind == ConfigMap && !config.noPin))
}

// MayPin returns the configs of the pod template for which Pins may be true, depending on their own annotations.
func (p *Policy) MayPin() []Ref {
	return slices.DeleteFunc(sortedRefs(p.referenced), func(ref Ref) bool {
		_, _, isPin := ParsePinName(ref.Name)
		return ref.Name == "" || isPin || !p.Pins(ref.Kind, &Config{Name: ref.Name, Matched: true, pin: true})
	})
}

func (p *Policy) parseSwitch(annotation string, annotations map[string]string) (on, off bool) {
	value := annotations[annotation]
	on, off = readSwitch(value)
	if !on && !off && value != "" {
		p.complain(annotation, value, "use true or false")
	}
	return on, off
}

// readSwitch returns neither for a value that is absent or not understood.
func readSwitch(value string) (on, off bool) {
	parsed, err := strconv.ParseBool(strings.TrimSpace(value))
	return parsed, err == nil && !parsed
}
