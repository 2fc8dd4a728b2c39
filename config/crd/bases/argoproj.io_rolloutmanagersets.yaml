---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: rolloutmanagersets.argoproj.io
spec:
  group: argoproj.io
  names:
    kind: RolloutManagerSet
    listKind: RolloutManagerSetList
    plural: rolloutmanagersets
    shortNames:
    - roms
    singular: rolloutmanagerset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.summary.total
      name: Clusters
      type: integer
    - jsonPath: .status.summary.updated
      name: Updated
      type: integer
    - jsonPath: .status.summary.ready
      name: Ready
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: RolloutManagerSet keeps a RolloutManager for each of many clusters,
          and takes a change through them in waves.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says which clusters get which install, and in what order.
            properties:
              clusterSelector:
                description: ClusterSelector matches Secrets in this namespace. Each
                  leads to one cluster.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: must not be empty, or every Secret would count as a cluster;
                    match the label rolloutmanager.argoproj.io/cluster
                  rule: (has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions)
                    && size(self.matchExpressions) > 0)
              deletionPolicy:
                description: |-
                  DeletionPolicy is Orphan, the default, or Delete, which deletes the selected clusters' RolloutManagers
                  along with the set.
                enum:
                - Delete
                - Orphan
                type: string
              suspend:
                description: Suspend stops all writes to the RolloutManagers. The
                  status is still kept, and deletion still works.
                type: boolean
              targetNamespace:
                default: argo-rollouts
                description: TargetNamespace is where the install goes on each cluster.
                  It cannot be changed later.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: is immutable, as an install cannot move; make a new set
                  rule: self == oldSelf
              template:
                description: Template is what each cluster gets.
                properties:
                  spec:
                    description: Spec is a RolloutManager's, without hostCluster,
                      reload and suspend.
                    properties:
                      additionalMetadata:
                        description: AdditionalMetadata is put on the install's objects
                          and pods.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations to add.
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels to add. They never enter a selector
                              and never replace the operator's own.
                            type: object
                        type: object
                      adopt:
                        description: Adopt takes over an install that the Helm chart
                          or Argo Rollouts' install.yaml made.
                        type: boolean
                      autoUpgrade:
                        description: |-
                          AutoUpgrade is the largest step that the install takes by itself when the operator's default
                          version moves: Patch, the default, or Minor. It applies while image and version are unset.
                        enum:
                        - Patch
                        - Minor
                        type: string
                      controllerResources:
                        description: ControllerResources replaces the controller's
                          default, a limit of 1Gi of ephemeral storage.
                        properties:
                          claims:
                            description: |-
                              Claims lists the names of resources, defined in spec.resourceClaims,
                              that are used by this container.

                              This field depends on the
                              DynamicResourceAllocation feature gate.

                              This field is immutable. It can only be set for containers.
                            items:
                              description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                              properties:
                                name:
                                  description: |-
                                    Name must match the name of one entry in pod.spec.resourceClaims of
                                    the Pod where this field is used. It makes that resource available
                                    inside a container.
                                  type: string
                                request:
                                  description: |-
                                    Request is the name chosen for a request in the referenced claim.
                                    If empty, everything from the claim is made available, otherwise
                                    only the result of this request.
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          limits:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            description: |-
                              Limits describes the maximum amount of compute resources allowed.
                              More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                            type: object
                          requests:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            description: |-
                              Requests describes the minimum amount of compute resources required.
                              If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                              otherwise to an implementation-defined value. Requests cannot exceed Limits.
                              More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                            type: object
                        type: object
                      dashboard:
                        description: Dashboard runs Argo Rollouts' web dashboard.
                        properties:
                          deploymentMetadata:
                            description: DeploymentMetadata is put on the dashboard's
                              Deployment alone, and not on its pods.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Annotations to add.
                                type: object
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels to add. They never enter a selector
                                  and never replace the operator's own.
                                type: object
                            type: object
                          enabled:
                            description: Enabled runs the dashboard.
                            type: boolean
                          httpRoute:
                            description: HTTPRoute exposes the dashboard through the
                              Gateway API.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Annotations to add.
                                type: object
                              hostnames:
                                description: Hostnames are the names that it answers
                                  to. The default is those of the Gateway.
                                items:
                                  maxLength: 253
                                  type: string
                                maxItems: 16
                                type: array
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels to add. They never enter a selector
                                  and never replace the operator's own.
                                type: object
                              parentRefs:
                                description: ParentRefs are the Gateways that it attaches
                                  to.
                                items:
                                  description: GatewayReference names a Gateway, or
                                    one of its listeners.
                                  properties:
                                    name:
                                      description: Name is the Gateway's.
                                      maxLength: 253
                                      minLength: 1
                                      type: string
                                    namespace:
                                      description: Namespace defaults to the RolloutManager's.
                                      maxLength: 63
                                      type: string
                                    port:
                                      description: Port is the port of a listener.
                                      format: int32
                                      maximum: 65535
                                      minimum: 1
                                      type: integer
                                    sectionName:
                                      description: SectionName is the name of a listener.
                                      maxLength: 253
                                      type: string
                                  required:
                                  - name
                                  type: object
                                maxItems: 16
                                minItems: 1
                                type: array
                              rules:
                                description: |-
                                  Rules each lead to the dashboard. The default is one for every path. Unless one has no matches, a rule for the
                                  login's /login and /logout is added.
                                items:
                                  description: DashboardHTTPRouteRule is a rule of
                                    an HTTPRoute, without its backends. The Gateway
                                    API defines its parts.
                                  properties:
                                    filters:
                                      description: Filters change them, or send them
                                        through a gateway's own authentication.
                                      items:
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    matches:
                                      description: Matches choose the requests. The
                                        default is all.
                                      items:
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    timeouts:
                                      description: Timeouts bound them.
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                maxItems: 15
                                type: array
                            required:
                            - parentRefs
                            type: object
                          image:
                            description: Image is the dashboard's repository, or a
                              whole image. The default follows the controller's version.
                            maxLength: 512
                            type: string
                          ingress:
                            description: Ingress exposes the dashboard through an
                              Ingress.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Annotations to add.
                                type: object
                              extraPaths:
                                description: ExtraPaths come before those, and have
                                  backends of their own, such as a load balancer's
                                  redirect.
                                items:
                                  description: |-
                                    HTTPIngressPath associates a path with a backend. Incoming urls matching the
                                    path are forwarded to the backend.
                                  properties:
                                    backend:
                                      description: |-
                                        backend defines the referenced service endpoint to which the traffic
                                        will be forwarded to.
                                      properties:
                                        resource:
                                          description: |-
                                            resource is an ObjectRef to another Kubernetes resource in the namespace
                                            of the Ingress object. If resource is specified, a service.Name and
                                            service.Port must not be specified.
                                            This is a mutually exclusive setting with "Service".
                                          properties:
                                            apiGroup:
                                              description: |-
                                                APIGroup is the group for the resource being referenced.
                                                If APIGroup is not specified, the specified Kind must be in the core API group.
                                                For any other third-party types, APIGroup is required.
                                              type: string
                                            kind:
                                              description: Kind is the type of resource
                                                being referenced
                                              type: string
                                            name:
                                              description: Name is the name of resource
                                                being referenced
                                              type: string
                                          required:
                                          - kind
                                          - name
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        service:
                                          description: |-
                                            service references a service as a backend.
                                            This is a mutually exclusive setting with "Resource".
                                          properties:
                                            name:
                                              description: |-
                                                name is the referenced service. The service must exist in
                                                the same namespace as the Ingress object.
                                              type: string
                                            port:
                                              description: |-
                                                port of the referenced service. A port name or port number
                                                is required for a IngressServiceBackend.
                                              properties:
                                                name:
                                                  description: |-
                                                    name is the name of the port on the Service.
                                                    This is a mutually exclusive setting with "Number".
                                                  type: string
                                                number:
                                                  description: |-
                                                    number is the numerical port number (e.g. 80) on the Service.
                                                    This is a mutually exclusive setting with "Name".
                                                  format: int32
                                                  type: integer
                                              type: object
                                              x-kubernetes-map-type: atomic
                                          required:
                                          - name
                                          type: object
                                      type: object
                                    path:
                                      description: |-
                                        path is matched against the path of an incoming request. Currently it can
                                        contain characters disallowed from the conventional "path" part of a URL
                                        as defined by RFC 3986. Paths must begin with a '/' and must be present
                                        when using PathType with value "Exact" or "Prefix".
                                      type: string
                                    pathType:
                                      description: |-
                                        pathType determines the interpretation of the path matching. PathType can
                                        be one of the following values:
                                        * Exact: Matches the URL path exactly.
                                        * Prefix: Matches based on a URL path prefix split by '/'. Matching is
                                          done on a path element by element basis. A path element refers is the
                                          list of labels in the path split by the '/' separator. A request is a
                                          match for path p if every p is an element-wise prefix of p of the
                                          request path. Note that if the last element of the path is a substring
                                          of the last element in request path, it is not a match (e.g. /foo/bar
                                          matches /foo/bar/baz, but does not match /foo/barbaz).
                                        * ImplementationSpecific: Interpretation of the Path matching is up to
                                          the IngressClass. Implementations can treat this as a separate PathType
                                          or treat it identically to Prefix or Exact path types.
                                        Implementations are required to support all path types.
                                      type: string
                                  required:
                                  - backend
                                  - pathType
                                  type: object
                                maxItems: 16
                                type: array
                              hosts:
                                description: Hosts are the names that it answers to.
                                  A lone * stands for every name.
                                items:
                                  maxLength: 253
                                  type: string
                                maxItems: 16
                                minItems: 1
                                type: array
                              ingressClassName:
                                description: IngressClassName chooses the ingress
                                  controller.
                                maxLength: 253
                                type: string
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels to add. They never enter a selector
                                  and never replace the operator's own.
                                type: object
                              pathType:
                                description: PathType says how the paths are matched.
                                  The default is Prefix.
                                enum:
                                - Exact
                                - Prefix
                                - ImplementationSpecific
                                type: string
                              paths:
                                description: Paths lead to the dashboard. The default
                                  is /. The login's own, /login and /logout, are added
                                  if they lack.
                                items:
                                  maxLength: 1024
                                  type: string
                                maxItems: 16
                                type: array
                              tls:
                                description: TLS is as on an Ingress.
                                items:
                                  description: IngressTLS describes the transport
                                    layer security associated with an ingress.
                                  properties:
                                    hosts:
                                      description: |-
                                        hosts is a list of hosts included in the TLS certificate. The values in
                                        this list must match the name/s used in the tlsSecret. Defaults to the
                                        wildcard host setting for the loadbalancer controller fulfilling this
                                        Ingress, if left unspecified.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    secretName:
                                      description: |-
                                        secretName is the name of the secret used to terminate TLS traffic on
                                        port 443. Field is left optional to allow TLS routing based on SNI
                                        hostname alone. If the SNI host in a listener conflicts with the "Host"
                                        header field used by an IngressRule, the SNI host is used for termination
                                        and value of the "Host" header is used for routing.
                                      type: string
                                  type: object
                                maxItems: 16
                                type: array
                            required:
                            - hosts
                            type: object
                          login:
                            description: Login decides who gets into an exposed dashboard.
                            properties:
                              image:
                                description: Image takes the place of the operator's
                                  own image, as on a host cluster that pulls from
                                  a mirror.
                                maxLength: 512
                                type: string
                              mode:
                                description: |-
                                  Mode is Token by default. OIDC adds single sign-on. None lets everyone in, and is for those who have a gateway of
                                  their own in front.
                                enum:
                                - Token
                                - OIDC
                                - None
                                type: string
                              oidc:
                                description: OIDC is needed for the mode OIDC.
                                properties:
                                  clientID:
                                    description: ClientID must be an audience that
                                      the API server accepts.
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  clientSecretRef:
                                    description: ClientSecretRef names a Secret in
                                      the install's namespace. A public client has
                                      none.
                                    properties:
                                      key:
                                        description: Key is clientSecret by default.
                                        maxLength: 253
                                        type: string
                                      name:
                                        description: Name is the Secret's.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  issuer:
                                    description: Issuer is the issuer's URL, exactly
                                      as in its tokens.
                                    maxLength: 2048
                                    minLength: 1
                                    type: string
                                  scopes:
                                    description: Scopes are asked for along with openid.
                                      The default is email and profile.
                                    items:
                                      maxLength: 512
                                      type: string
                                    maxItems: 32
                                    type: array
                                required:
                                - clientID
                                - issuer
                                type: object
                            type: object
                          podTemplate:
                            description: PodTemplate is a strategic merge patch of
                              the dashboard's pod template.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          readOnly:
                            description: |-
                              ReadOnly set to false lets those who have the rights promote, abort and change images.
                              The default is true.
                            type: boolean
                          replicas:
                            description: Replicas is the number of pods. The default
                              is 1.
                            format: int32
                            minimum: 1
                            type: integer
                          resources:
                            description: Resources are the dashboard container's.
                            properties:
                              claims:
                                description: |-
                                  Claims lists the names of resources, defined in spec.resourceClaims,
                                  that are used by this container.

                                  This field depends on the
                                  DynamicResourceAllocation feature gate.

                                  This field is immutable. It can only be set for containers.
                                items:
                                  description: ResourceClaim references one entry
                                    in PodSpec.ResourceClaims.
                                  properties:
                                    name:
                                      description: |-
                                        Name must match the name of one entry in pod.spec.resourceClaims of
                                        the Pod where this field is used. It makes that resource available
                                        inside a container.
                                      type: string
                                    request:
                                      description: |-
                                        Request is the name chosen for a request in the referenced claim.
                                        If empty, everything from the claim is made available, otherwise
                                        only the result of this request.
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              limits:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                description: |-
                                  Limits describes the maximum amount of compute resources allowed.
                                  More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                                type: object
                              requests:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                description: |-
                                  Requests describes the minimum amount of compute resources required.
                                  If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                                  otherwise to an implementation-defined value. Requests cannot exceed Limits.
                                  More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                                type: object
                            type: object
                          route:
                            description: Route exposes the dashboard through an OpenShift
                              Route.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Annotations to add.
                                type: object
                              host:
                                description: Host is the name that it answers to.
                                  The default is one that OpenShift makes.
                                maxLength: 253
                                type: string
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels to add. They never enter a selector
                                  and never replace the operator's own.
                                type: object
                            type: object
                          service:
                            description: Service exposes the dashboard through its
                              Service, even if it is empty.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Annotations to add.
                                type: object
                              externalIPs:
                                description: ExternalIPs are addresses of nodes that
                                  lead to the Service too.
                                items:
                                  maxLength: 64
                                  type: string
                                maxItems: 64
                                type: array
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels to add. They never enter a selector
                                  and never replace the operator's own.
                                type: object
                              loadBalancerClass:
                                description: LoadBalancerClass chooses the load balancer's
                                  implementation.
                                maxLength: 317
                                type: string
                              loadBalancerIP:
                                description: LoadBalancerIP asks the load balancer
                                  for an address, where its implementation allows
                                  that.
                                maxLength: 64
                                type: string
                              loadBalancerSourceRanges:
                                description: LoadBalancerSourceRanges are the networks
                                  that the load balancer admits, such as 10.0.0.0/8.
                                items:
                                  maxLength: 64
                                  type: string
                                maxItems: 1024
                                type: array
                              nodePort:
                                description: NodePort is for the types NodePort and
                                  LoadBalancer. By default Kubernetes chooses one.
                                format: int32
                                maximum: 65535
                                minimum: 1
                                type: integer
                              port:
                                description: Port is 3100 by default.
                                format: int32
                                maximum: 65535
                                minimum: 1
                                type: integer
                              type:
                                description: Type is ClusterIP by default.
                                enum:
                                - ClusterIP
                                - NodePort
                                - LoadBalancer
                                type: string
                            type: object
                        type: object
                      defaultImage:
                        description: |-
                          DefaultImage takes the place of the operator's default image, and autoUpgrade applies to it in the same way.
                          A RolloutManagerSet fills it in, so that a new default goes through its waves.
                        maxLength: 1024
                        type: string
                      deletionPolicy:
                        description: |-
                          DeletionPolicy is Delete, the default, or Orphan, which leaves the install running
                          when the RolloutManager is deleted.
                        enum:
                        - Delete
                        - Orphan
                        type: string
                      deploymentMetadata:
                        description: DeploymentMetadata is put on the controller's
                          Deployment alone, and not on its pods.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations to add.
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels to add. They never enter a selector
                              and never replace the operator's own.
                            type: object
                        type: object
                      env:
                        description: Env is the controller's environment, in this
                          order. Of repeated names the last counts.
                        items:
                          description: EnvVar represents an environment variable present
                            in a Container.
                          properties:
                            name:
                              description: |-
                                Name of the environment variable.
                                May consist of any printable ASCII characters except '='.
                              type: string
                            value:
                              description: |-
                                Variable references $(VAR_NAME) are expanded
                                using the previously defined environment variables in the container and
                                any service environment variables. If a variable cannot be resolved,
                                the reference in the input string will be unchanged. Double $$ are reduced
                                to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e.
                                "$$(VAR_NAME)" will produce the string literal "$(VAR_NAME)".
                                Escaped references will never be expanded, regardless of whether the variable
                                exists or not.
                                Defaults to "".
                              type: string
                            valueFrom:
                              description: Source for the environment variable's value.
                                Cannot be used if value is not empty.
                              properties:
                                configMapKeyRef:
                                  description: Selects a key of a ConfigMap.
                                  properties:
                                    key:
                                      description: |-
                                        The key to select from the ConfigMap's Data field.
                                        Keys in the BinaryData field are not currently propagated to container env vars.
                                      type: string
                                    name:
                                      default: ""
                                      description: |-
                                        Name of the referent.
                                        This field is effectively required, but due to backwards compatibility is
                                        allowed to be empty. Instances of this type with an empty value here are
                                        almost certainly wrong.
                                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                      type: string
                                    optional:
                                      description: Specify whether the ConfigMap or
                                        its key must be defined
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                fieldRef:
                                  description: |-
                                    Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`,
                                    spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs.
                                  properties:
                                    apiVersion:
                                      description: Version of the schema the FieldPath
                                        is written in terms of, defaults to "v1".
                                      type: string
                                    fieldPath:
                                      description: Path of the field to select in
                                        the specified API version.
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                  x-kubernetes-map-type: atomic
                                fileKeyRef:
                                  description: |-
                                    FileKeyRef selects a key of the env file.
                                    Requires the EnvFiles feature gate to be enabled.
                                  properties:
                                    key:
                                      description: |-
                                        The key within the env file. An invalid key will prevent the pod from starting.
                                        The keys defined within a source may consist of any printable ASCII characters except '='.
                                        During Alpha stage of the EnvFiles feature gate, the key size is limited to 128 characters.
                                      type: string
                                    optional:
                                      default: false
                                      description: |-
                                        Specify whether the file or its key must be defined. If the file or key
                                        does not exist, then the env var is not published.
                                        If optional is set to true and the specified key does not exist,
                                        the environment variable will not be set in the Pod's containers.

                                        If optional is set to false and the specified key does not exist,
                                        an error will be returned during Pod creation.
                                      type: boolean
                                    path:
                                      description: |-
                                        The path within the volume from which to select the file.
                                        Must be relative and may not contain the '..' path or start with '..'.
                                      type: string
                                    volumeName:
                                      description: The name of the volume mount containing
                                        the env file.
                                      type: string
                                  required:
                                  - key
                                  - path
                                  - volumeName
                                  type: object
                                  x-kubernetes-map-type: atomic
                                resourceFieldRef:
                                  description: |-
                                    Selects a resource of the container: only resources limits and requests
                                    (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported.
                                  properties:
                                    containerName:
                                      description: 'Container name: required for volumes,
                                        optional for env vars'
                                      type: string
                                    divisor:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      description: Specifies the output format of
                                        the exposed resources, defaults to "1"
                                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      description: 'Required: resource to select'
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                  x-kubernetes-map-type: atomic
                                secretKeyRef:
                                  description: Selects a key of a secret in the pod's
                                    namespace
                                  properties:
                                    key:
                                      description: The key of the secret to select
                                        from.  Must be a valid secret key.
                                      type: string
                                    name:
                                      default: ""
                                      description: |-
                                        Name of the referent.
                                        This field is effectively required, but due to backwards compatibility is
                                        allowed to be empty. Instances of this type with an empty value here are
                                        almost certainly wrong.
                                        More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                      type: string
                                    optional:
                                      description: Specify whether the Secret or its
                                        key must be defined
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                          required:
                          - name
                          type: object
                        type: array
                      extraCommandArgs:
                        description: ExtraCommandArgs go at the end of the controller's
                          arguments, as given.
                        items:
                          type: string
                        type: array
                      ha:
                        description: HA runs a standby controller on another node.
                        properties:
                          antiAffinity:
                            description: |-
                              AntiAffinity is Required, the default, which needs a node for each replica, or Preferred,
                              which also fits on one node. A podAntiAffinity in podTemplate replaces either.
                            enum:
                            - Required
                            - Preferred
                            type: string
                          disruptionBudget:
                            description: DisruptionBudget changes the PodDisruptionBudget,
                              which by default has a maxUnavailable of 1.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Annotations to add.
                                type: object
                              enabled:
                                description: Enabled defaults to ha.enabled.
                                type: boolean
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels to add. They never enter a selector
                                  and never replace the operator's own.
                                type: object
                              maxUnavailable:
                                anyOf:
                                - type: integer
                                - type: string
                                description: MaxUnavailable is the number or percentage
                                  of pods that a drain may take at once.
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: must be a number of pods, or a percentage
                                    such as 50%
                                  rule: 'type(self) == int ? self >= 0 : self.matches(''^(100|[0-9]{1,2})%$'')'
                              minAvailable:
                                anyOf:
                                - type: integer
                                - type: string
                                description: MinAvailable is the number or percentage
                                  of pods that a drain must leave.
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: must be a number of pods, or a percentage
                                    such as 50%
                                  rule: 'type(self) == int ? self >= 0 : self.matches(''^(100|[0-9]{1,2})%$'')'
                            type: object
                            x-kubernetes-validations:
                            - message: set minAvailable or maxUnavailable, not both
                              rule: '!has(self.minAvailable) || !has(self.maxUnavailable)'
                          enabled:
                            description: Enabled runs several replicas, on different
                              nodes, of which one leads.
                            type: boolean
                          replicas:
                            description: Replicas is their number while enabled is
                              true. The default is 2.
                            format: int32
                            minimum: 2
                            type: integer
                        type: object
                      hostCluster:
                        description: HostCluster installs on another cluster. It cannot
                          be changed, added or removed later.
                        properties:
                          namespace:
                            description: |-
                              Namespace is where the install goes on that cluster. It is created if it is missing, and never
                              deleted. The default is the RolloutManager's.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          secretRef:
                            description: |-
                              SecretRef names a Secret in the RolloutManager's namespace that holds a kubeconfig, or one of Argo CD's
                              cluster Secrets.
                            properties:
                              key:
                                description: Key defaults to the first that the Secret
                                  has of kubeconfig, value and value.yaml.
                                maxLength: 253
                                pattern: ^[-._a-zA-Z0-9]+$
                                type: string
                              name:
                                description: Name is the Secret's.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                        required:
                        - secretRef
                        type: object
                      image:
                        description: |-
                          Image is the controller's repository. With a tag or digest of its own it is used whole,
                          unless version is set.
                        type: string
                      imagePullPolicy:
                        description: ImagePullPolicy is Always, IfNotPresent or Never.
                        type: string
                      imagePullSecrets:
                        description: ImagePullSecrets are used for the controller,
                          its plugins' images and the dashboard.
                        items:
                          description: |-
                            LocalObjectReference contains enough information to let you locate the
                            referenced object inside the same namespace.
                          properties:
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-validations:
                          - message: name is required
                            rule: has(self.name) && size(self.name) > 0
                        maxItems: 32
                        type: array
                      instanceID:
                        description: |-
                          InstanceID makes the controller serve only the Rollouts, analysis templates and AnalysisRuns that have this value
                          in the label argo-rollouts.argoproj.io/controller-instance-id. Controllers with different ids run side by side.
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-_.A-Za-z0-9]*[A-Za-z0-9])?)?$
                        type: string
                      logging:
                        description: Logging configures the controller's log.
                        properties:
                          format:
                            description: Format is text or json.
                            enum:
                            - text
                            - json
                            type: string
                          level:
                            description: Level is debug, info, warn or error.
                            enum:
                            - debug
                            - info
                            - warn
                            - error
                            type: string
                        type: object
                      monitoring:
                        description: Monitoring configures the objects for the Prometheus
                          operator.
                        properties:
                          alerts:
                            description: Alerts is a PrometheusRule with alerts on
                              the controller and its Rollouts.
                            properties:
                              enabled:
                                description: Enabled makes the PrometheusRule, on
                                  clusters that serve that kind.
                                type: boolean
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels go on the PrometheusRule, for
                                  a Prometheus to select it by.
                                maxProperties: 64
                                type: object
                            type: object
                          service:
                            description: Service is put on the Service argo-rollouts-metrics,
                              for scrapers that go by its annotations.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Annotations to add.
                                type: object
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels to add. They never enter a selector
                                  and never replace the operator's own.
                                type: object
                            type: object
                          serviceMonitor:
                            description: ServiceMonitor has Prometheus scrape the
                              controller.
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                description: Annotations go on the ServiceMonitor.
                                maxProperties: 64
                                type: object
                              enabled:
                                description: Enabled defaults to true, on clusters
                                  that serve ServiceMonitors.
                                type: boolean
                              interval:
                                description: Interval is the time between scrapes,
                                  such as 30s. The default is Prometheus' own.
                                maxLength: 32
                                pattern: ^([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?$
                                type: string
                              labels:
                                additionalProperties:
                                  type: string
                                description: Labels go on the ServiceMonitor, for
                                  a Prometheus to select it by.
                                maxProperties: 64
                                type: object
                              metricRelabelings:
                                description: MetricRelabelings change or drop series
                                  after a scrape.
                                items:
                                  description: Relabeling is one of Prometheus' relabeling
                                    rules, as a ServiceMonitor spells it.
                                  properties:
                                    action:
                                      description: Action is replace by default.
                                      enum:
                                      - replace
                                      - Replace
                                      - keep
                                      - Keep
                                      - drop
                                      - Drop
                                      - hashmod
                                      - HashMod
                                      - labelmap
                                      - LabelMap
                                      - labeldrop
                                      - LabelDrop
                                      - labelkeep
                                      - LabelKeep
                                      - lowercase
                                      - Lowercase
                                      - uppercase
                                      - Uppercase
                                      - keepequal
                                      - KeepEqual
                                      - dropequal
                                      - DropEqual
                                      type: string
                                    modulus:
                                      description: Modulus is for the action hashmod.
                                      format: int64
                                      minimum: 0
                                      type: integer
                                    regex:
                                      description: Regex must match the whole value.
                                        The default matches any.
                                      type: string
                                    replacement:
                                      description: Replacement is its value, which
                                        may refer to the groups of regex. The default
                                        is $1.
                                      type: string
                                    separator:
                                      description: Separator joins them. The default
                                        is a semicolon.
                                      type: string
                                    sourceLabels:
                                      description: SourceLabels name the labels whose
                                        values are joined, and matched against regex.
                                      items:
                                        type: string
                                      type: array
                                    targetLabel:
                                      description: TargetLabel is the label that is
                                        written.
                                      type: string
                                  type: object
                                maxItems: 128
                                type: array
                              relabelings:
                                description: Relabelings change the target's labels
                                  before a scrape.
                                items:
                                  description: Relabeling is one of Prometheus' relabeling
                                    rules, as a ServiceMonitor spells it.
                                  properties:
                                    action:
                                      description: Action is replace by default.
                                      enum:
                                      - replace
                                      - Replace
                                      - keep
                                      - Keep
                                      - drop
                                      - Drop
                                      - hashmod
                                      - HashMod
                                      - labelmap
                                      - LabelMap
                                      - labeldrop
                                      - LabelDrop
                                      - labelkeep
                                      - LabelKeep
                                      - lowercase
                                      - Lowercase
                                      - uppercase
                                      - Uppercase
                                      - keepequal
                                      - KeepEqual
                                      - dropequal
                                      - DropEqual
                                      type: string
                                    modulus:
                                      description: Modulus is for the action hashmod.
                                      format: int64
                                      minimum: 0
                                      type: integer
                                    regex:
                                      description: Regex must match the whole value.
                                        The default matches any.
                                      type: string
                                    replacement:
                                      description: Replacement is its value, which
                                        may refer to the groups of regex. The default
                                        is $1.
                                      type: string
                                    separator:
                                      description: Separator joins them. The default
                                        is a semicolon.
                                      type: string
                                    sourceLabels:
                                      description: SourceLabels name the labels whose
                                        values are joined, and matched against regex.
                                      items:
                                        type: string
                                      type: array
                                    targetLabel:
                                      description: TargetLabel is the label that is
                                        written.
                                      type: string
                                  type: object
                                maxItems: 128
                                type: array
                            type: object
                        type: object
                      namespaceScoped:
                        description: |-
                          NamespaceScoped limits the controller to this namespace, with a Role in place of a ClusterRole.
                          The operator admits that with TENANT_NAMESPACES, or with NAMESPACE_SCOPED_ARGO_ROLLOUTS.
                        type: boolean
                      networkPolicy:
                        description: NetworkPolicy limits the traffic that reaches
                          the controller.
                        properties:
                          enabled:
                            description: Enabled admits traffic to the health and
                              metrics ports only. The default is true.
                            type: boolean
                        type: object
                      nodePlacement:
                        description: NodePlacement chooses the nodes that the controller
                          may run on.
                        properties:
                          nodeSelector:
                            additionalProperties:
                              type: string
                            description: 'NodeSelector is merged over kubernetes.io/os:
                              linux.'
                            type: object
                          tolerations:
                            description: Tolerations let the controller run on tainted
                              nodes.
                            items:
                              description: |-
                                The pod this Toleration is attached to tolerates any taint that matches
                                the triple <key,value,effect> using the matching operator <operator>.
                              properties:
                                effect:
                                  description: |-
                                    Effect indicates the taint effect to match. Empty means match all taint effects.
                                    When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                                  type: string
                                key:
                                  description: |-
                                    Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                    If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                                  type: string
                                operator:
                                  description: |-
                                    Operator represents a key's relationship to the value.
                                    Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                    Exists is equivalent to wildcard for value, so that a pod can
                                    tolerate all taints of a particular category.
                                    Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                                  type: string
                                tolerationSeconds:
                                  description: |-
                                    TolerationSeconds represents the period of time the toleration (which must be
                                    of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                    it is not set, which means tolerate the taint forever (do not evict). Zero and
                                    negative values will be treated as 0 (evict immediately) by the system.
                                  format: int64
                                  type: integer
                                value:
                                  description: |-
                                    Value is the taint value the toleration matches to.
                                    If the operator is Exists, the value should be empty, otherwise just a regular string.
                                  type: string
                              type: object
                            type: array
                        type: object
                      notificationSecretRef:
                        description: |-
                          NotificationSecretRef names a Secret in this namespace, whose keys are kept copied into the notification Secret
                          on the host cluster.
                        properties:
                          name:
                            description: Name is the Secret's.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      notifications:
                        description: Notifications configures Argo Rollouts' notifications.
                          While it is unset, their ConfigMap is the user's.
                        properties:
                          defaultTriggers:
                            description: DefaultTriggers are used by subscriptions
                              that name none.
                            items:
                              type: string
                            maxItems: 128
                            type: array
                          defaults:
                            description: Defaults adds a trigger and a message for
                              each usual event. Entries of the same name replace them.
                            type: boolean
                          selfService:
                            description: SelfService lets each namespace have a notification
                              ConfigMap and Secret of its own.
                            type: boolean
                          services:
                            description: |-
                              Services are where messages go, by type or type.name, such as slack or webhook.audit.
                              $key in a value refers to the notification Secret.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          subscriptions:
                            description: Subscriptions apply to all Rollouts that
                              they select, beside those in a Rollout's annotations.
                            items:
                              description: NotificationSubscription sends triggers
                                to recipients.
                              properties:
                                recipients:
                                  description: Recipients have the form service or
                                    service:recipient, such as slack:releases.
                                  items:
                                    type: string
                                  maxItems: 128
                                  minItems: 1
                                  type: array
                                selector:
                                  description: Selector is a label selector on Rollouts,
                                    such as team=shop.
                                  maxLength: 4096
                                  type: string
                                triggers:
                                  description: Triggers defaults to defaultTriggers.
                                  items:
                                    type: string
                                  maxItems: 128
                                  type: array
                              required:
                              - recipients
                              type: object
                            maxItems: 128
                            type: array
                          templates:
                            description: Templates are the messages.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          triggers:
                            description: Triggers say which templates are sent, and
                              when.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                      plugins:
                        description: Plugins are loaded by the controller when it
                          starts, so a change restarts it.
                        properties:
                          metric:
                            description: Metric lists metric provider plugins.
                            items:
                              description: Plugin is one executable that the controller
                                loads.
                              properties:
                                args:
                                  description: Args are the plugin's command-line
                                    arguments.
                                  items:
                                    type: string
                                  maxItems: 128
                                  type: array
                                disabled:
                                  description: Disabled makes Rollouts skip a step
                                    plugin. It is still loaded. Argo Rollouts ignores
                                    it on other plugins.
                                  type: boolean
                                headersFrom:
                                  description: HeadersFrom names Secrets whose keys
                                    and values are sent as headers of the download.
                                  items:
                                    description: PluginHeaders is a source of HTTP
                                      headers.
                                    properties:
                                      secretRef:
                                        description: SecretRef names a Secret in the
                                          RolloutManager's namespace.
                                        properties:
                                          name:
                                            default: ""
                                            description: |-
                                              Name of the referent.
                                              This field is effectively required, but due to backwards compatibility is
                                              allowed to be empty. Instances of this type with an empty value here are
                                              almost certainly wrong.
                                              More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                            type: string
                                        type: object
                                        x-kubernetes-map-type: atomic
                                    required:
                                    - secretRef
                                    type: object
                                  maxItems: 16
                                  type: array
                                image:
                                  description: Image takes the executable from a container
                                    image, so that nothing is downloaded at start.
                                  properties:
                                    path:
                                      description: Path is the absolute path of the
                                        executable in the image.
                                      maxLength: 1024
                                      pattern: ^/.
                                      type: string
                                    reference:
                                      description: Reference is the image.
                                      maxLength: 512
                                      minLength: 1
                                      type: string
                                  required:
                                  - path
                                  - reference
                                  type: object
                                location:
                                  description: Location is an http, https or file
                                    URL of the executable.
                                  type: string
                                name:
                                  description: Name is what Rollouts call the plugin,
                                    in the form owner/name.
                                  type: string
                                sha256:
                                  description: SHA256 is the checksum that a download
                                    must have. Argo Rollouts does not check that of
                                    a file or an image.
                                  type: string
                              required:
                              - name
                              type: object
                              x-kubernetes-validations:
                              - message: set either location or image
                                rule: has(self.location) != has(self.image)
                            type: array
                          step:
                            description: Step lists canary step plugins. While it
                              is empty, the ConfigMap's stepPlugins key is the user's.
                            items:
                              description: Plugin is one executable that the controller
                                loads.
                              properties:
                                args:
                                  description: Args are the plugin's command-line
                                    arguments.
                                  items:
                                    type: string
                                  maxItems: 128
                                  type: array
                                disabled:
                                  description: Disabled makes Rollouts skip a step
                                    plugin. It is still loaded. Argo Rollouts ignores
                                    it on other plugins.
                                  type: boolean
                                headersFrom:
                                  description: HeadersFrom names Secrets whose keys
                                    and values are sent as headers of the download.
                                  items:
                                    description: PluginHeaders is a source of HTTP
                                      headers.
                                    properties:
                                      secretRef:
                                        description: SecretRef names a Secret in the
                                          RolloutManager's namespace.
                                        properties:
                                          name:
                                            default: ""
                                            description: |-
                                              Name of the referent.
                                              This field is effectively required, but due to backwards compatibility is
                                              allowed to be empty. Instances of this type with an empty value here are
                                              almost certainly wrong.
                                              More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                            type: string
                                        type: object
                                        x-kubernetes-map-type: atomic
                                    required:
                                    - secretRef
                                    type: object
                                  maxItems: 16
                                  type: array
                                image:
                                  description: Image takes the executable from a container
                                    image, so that nothing is downloaded at start.
                                  properties:
                                    path:
                                      description: Path is the absolute path of the
                                        executable in the image.
                                      maxLength: 1024
                                      pattern: ^/.
                                      type: string
                                    reference:
                                      description: Reference is the image.
                                      maxLength: 512
                                      minLength: 1
                                      type: string
                                  required:
                                  - path
                                  - reference
                                  type: object
                                location:
                                  description: Location is an http, https or file
                                    URL of the executable.
                                  type: string
                                name:
                                  description: Name is what Rollouts call the plugin,
                                    in the form owner/name.
                                  type: string
                                sha256:
                                  description: SHA256 is the checksum that a download
                                    must have. Argo Rollouts does not check that of
                                    a file or an image.
                                  type: string
                              required:
                              - name
                              type: object
                              x-kubernetes-validations:
                              - message: set either location or image
                                rule: has(self.location) != has(self.image)
                            maxItems: 64
                            type: array
                          trafficManagement:
                            description: TrafficManagement lists traffic router plugins.
                            items:
                              description: Plugin is one executable that the controller
                                loads.
                              properties:
                                args:
                                  description: Args are the plugin's command-line
                                    arguments.
                                  items:
                                    type: string
                                  maxItems: 128
                                  type: array
                                disabled:
                                  description: Disabled makes Rollouts skip a step
                                    plugin. It is still loaded. Argo Rollouts ignores
                                    it on other plugins.
                                  type: boolean
                                headersFrom:
                                  description: HeadersFrom names Secrets whose keys
                                    and values are sent as headers of the download.
                                  items:
                                    description: PluginHeaders is a source of HTTP
                                      headers.
                                    properties:
                                      secretRef:
                                        description: SecretRef names a Secret in the
                                          RolloutManager's namespace.
                                        properties:
                                          name:
                                            default: ""
                                            description: |-
                                              Name of the referent.
                                              This field is effectively required, but due to backwards compatibility is
                                              allowed to be empty. Instances of this type with an empty value here are
                                              almost certainly wrong.
                                              More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                            type: string
                                        type: object
                                        x-kubernetes-map-type: atomic
                                    required:
                                    - secretRef
                                    type: object
                                  maxItems: 16
                                  type: array
                                image:
                                  description: Image takes the executable from a container
                                    image, so that nothing is downloaded at start.
                                  properties:
                                    path:
                                      description: Path is the absolute path of the
                                        executable in the image.
                                      maxLength: 1024
                                      pattern: ^/.
                                      type: string
                                    reference:
                                      description: Reference is the image.
                                      maxLength: 512
                                      minLength: 1
                                      type: string
                                  required:
                                  - path
                                  - reference
                                  type: object
                                location:
                                  description: Location is an http, https or file
                                    URL of the executable.
                                  type: string
                                name:
                                  description: Name is what Rollouts call the plugin,
                                    in the form owner/name.
                                  type: string
                                sha256:
                                  description: SHA256 is the checksum that a download
                                    must have. Argo Rollouts does not check that of
                                    a file or an image.
                                  type: string
                              required:
                              - name
                              type: object
                              x-kubernetes-validations:
                              - message: set either location or image
                                rule: has(self.location) != has(self.image)
                            type: array
                        type: object
                      podTemplate:
                        description: |-
                          PodTemplate is a strategic merge patch of the controller's pod template. It cannot change the
                          account or the selector's labels.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      rbac:
                        description: RBAC narrows the controller's rights.
                        properties:
                          listSecrets:
                            description: |-
                              ListSecrets set to false leaves a cluster-scoped controller only get on Secrets outside its
                              own namespace. The default is true.
                            type: boolean
                          providers:
                            description: Providers are the traffic providers whose
                              rules are kept. Unset keeps all, and empty keeps none.
                            items:
                              description: Provider is a traffic provider that is
                                built into Argo Rollouts.
                              enum:
                              - istio
                              - smi
                              - ambassador
                              - alb
                              - appMesh
                              - traefik
                              - apisix
                              - openshift
                              - nginx
                              type: string
                            maxItems: 16
                            type: array
                            x-kubernetes-list-type: set
                        type: object
                      reload:
                        description: |-
                          Reload releases a change to a ConfigMap or Secret through the steps of the Rollouts that use it.
                          It follows Stakater Reloader's annotations.
                        properties:
                          autoReloadAll:
                            description: AutoReloadAll treats every Rollout as if
                              it had reloader.stakater.com/auto, unless it says "false".
                            type: boolean
                          debounce:
                            description: Debounce is how long config must rest before
                              it is released. The default is 2s.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration of at most 24h, such as
                                30s or 5m
                              rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')
                                && duration(self) <= duration('24h')
                          pin:
                            description: |-
                              Pin gives each revision of a Rollout immutable copies of its ConfigMaps, so that a change reaches only the
                              canary's pods. The default is true.
                            type: boolean
                          strategy:
                            description: Strategy has no effect. A reload always annotates
                              the pod template.
                            enum:
                            - Annotations
                            - EnvVars
                            type: string
                        type: object
                      serviceAccount:
                        description: ServiceAccount configures the controller's account.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations go on the account, as cloud identities
                              need. A change replaces the pods.
                            maxProperties: 64
                            type: object
                        type: object
                      skipNotificationSecretDeployment:
                        description: |-
                          SkipNotificationSecretDeployment leaves out the empty notification Secret.
                          One that holds data is never removed.
                        type: boolean
                      suspend:
                        description: Suspend stops all writes to the install. The
                          status is still kept, and deletion still works.
                        type: boolean
                      trustedCA:
                        description: |-
                          TrustedCA adds root certificates for plugin downloads and metric providers. A change to them
                          replaces the pods.
                        properties:
                          key:
                            description: Key holds the certificates in PEM form. The
                              default is ca-bundle.crt.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            description: Name is that of a ConfigMap in the RolloutManager's
                              namespace.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      version:
                        description: Version is the image's tag or, if it contains
                          a colon, its digest.
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: the set fills in hostCluster; use clusterSelector and
                        targetNamespace
                      rule: '!has(self.hostCluster)'
                    - message: reload works only on the operator's own cluster; remove
                        it
                      rule: '!has(self.reload)'
                    - message: a suspended install takes no change; use the set's
                        spec.suspend, or suspend one RolloutManager
                      rule: '!has(self.suspend) || !self.suspend'
                    - message: notifications.selfService reads other namespaces, so
                        it cannot be used with namespaceScoped
                      rule: '!(has(self.notifications) && has(self.notifications.selfService)
                        && self.notifications.selfService && has(self.namespaceScoped)
                        && self.namespaceScoped)'
                    - message: 'notifications.selfService lists Secrets in all namespaces,
                        so it cannot be used with rbac.listSecrets: false'
                      rule: '!(has(self.notifications) && has(self.notifications.selfService)
                        && self.notifications.selfService && has(self.rbac) && has(self.rbac.listSecrets)
                        && !self.rbac.listSecrets)'
                    - message: reload works only on the operator's own cluster, so
                        it cannot be used with hostCluster
                      rule: '!has(self.reload) || !has(self.hostCluster)'
                    - message: notificationSecretRef fills the notification Secret,
                        so it cannot be used with skipNotificationSecretDeployment
                      rule: '!has(self.notificationSecretRef) || !has(self.skipNotificationSecretDeployment)
                        || !self.skipNotificationSecretDeployment'
                type: object
              waves:
                description: |-
                  Waves take a change in this order. A cluster is in the first that selects it, and the others form a last
                  wave named rest.
                items:
                  description: Wave is a group of clusters that take a change before
                    the next group does.
                  properties:
                    maxConcurrent:
                      description: MaxConcurrent is how many of these clusters change
                        at a time. The default is 1.
                      format: int32
                      minimum: 1
                      type: integer
                    name:
                      description: Name is for the status.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-_.A-Za-z0-9]*[A-Za-z0-9])?$
                      type: string
                      x-kubernetes-validations:
                      - message: rest is the wave of the clusters that no other selects;
                          choose another name
                        rule: self != 'rest'
                    selector:
                      description: Selector matches the labels of the clusters' Secrets.
                        The default is all that no earlier wave has.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    soak:
                      description: Soak is how long each of these clusters must have
                        been ready with a template before the next wave gets it.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration such as 90s, 10m or 24h
                        rule: self.matches('^([0-9]{1,5}([.][0-9]{1,3})?(ms|s|m|h)){1,4}$')
                  required:
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: two waves have the same name
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
            required:
            - clusterSelector
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status is how far the present template has come.
            properties:
              clusters:
                description: Clusters are listed by wave, and then by name.
                items:
                  description: SetCluster is the state of one cluster in a set.
                  properties:
                    failedWith:
                      description: |-
                        FailedWith is a digest of the template that the cluster has failed with. While that is the present one, the
                        cluster halts the set until it is ready with it.
                      type: string
                    generation:
                      description: Generation is that of its RolloutManager, which
                        State and Since are about.
                      format: int64
                      type: integer
                    message:
                      description: Message says what the cluster waits for, or what
                        is wrong.
                      type: string
                    name:
                      description: Name is that of the cluster's Secret.
                      type: string
                    since:
                      description: Since is when the state began. Soaking and Ready
                        count as one.
                      format: date-time
                      type: string
                    state:
                      description: State is Waiting, Updating, Soaking, Ready, Failed,
                        Unreachable or Skipped.
                      type: string
                    version:
                      description: Version is the one that runs there.
                      type: string
                    wave:
                      description: Wave is the name of its wave.
                      type: string
                  required:
                  - name
                  - state
                  - wave
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: Conditions are Ready, and while they hold Reconciling,
                  Stalled and Suspended.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastCompleted:
                description: LastCompleted is the last spec that went through every
                  wave. A cluster that joins gets it.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              lastCompletedFailed:
                description: |-
                  LastCompletedFailed says that a cluster has since undone or refused that spec. Until another completes, a cluster
                  that joins waits for its wave.
                type: boolean
              observedGeneration:
                description: ObservedGeneration is the generation that the status
                  is about.
                format: int64
                type: integer
              phase:
                description: |-
                  Phase is Available when every cluster is ready with the template, Halted while a failure or a silent cluster
                  stops the set, and otherwise Progressing.
                type: string
              summary:
                description: Summary counts the clusters.
                properties:
                  ready:
                    description: Ready counts those whose RolloutManager is ready,
                      with whichever template.
                    format: int32
                    type: integer
                  total:
                    description: Total counts all that are selected, the skipped ones
                      too.
                    format: int32
                    type: integer
                  updated:
                    description: Updated counts those whose RolloutManager has the
                      present template.
                    format: int32
                    type: integer
                required:
                - ready
                - total
                - updated
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name is a label's value on each RolloutManager, so it may have
            at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
