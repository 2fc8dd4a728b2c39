package remote

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
)

// ShortestTokenLifetime is the least that an API server grants.
const ShortestTokenLifetime = 10 * time.Minute

// Token is what a ServiceAccount's token says of itself. Only its API server can tell whether that is true.
type Token struct {
	Account             types.NamespacedName
	IssuedAt, ExpiresAt time.Time
}

// Lifetime is what the API server granted, which may be less than was asked for.
func (t Token) Lifetime() time.Duration { return t.ExpiresAt.Sub(t.IssuedAt) }

// RenewAt leaves two thirds of the token's life for an outage, or for a person to act on a warning.
func (t Token) RenewAt() time.Time { return t.IssuedAt.Add(t.Lifetime() / 3) }

// Token reads the kubeconfig's token.
func (k *Kubeconfig) Token() (Token, error) {
	var claims struct {
		IssuedAt   int64 `json:"iat"`
		ExpiresAt  int64 `json:"exp"`
		Kubernetes struct {
			Namespace string                `json:"namespace"`
			Account   struct{ Name string } `json:"serviceaccount"`
		} `json:"kubernetes.io"`
	}
	_, rest, _ := strings.Cut(k.config.BearerToken, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	payload, err := base64.RawURLEncoding.DecodeString(encoded)
	if err == nil {
		err = json.Unmarshal(payload, &claims)
	}
	token := Token{
		Account:  types.NamespacedName{Namespace: claims.Kubernetes.Namespace, Name: claims.Kubernetes.Account.Name},
		IssuedAt: time.Unix(claims.IssuedAt, 0), ExpiresAt: time.Unix(claims.ExpiresAt, 0),
	}
	if err != nil || token.Account.Name == "" || claims.IssuedAt <= 0 || token.Lifetime() <= 0 {
		return Token{}, errors.New("has no token of a ServiceAccount that expires")
	}
	return token, nil
}

// RequestToken asks the kubeconfig's cluster for another token like the one that it has.
func (k *Kubeconfig) RequestToken(ctx context.Context, like Token) (string, error) {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	httpClient, err := k.httpClient(ctx)
	if err != nil {
		return "", err
	}
	core, err := corev1client.NewForConfigAndClient(k.config, httpClient)
	if err != nil {
		return "", err
	}
	request := TokenRequest(max(like.Lifetime(), ShortestTokenLifetime))
	accounts := core.ServiceAccounts(like.Account.Namespace)
	response, err := accounts.CreateToken(ctx, like.Account.Name, request, metav1.CreateOptions{})
	switch {
	case err == nil:
		return response.Status.Token, nil
	case apierrors.IsUnauthorized(err):
		return "", fmt.Errorf("%s rejects it", k.config.Host)
	case apierrors.IsForbidden(err):
		return "", fmt.Errorf("%s does not let the account %s ask for a token", k.config.Host, like.Account)
	default:
		return "", fmt.Errorf("asking %s: %s", k.config.Host, localAddress.ReplaceAllString(err.Error(), ""))
	}
}

// TokenRequest asks for a token for the API server itself.
func TokenRequest(lifetime time.Duration) *authenticationv1.TokenRequest {
	seconds := int64(lifetime.Seconds())
	return &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: &seconds}}
}

// WithToken returns a kubeconfig that has passed Parse, with another token for its current user.
func WithToken(data []byte, token string) ([]byte, error) {
	file, err := clientcmd.Load(data)
	if err != nil {
		return nil, errNotKubeconfig
	}
	_, user, err := currentOf(file)
	if err != nil {
		return nil, err
	}
	user.Token = token
	return clientcmd.Write(*file)
}

// Endpoint returns the cluster of a kubeconfig's current context.
func Endpoint(data []byte) (clientcmdapi.Cluster, error) {
	file, err := clientcmd.Load(data)
	if err != nil {
		return clientcmdapi.Cluster{}, errNotKubeconfig
	}
	cluster, _, err := currentOf(file)
	return ptr.Deref(cluster, clientcmdapi.Cluster{}), err
}
