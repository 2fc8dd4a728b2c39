// Package image takes container image references apart and puts them together.
package image

import (
	"cmp"
	// The digest parser only accepts algorithms that are linked in.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"
	"github.com/distribution/reference"
)

// Reference is an image as it was written: no registry or tag is filled in.
type Reference struct {
	Repository, Tag, Digest string
}

// Parse accepts what a kubelet accepts.
func Parse(text string) (Reference, error) {
	if strings.ContainsFunc(text, unicode.IsControl) {
		// The library's error can repeat the text without quoting it.
		return Reference{}, reference.ErrReferenceInvalidFormat
	}
	if _, err := reference.ParseNormalizedNamed(text); err != nil {
		return Reference{}, err
	}
	var parsed Reference
	parsed.Repository, parsed.Digest, _ = strings.Cut(text, "@")
	if colon := strings.LastIndex(parsed.Repository, ":"); colon > strings.LastIndex(parsed.Repository, "/") {
		parsed.Repository, parsed.Tag = parsed.Repository[:colon], parsed.Repository[colon+1:]
	}
	return parsed, nil
}

// Version returns the tag, or else the digest.
func (r Reference) Version() string {
	return cmp.Or(r.Tag, r.Digest)
}

// Release returns nil unless the tag is a whole semantic version: "v1.9" or "2" may move.
func (r Reference) Release() *semver.Version {
	version, err := semver.StrictNewVersion(strings.TrimPrefix(r.Tag, "v"))
	if err != nil {
		return nil
	}
	return version
}

// At returns the same repository at another version: a tag, a digest, or tag@digest.
func (r Reference) At(version string) (Reference, error) {
	separator := ":"
	if strings.Contains(version, ":") && !strings.Contains(version, "@") {
		separator = "@"
	}
	moved, err := Parse(r.Repository + separator + version)
	if err == nil && moved.Repository != r.Repository {
		// A version such as "5000/other" would turn the repository into a registry.
		return Reference{}, reference.ErrTagInvalidFormat
	}
	return moved, err
}

func (r Reference) String() string {
	text := r.Repository
	if r.Tag != "" {
		text += ":" + r.Tag
	}
	if r.Digest != "" {
		text += "@" + r.Digest
	}
	return text
}
