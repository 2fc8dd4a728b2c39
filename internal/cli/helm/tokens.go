package helm

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// tokens returns the items of the notification Secret that must not be printed, by their keys.
func (c *converter) tokens() map[string]string {
	// Anything shorter is more likely a port or a word than a token.
	const shortestToken = 8
	items, _ := c.get("notifications.secret.items")
	entries, _ := items.(tree)
	tokens := map[string]string{}
	for key, entry := range entries {
		if token, _ := entry.(string); len(token) >= shortestToken {
			tokens[key] = token
		}
	}
	return tokens
}

// quotesToken leaves out the shorter items, which beyond a service's settings are more likely a name that recurs.
func (c *converter) quotesToken(text string) bool {
	const shortestCertain = 16
	return slices.ContainsFunc(slices.Collect(maps.Values(c.tokens())), func(token string) bool {
		return len(token) >= shortestCertain && strings.Contains(text, token)
	})
}

// keepTokensOut makes a variable that repeats a token read it from the Secret, and refuses any other use of one.
func (c *converter) keepTokensOut() {
	tokens := c.tokens()
	for _, key := range sortedKeys(tokens) {
		for i, variable := range c.spec.Env {
			if variable.Value == tokens[key] && c.quotesToken(variable.Value) {
				secret := corev1.LocalObjectReference{Name: render.NotificationSecretName}
				c.spec.Env[i] = corev1.EnvVar{Name: variable.Name, ValueFrom: &corev1.EnvVarSource{
					SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: secret, Key: key},
				}}
			}
		}
	}
	if c.quotesToken(string(encode(c.spec).Raw)) {
		c.fail("notifications.secret.items", "another value repeats one of these, and tokens are never printed; "+
			"take it out of that value, or out of these if it is no secret")
	}
}

// withSecretReferences writes $key where a service repeats a token of the Secret, as a YAML alias makes it do.
func (c *converter) withSecretReferences(value any) any {
	switch typed := value.(type) {
	case tree:
		for key, item := range typed {
			typed[key] = c.withSecretReferences(item)
		}
	case []any:
		for i, item := range typed {
			typed[i] = c.withSecretReferences(item)
		}
	case string:
		tokens := c.tokens()
		for _, key := range sortedKeys(tokens) {
			if token := tokens[key]; strings.Contains(typed, token) {
				// Argo Rollouts ends a reference at a dot.
				if strings.Contains(key, ".") {
					renamed := strings.ReplaceAll(key, ".", "-")
					c.note("notifications.secret.items."+key,
						"a service cannot refer to a key with a dot; copy it to the key "+renamed+" of the Secret")
					key = renamed
				}
				if word, err := regexp.Compile(regexp.QuoteMeta(token) + `($|[^\w-])`); err == nil {
					typed = word.ReplaceAllString(typed, "$$"+key+"${1}")
				}
			}
		}
		return typed
	}
	return value
}
