package login_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/oauth2"
)

const clientID, clientSecret = "dashboard", "s3cret of the client"

type claims map[string]any

// issuer is an OpenID Connect provider that believes whatever name is typed into its page.
type issuer struct {
	*httptest.Server
	key *rsa.PrivateKey

	mu     sync.Mutex
	grants map[string]url.Values
	tokens []string
}

func startIssuer() *issuer {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	Expect(err).NotTo(HaveOccurred())
	i := &issuer{key: key, grants: map[string]url.Values{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, claims{
			"issuer": i.URL, "jwks_uri": i.URL + "/keys",
			"authorization_endpoint": i.URL + "/authorize", "token_endpoint": i.URL + "/token",
		})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public(), Algorithm: "RS256", Use: "sig"}}})
	})
	mux.HandleFunc("GET /authorize", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `<!DOCTYPE html><form method="post"><input id="name" name="sub"><button id="agree">Go</button>`)
	})
	mux.HandleFunc("POST /authorize", i.authorize)
	mux.HandleFunc("POST /token", i.redeem)
	i.Server = httptest.NewTLSServer(mux)
	DeferCleanup(i.Close)
	return i
}

func reply(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}

// authorize lets the form replace what the login has asked for, so that a spec can make a wrong token.
func (i *issuer) authorize(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	answer := url.Values{"state": {r.Form.Get("state")}, "code": {rand.Text()}}
	if !slices.Contains(strings.Fields(r.Form.Get("scope")), "openid") || r.Form.Has("deny") {
		answer = url.Values{"state": answer["state"], "error": {"access_denied"}, "error_description": r.Form["deny"]}
	}
	i.mu.Lock()
	i.grants[answer.Get("code")] = r.Form
	i.mu.Unlock()
	http.Redirect(w, r, r.Form.Get("redirect_uri")+"?"+answer.Encode(), http.StatusSeeOther)
}

func (i *issuer) redeem(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	grant := i.grants[r.FormValue("code")]
	i.mu.Unlock()
	_, secret, isConfidential := r.BasicAuth()
	if secret, _ = url.QueryUnescape(secret + r.FormValue("client_secret")); secret != "" {
		isConfidential = true
	}
	if (isConfidential && secret != clientSecret) || grant.Get("redirect_uri") != r.FormValue("redirect_uri") ||
		grant.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		// Some issuers repeat the request in their errors.
		http.Error(w, "bad request "+r.Form.Encode()+secret, http.StatusBadRequest)
		return
	}
	token := i.sign(claims{"sub": grant.Get("sub"), "nonce": grant.Get("nonce"), "aud": grant.Get("client_id")})
	reply(w, claims{"access_token": "unused", "token_type": "Bearer", "id_token": token})
}

func (i *issuer) sign(given claims) string {
	all := claims{"iss": i.URL, "aud": clientID, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, given)
	payload, err := json.Marshal(all)
	Expect(err).NotTo(HaveOccurred())
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: i.key}, nil)
	Expect(err).NotTo(HaveOccurred())
	signed, err := signer.Sign(payload)
	Expect(err).NotTo(HaveOccurred())
	token, err := signed.CompactSerialize()
	Expect(err).NotTo(HaveOccurred())
	i.mu.Lock()
	defer i.mu.Unlock()
	i.tokens = append(i.tokens, token)
	return token
}

// secrets returns the end of each token's signature, which is short enough to be found in a line that was cut.
func (i *issuer) secrets() (ends []string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, token := range i.tokens {
		ends = append(ends, token[len(token)-20:])
	}
	return ends
}
