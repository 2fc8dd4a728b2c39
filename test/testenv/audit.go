package testenv

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// auditPolicy records who asked for what, except for administrators and the server itself.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    userGroups: ["system:masters"]
  - level: Metadata
`

// Request is one call of the API, as the server recorded it.
type Request struct {
	Verb string
	URI  string
	// Resource, Subresource, Namespace and Name are empty where they do not apply, as for discovery.
	Resource, Subresource, Namespace, Name string
	// Code is the HTTP status of the answer.
	Code int32
	// Message is the server's explanation of a failure. Only a Recording knows it.
	Message string
	// As is the user that the caller impersonated, if any. Only a Recording knows it.
	As string
}

func (r Request) String() string { return fmt.Sprintf("%s %s: %d", r.Verb, r.URI, r.Code) }

// IsWrite reports whether the request asked for a change, whether or not it made one.
func (r Request) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

// IsHeartbeat tells an agent's heartbeat from its claim to the same Lease.
func (r Request) IsHeartbeat() bool {
	return r.Resource == "leases" && strings.Contains(r.URI, "fieldManager=argo-rollouts-agent")
}

// HasSelector reports whether the request was limited by a label or field selector.
func (r Request) HasSelector() bool {
	uri, err := url.ParseRequestURI(r.URI)
	return err == nil && uri.Query().Get("labelSelector")+uri.Query().Get("fieldSelector") != ""
}

// Recording collects the requests of one user from the moment it was made.
type Recording struct {
	path, user string
	offset     int64
	requests   []Request
}

// Record starts a recording of user's requests. OperatorUser is the operator.
func (c *Cluster) Record(user string) (*Recording, error) {
	info, err := os.Stat(c.auditLog())
	if err != nil {
		return nil, err
	}
	return &Recording{path: c.auditLog(), user: user, offset: info.Size()}, nil
}

// Requests returns those answered so far, oldest first. A watch counts once, when it opens.
func (r *Recording) Requests() ([]Request, error) {
	unread, err := r.unread()
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(unread) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // The server is still writing it.
		}
		r.offset += int64(len(line))
		if !bytes.HasPrefix(line, []byte(`{"kind":"Event"`)) {
			continue // The recording began in the middle of this line.
		}
		var event auditv1.Event
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("%s: %w", r.path, err)
		}
		endOfWatch := event.Verb == "watch" && event.Stage != auditv1.StageResponseStarted
		request := requestOf(&event)
		if event.User.Username == r.user && !endOfWatch && request.Namespace != SentinelNamespace {
			r.requests = append(r.requests, request)
		}
	}
	return slices.Clone(r.requests), nil
}

func (r *Recording) unread() ([]byte, error) {
	file, err := os.Open(r.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.Seek(r.offset, io.SeekStart); err != nil {
		return nil, err
	}
	return io.ReadAll(file)
}

func requestOf(event *auditv1.Event) Request {
	request := Request{Verb: event.Verb, URI: event.RequestURI}
	ref := event.ObjectRef
	if ref != nil {
		request.Resource, request.Subresource = ref.Resource, ref.Subresource
		request.Namespace, request.Name = ref.Namespace, ref.Name
	}
	if event.ImpersonatedUser != nil {
		request.As = event.ImpersonatedUser.Username
	}
	if event.ResponseStatus != nil {
		request.Code, request.Message = event.ResponseStatus.Code, event.ResponseStatus.Message
	}
	return request
}

func (c *Cluster) auditLog() string { return filepath.Join(c.Dir, "audit.log") }
