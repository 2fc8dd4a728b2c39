package reload

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"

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
	EffectEnv        Effect = "env"
	EffectRestart    Effect = "restart"
)

// Policy is what a Rollout's annotations ask for.
type Policy struct {
	Effect   Effect
	Debounce time.Duration
	// Problems are the annotations that were not understood. The rest applies all the same.
	Problems []string

	search     bool
	rules      map[Kind]rules
	referenced []Ref
}

type rules struct {
	auto            bool
	excluded, named []string
	patterns        []*regexp.Regexp
}

// NewPolicy reads each annotation from the Rollout, or else from its pod template.
func NewPolicy(spec v1alpha1.ReloadSpec, onRollout map[string]string, template *Template) *Policy {
	lookup := func(name string) string {
		if value, ok := onRollout[name]; ok {
			return strings.TrimSpace(value)
		}
		return strings.TrimSpace(template.annotations[name])
	}
	p := &Policy{rules: map[Kind]rules{}, referenced: template.references}
	p.search, _ = p.parseSwitch(annotationSearch, lookup(annotationSearch))
	on, off := p.parseSwitch(annotationAuto, lookup(annotationAuto))
	for _, kind := range Kinds {
		prefix := strings.ToLower(string(kind))
		kindOn, kindOff := p.parseSwitch(prefix+"."+annotationAuto, lookup(prefix+"."+annotationAuto))
		r := rules{
			auto:     on || kindOn || (spec.AutoReloadAll && !off && !kindOff),
			excluded: splitList(lookup(prefix + "s.exclude." + reloaderDomain + "reload")),
		}
		list := prefix + "." + reloaderDomain + "reload"
		r.named, r.patterns = p.parseNames(list, lookup(list))
		p.rules[kind] = r
	}
	p.chooseEffect(spec, lookup(annotationStrategy))
	p.chooseDebounce(spec, lookup(annotationPausePeriod))
	return p
}

func (p *Policy) complain(annotation, value, advice string) {
	if len(p.Problems) < maxPatterns {
		p.Problems = append(p.Problems, fmt.Sprintf("%s: %.64q is ignored: %s", annotation, value, advice))
	}
}

func (p *Policy) chooseEffect(spec v1alpha1.ReloadSpec, strategy string) {
	p.Effect = EffectAnnotation
	if spec.Strategy == v1alpha1.ReloadEnvVars {
		p.Effect = EffectEnv
	}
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
	for _, ref := range p.referenced {
		if p.search || p.rules[ref.Kind].auto {
			refs = append(refs, ref)
		}
	}
	return refs
}

// HasPatterns reports whether configs of this kind may be selected beyond the Candidates.
func (p *Policy) HasPatterns(kind Kind) bool { return len(p.rules[kind].patterns) > 0 }

// Selects reports whether a change to the config reloads the Rollout. The first rule that applies wins.
func (p *Policy) Selects(kind Kind, config *Config) bool {
	r := p.rules[kind]
	switch {
	case config.Ignore, slices.Contains(r.excluded, config.Name):
		return false
	case slices.Contains(r.named, config.Name),
		slices.ContainsFunc(r.patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(config.Name) }):
		return true
	default:
		return (r.auto || (p.search && config.Matched)) && slices.Contains(p.referenced, Ref{kind, config.Name})
	}
}

// parseSwitch returns neither for a value that is absent or not understood.
func (p *Policy) parseSwitch(annotation, value string) (on, off bool) {
	parsed, err := strconv.ParseBool(value)
	if err != nil && value != "" {
		p.complain(annotation, value, "use true or false")
	}
	return parsed, err == nil && !parsed
}

func (p *Policy) parseNames(annotation, list string) (named []string, patterns []*regexp.Regexp) {
	tried := 0
	for _, item := range splitList(list) {
		if regexp.QuoteMeta(item) == item {
			named = append(named, item)
			continue
		}
		tried++
		if tried > maxPatterns {
			p.complain(annotation, item, fmt.Sprintf("use at most %d regular expressions", maxPatterns))
		} else if pattern, err := compileWhole(item); err != nil {
			p.complain(annotation, item, err.Error())
		} else {
			patterns = append(patterns, pattern)
		}
	}
	return named, patterns
}

func compileWhole(expression string) (*regexp.Regexp, error) {
	if len(expression) > maxPatternBytes {
		return nil, fmt.Errorf("use a regular expression of at most %d bytes", maxPatternBytes)
	}
	// The expression is parsed alone first, so that a stray parenthesis cannot escape the anchors.
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w; correct the regular expression", err)
	}
	if program, err := syntax.Compile(parsed.Simplify()); err != nil || len(program.Inst) > maxPatternSteps {
		return nil, fmt.Errorf("it expands to over %d steps; use fewer counted repetitions", maxPatternSteps)
	}
	return regexp.Compile("^(?:" + expression + ")$")
}

func splitList(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

func isTrue(value string) bool {
	parsed, _ := strconv.ParseBool(strings.TrimSpace(value))
	return parsed
}
