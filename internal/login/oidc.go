package login

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/roots"
)

const (
	// attemptLifetime is how long a person may take at the issuer.
	attemptLifetime = 15 * time.Minute
	issuerTimeout   = 15 * time.Second
)

// OIDCOptions name an issuer whose ID tokens the API server accepts.
type OIDCOptions struct {
	Issuer, ClientID string
	// ClientSecretFile is empty for a public client.
	ClientSecretFile string
	// CAFile has authorities to trust beside the public ones.
	CAFile string
	// Scopes are asked for along with openid.
	Scopes []string
}

type singleSignOn struct {
	OIDCOptions
	client  *http.Client
	attempt cookie[attempt]
}

// An attempt ties the issuer's answer to the browser that asked. Another replica may get that answer.
type attempt struct {
	State, Nonce, Verifier string
	Origin, Next           string
}

func newSingleSignOn(options OIDCOptions, keyFile string) (*singleSignOn, error) {
	if options.ClientID == "" {
		return nil, errors.New("an issuer needs a client ID")
	}
	authorities := roots.Public()
	if options.CAFile != "" {
		certificates, err := os.ReadFile(options.CAFile)
		if err != nil {
			return nil, fmt.Errorf("reading the issuer's authorities: %w", err)
		}
		if !authorities.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("%s holds no certificate; give it PEM", options.CAFile)
		}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: authorities}
	return &singleSignOn{
		OIDCOptions: options, client: &http.Client{Transport: transport, Timeout: issuerTimeout},
		attempt: cookie[attempt]{name: "rollouts_attempt", lifetime: attemptLifetime, keyFile: keyFile},
	}, nil
}

// discover asks at each login, so that an issuer which is down keeps neither the pod nor tokens from working.
func (o *singleSignOn) discover(ctx context.Context, origin string) (*oidc.Provider, *oauth2.Config, error) {
	provider, err := oidc.NewProvider(ctx, o.Issuer)
	if err != nil {
		return nil, nil, issuerError("The issuer cannot be reached, or is not at "+o.Issuer+".", err)
	}
	config := &oauth2.Config{
		ClientID: o.ClientID, Endpoint: provider.Endpoint(), RedirectURL: origin + callbackPath, Scopes: o.Scopes,
	}
	if !slices.Contains(o.Scopes, oidc.ScopeOpenID) {
		config.Scopes = append([]string{oidc.ScopeOpenID}, o.Scopes...)
	}
	if o.ClientSecretFile == "" {
		config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
		return provider, config, nil
	}
	secret, err := os.ReadFile(o.ClientSecretFile)
	// A Secret that was made from a file usually ends with a line break.
	config.ClientSecret = strings.TrimSpace(string(secret))
	return provider, config, err
}

func issuerError(message string, cause error) error {
	return &refusal{status: http.StatusBadGateway, message: message + " The login's log has the cause.", cause: cause}
}

func (s *server) startSingleSignOn(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	started := attempt{
		State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(),
		Origin: originOf(r), Next: s.localPage(form.Get("next")),
	}
	_, config, err := s.sso.discover(oidc.ClientContext(r.Context(), s.sso.client), started.Origin)
	if err == nil {
		err = s.sso.attempt.set(w, r, started.Origin, started)
	}
	if err != nil {
		return s.showLoginAgain(w, started.Next, err)
	}
	return redirect(w, r,
		config.AuthCodeURL(started.State, oidc.Nonce(started.Nonce), oauth2.S256ChallengeOption(started.Verifier)))
}

func (s *server) finishSingleSignOn(w http.ResponseWriter, r *http.Request) error {
	started, answer := s.sso.attempt.get(r), r.URL.Query()
	if started.State == "" || started.State != answer.Get("state") {
		return s.showLoginAgain(w, "",
			refuse(http.StatusBadRequest, "This login has expired, or was not started in this browser. Try again."))
	}
	s.sso.attempt.clear(w, r, started.Origin)
	if answer.Has("error") {
		return s.showLoginAgain(w, started.Next, refuse(http.StatusForbidden, "The issuer refused the login: %s",
			strings.TrimSpace(answer.Get("error")+". "+answer.Get("error_description"))))
	}
	token, err := s.sso.redeem(oidc.ClientContext(r.Context(), s.sso.client), started, answer.Get("code"))
	if err == nil {
		err = s.logIn(w, r, token, started.Origin, started.Next)
	}
	if errors.Is(err, errTokenRefused) {
		err = refuse(http.StatusUnauthorized, "The issuer knows you, but Kubernetes does not accept its token. The API "+
			"server must trust the issuer %s with the audience %s, and find the claims that it needs.", s.sso.Issuer,
			s.sso.ClientID)
	}
	if err != nil {
		return s.showLoginAgain(w, started.Next, err)
	}
	return nil
}

// redeem returns the ID token for a code.
func (o *singleSignOn) redeem(ctx context.Context, started attempt, code string) (string, error) {
	provider, config, err := o.discover(ctx, started.Origin)
	if err != nil {
		return "", err
	}
	tokens, err := config.Exchange(ctx, code, oauth2.VerifierOption(started.Verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its text can have the whole response, in which an issuer may repeat the request with the client's secret.
		err = fmt.Errorf("the issuer answered %s %q", refused.Response.Status, refused.ErrorCode)
	}
	if err != nil {
		return "", issuerError("The issuer gave no token. Check the client's secret.", err)
	}
	token, _ := tokens.Extra("id_token").(string)
	verified, err := provider.VerifierContext(ctx, &oidc.Config{ClientID: o.ClientID}).Verify(ctx, token)
	if err == nil && verified.Nonce != started.Nonce {
		err = errors.New("the ID token was made for another login")
	}
	if err != nil {
		return "", issuerError("The issuer gave no valid ID token.", err)
	}
	return token, nil
}
