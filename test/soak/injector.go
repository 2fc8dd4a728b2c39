package main

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// resumeTime is how long a watch that was ended has to come back, before another is ended.
const resumeTime = 200 * time.Millisecond

var refusals = map[faultKind]int{
	conflict: http.StatusConflict, throttled: http.StatusTooManyRequests, serverError: http.StatusInternalServerError,
}

// An injector is the proxy's hook. A fault stays armed until it has hit a request of the operator's.
type injector struct {
	mu     sync.Mutex
	random *rand.Rand
	armed  []*fault
	// striking counts the faults that have a request, and do not know yet whether they hit.
	striking int
	hits     []faultKind
	// kill ends the operator. It is nil while there is none that has started up, and nothing is hit then.
	kill    func()
	watches []*openWatch
	lastEnd time.Time
}

type openWatch struct{ end context.CancelFunc }

func (s *injector) arm(f fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.armed = append(s.armed, &f)
}

func (s *injector) aimAt(kill func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kill = kill
}

// progress returns the faults that hit since the last call, and the number that have yet to.
func (s *injector) progress() (hits []faultKind, pending int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hits, s.hits = s.hits, nil
	return hits, len(s.armed) + s.striking
}

// provoke ends a watch if an expiry is armed: only one that is being resumed can expire.
func (s *injector) provoke() {
	s.mu.Lock()
	defer s.mu.Unlock()
	wanted := slices.ContainsFunc(s.armed, func(f *fault) bool { return f.kind == expiredWatch })
	if wanted && len(s.watches) > 0 && time.Since(s.lastEnd) > resumeTime {
		pick(s.random, s.watches...).end()
		s.lastEnd = time.Now()
	}
}

func (s *injector) hook(call *testenv.Call) {
	f := s.claim(call)
	if f == nil {
		s.pass(call)
		return
	}
	hit := s.strike(f.kind, call)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.striking--
	if hit {
		s.hits = append(s.hits, f.kind)
	} else {
		s.armed = append(s.armed, f)
	}
}

func (s *injector) claim(call *testenv.Call) *fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, f := range s.armed {
		if s.kill == nil || !fits(f.kind, call) {
			continue
		}
		f.spare--
		if f.spare >= 0 && f.kind != expiredWatch {
			continue
		}
		s.armed = slices.Delete(s.armed, i, i+1)
		s.striking++
		return f
	}
	return nil
}

func fits(kind faultKind, call *testenv.Call) bool {
	switch {
	case call.Resource == "events":
		// Nothing depends on an Event, so a fault there would prove nothing.
		return false
	case kind == expiredWatch:
		return call.ResumesWatch()
	case kind == throttled, kind == serverError:
		return true
	default:
		return call.IsWrite() && !strings.Contains(call.URI, "dryRun=")
	}
}

func (s *injector) strike(kind faultKind, call *testenv.Call) (hit bool) {
	switch kind {
	case expiredWatch:
		call.Expire()
		return true
	case killBefore:
		return s.killOnce()
	case lostAnswer, killAfter:
		call.LoseAnswer()
		return call.Code < http.StatusMultipleChoices && (kind == lostAnswer || s.killOnce())
	default:
		call.Refuse(refusals[kind])
		return true
	}
}

// killOnce keeps two faults from counting the same death.
func (s *injector) killOnce() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kill == nil {
		return false
	}
	s.kill()
	s.kill = nil
	return true
}

// killed reports whether the operator that was last aimed at died by a fault.
func (s *injector) killed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.kill == nil
}

func (s *injector) pass(call *testenv.Call) {
	if call.Verb != "watch" {
		call.Pass()
		return
	}
	ctx, end := context.WithCancel(context.Background())
	defer end()
	watch := &openWatch{end: end}
	s.mu.Lock()
	s.watches = append(s.watches, watch)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.watches = slices.DeleteFunc(s.watches, func(other *openWatch) bool { return other == watch })
	}()
	call.PassWatchUntil(ctx)
}
