package login

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	// partBytes keeps each part, with its name and attributes, under a browser's limit of 4,096 bytes.
	partBytes = 3800
	// minKeyBytes is the least that a random key can have and not be guessed.
	minKeyBytes = 16
)

// A cookie keeps a value in the browser, encrypted, so that any replica can read it and nothing else can. A long
// value is spread over numbered cookies.
type cookie[T any] struct {
	name     string
	lifetime time.Duration
	keyFile  string
}

type sealed[T any] struct {
	Value   T
	Expires time.Time
}

// cipher reads the key each time, because the kubelet replaces the file when its Secret changes.
func (c cookie[T]) cipher() (cipher.AEAD, error) {
	secret, err := os.ReadFile(c.keyFile)
	if err != nil {
		return nil, fmt.Errorf("reading the session key: %w", err)
	}
	if len(secret) < minKeyBytes {
		return nil, fmt.Errorf("the session key in %s has %d bytes; give it at least %d random ones",
			c.keyFile, len(secret), minKeyBytes)
	}
	key := sha256.Sum256(secret)
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (c cookie[T]) set(w http.ResponseWriter, r *http.Request, origin string, value T) error {
	aead, err := c.cipher()
	if err != nil {
		return err
	}
	plain, err := json.Marshal(sealed[T]{Value: value, Expires: time.Now().Add(c.lifetime)})
	if err != nil {
		return err
	}
	text := base64.RawURLEncoding.AppendEncode(nil, aead.Seal(nil, nil, plain, []byte(c.name)))
	c.replace(w, r, origin, slices.Collect(slices.Chunk(text, partBytes)))
	return nil
}

func (c cookie[T]) clear(w http.ResponseWriter, r *http.Request, origin string) {
	c.replace(w, r, origin, nil)
}

// replace also removes the further parts of a longer value.
func (c cookie[T]) replace(w http.ResponseWriter, r *http.Request, origin string, parts [][]byte) {
	for i := range max(len(parts), len(c.parts(r))) {
		part := &http.Cookie{
			Name: c.partName(i), Path: "/", MaxAge: -1, HttpOnly: true, Secure: strings.HasPrefix(origin, "https://"),
			// Strict would keep it from a link in a chat message, and from the issuer's redirect.
			SameSite: http.SameSiteLaxMode,
		}
		if i < len(parts) {
			part.Value, part.MaxAge = string(parts[i]), int(c.lifetime.Seconds())
		}
		http.SetCookie(w, part)
	}
}

// get returns the zero value unless the cookie is ours, whole and not expired.
func (c cookie[T]) get(r *http.Request) (none T) {
	aead, keyErr := c.cipher()
	text, err := base64.RawURLEncoding.DecodeString(strings.Join(c.parts(r), ""))
	if keyErr != nil || err != nil {
		return none
	}
	var content sealed[T]
	plain, err := aead.Open(nil, nil, text, []byte(c.name))
	if err != nil || json.Unmarshal(plain, &content) != nil || time.Now().After(content.Expires) {
		return none
	}
	return content.Value
}

func (c cookie[T]) parts(r *http.Request) (parts []string) {
	values := map[string]string{}
	for _, part := range r.Cookies() {
		values[part.Name] = part.Value
	}
	for i := 0; values[c.partName(i)] != ""; i++ {
		parts = append(parts, values[c.partName(i)])
	}
	return parts
}

func (c cookie[T]) partName(i int) string { return fmt.Sprintf("%s_%d", c.name, i) }
