version: "2"

run:
  build-tags: [browser, e2e]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/argoproj-labs/argo-rollouts-manager]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - ginkgolinter
    - gocritic
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      # A marker cannot be wrapped.
      - source: "// \\+kubebuilder:"
        linters: [lll]
      # Ginkgo and Gomega are made to be imported with a dot.
      - path: (^test/|_test\.go$)
        linters: [revive]
        text: "^dot-imports:"

  settings:
    ginkgolinter:
      forbid-focus-container: true
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]

    # The layers of docs/architecture.md. In a lax list the longest matching prefix decides, so a rule
    # denies this whole module and then allows the packages below its own.
    depguard:
      rules:
        main:
          files: ["${config-path}/main.go"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/argoproj-labs/argo-rollouts-manager/internal/cli
        api:
          files: ["${config-path}/api/**", "!$test"]
          list-mode: strict
          allow: [$gostd, k8s.io/api/, k8s.io/apimachinery/]
        controllers:
          files: ["${config-path}/controllers/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/argoproj-labs/argo-rollouts-manager/internal/cli
              desc: the command line wires the controllers, not the reverse
        below-controllers:
          files: ["${config-path}/internal/**", "!${config-path}/internal/cli/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/argoproj-labs/argo-rollouts-manager/controllers
              desc: imports point downwards
            - pkg: github.com/argoproj-labs/argo-rollouts-manager/internal/cli
              desc: imports point downwards
        pure:
          files:
            - "${config-path}/internal/install/{crds,fields,notifications,plan,render,rollback,serving,status,upgrade}/**"
            - "${config-path}/internal/kube/{decode,image,rollout}/**"
            - "${config-path}/internal/cli/{helm,overview}/**"
            - "${config-path}/internal/{printable,reload,set,trigger}/**"
            - "${config-path}/internal/fleet/*.go"
            - "!$test"
          list-mode: lax
          allow: [k8s.io/client-go/applyconfigurations]
          deny:
            - {pkg: k8s.io/client-go, desc: a pure package has no client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a pure package has no client}
            - {pkg: net/http, desc: a pure package has no client}
            - {pkg: os, desc: a pure package takes what it needs as arguments}
            - {pkg: github.com/argoproj-labs/argo-rollouts-manager/internal/install/apply, desc: a pure package writes nothing}
        kube:
          files: ["${config-path}/internal/kube/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/argoproj-labs/argo-rollouts-manager/api
            - github.com/argoproj-labs/argo-rollouts-manager/internal/kube
            - github.com/argoproj-labs/argo-rollouts-manager/internal/printable
          deny:
            - pkg: github.com/argoproj-labs/argo-rollouts-manager
              desc: these packages know Kubernetes and Rollouts, and nothing of installs or capabilities
        render:
          files: ["${config-path}/internal/install/render/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/argoproj-labs/argo-rollouts-manager/api
            - github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds
            - github.com/argoproj-labs/argo-rollouts-manager/internal/install/notifications
            - github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan
            - github.com/argoproj-labs/argo-rollouts-manager/internal/kube
            - github.com/argoproj-labs/argo-rollouts-manager/internal/printable
            - github.com/argoproj-labs/argo-rollouts-manager/internal/settings
          deny:
            - pkg: github.com/argoproj-labs/argo-rollouts-manager
              desc: a plan follows from the spec, the settings and the facts alone
            - {pkg: time, desc: a plan does not depend on the clock}
        apply:
          files: ["${config-path}/internal/install/{apply,observed}/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/argoproj-labs/argo-rollouts-manager/api, desc: it knows plans and objects only}
            - {pkg: github.com/argoproj-labs/argo-rollouts-manager/internal/install/render, desc: it knows plans and objects only}
        capabilities:
          files: ["${config-path}/internal/{fleet,login,reload,trigger}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/argoproj-labs/argo-rollouts-manager/internal/install
              desc: a capability decides from the API and from Rollouts alone
