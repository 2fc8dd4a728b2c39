package v1alpha1

// LoginMode says who gets into an exposed dashboard.
// +kubebuilder:validation:Enum=Token;OIDC;None
type LoginMode string

const (
	// LoginModeToken lets in whoever has a Kubernetes bearer token, with the rights of that token.
	LoginModeToken LoginMode = "Token"
	// LoginModeOIDC adds single sign-on to LoginModeToken.
	LoginModeOIDC LoginMode = "OIDC"
	// LoginModeNone lets in everyone, with the dashboard's own rights.
	LoginModeNone LoginMode = "None"
)

// DashboardLogin configures the proxy that allows each person only what they could do with kubectl.
type DashboardLogin struct {
	// Mode is Token by default. OIDC adds single sign-on. None lets everyone in, and is for those who have a gateway of
	// their own in front.
	// +optional
	Mode LoginMode `json:"mode,omitempty"`

	// Image takes the place of the operator's own image, as on a host cluster that pulls from a mirror.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Image string `json:"image,omitempty"`

	// OIDC is needed for the mode OIDC.
	// +optional
	OIDC *DashboardOIDC `json:"oidc,omitempty"`
}

// DashboardOIDC names a client of an OpenID Connect issuer whose ID tokens the API server accepts.
type DashboardOIDC struct {
	// Issuer is the issuer's URL, exactly as in its tokens.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	Issuer string `json:"issuer"`

	// ClientID must be an audience that the API server accepts.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	ClientID string `json:"clientID"`

	// ClientSecretRef names a Secret in the install's namespace. A public client has none.
	// +optional
	ClientSecretRef *ClientSecretReference `json:"clientSecretRef,omitempty"`

	// Scopes are asked for along with openid. The default is email and profile.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=512
	// +optional
	Scopes []string `json:"scopes,omitempty"`
}

// ClientSecretReference names a client's secret in a Secret.
type ClientSecretReference struct {
	// Name is the Secret's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Key is clientSecret by default.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Key string `json:"key,omitempty"`
}
