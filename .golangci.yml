version: "2"

run:
  build-tags: [e2e]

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
            - "${config-path}/internal/{crds,decode,fields,helm,image,notifications,plan,render,rollback,status,upgrade}/**"
            - "${config-path}/internal/{expression,trigger}/**"
            - "${config-path}/internal/{fleet,reload,rollout}/**"
            - "${config-path}/internal/{overview,printable,quantity}/**"
            - "!$test"
          list-mode: lax
          allow: [k8s.io/client-go/applyconfigurations]
          deny:
            - {pkg: k8s.io/client-go, desc: a pure package has no client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a pure package has no client}
            - {pkg: net/http, desc: a pure package has no client}
            - {pkg: os, desc: a pure package takes what it needs as arguments}
            - {pkg: github.com/argoproj-labs/argo-rollouts-manager/internal/apply, desc: a pure package writes nothing}
        leaves:
          files: ["${config-path}/internal/{crds,expression,fields,image,mirror,pause,plan,printable,quantity,rollout,settings}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/argoproj-labs/argo-rollouts-manager/internal/image
            - github.com/argoproj-labs/argo-rollouts-manager/internal/plan
            - github.com/argoproj-labs/argo-rollouts-manager/internal/quantity
          deny:
            - pkg: github.com/argoproj-labs/argo-rollouts-manager
              desc: every layer shares this package, so it depends on none of them
        render:
          files: ["${config-path}/internal/render/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/argoproj-labs/argo-rollouts-manager/api
            - github.com/argoproj-labs/argo-rollouts-manager/internal/crds
            - github.com/argoproj-labs/argo-rollouts-manager/internal/decode
            - github.com/argoproj-labs/argo-rollouts-manager/internal/image
            - github.com/argoproj-labs/argo-rollouts-manager/internal/notifications
            - github.com/argoproj-labs/argo-rollouts-manager/internal/plan
            - github.com/argoproj-labs/argo-rollouts-manager/internal/printable
            - github.com/argoproj-labs/argo-rollouts-manager/internal/settings
          deny:
            - pkg: github.com/argoproj-labs/argo-rollouts-manager
              desc: a plan follows from the spec, the settings and the facts alone
            - {pkg: time, desc: a plan does not depend on the clock}
        cluster-access:
          files: ["${config-path}/internal/{apply,live}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/argoproj-labs/argo-rollouts-manager/internal/crds
            - github.com/argoproj-labs/argo-rollouts-manager/internal/fields
            - github.com/argoproj-labs/argo-rollouts-manager/internal/live
            - github.com/argoproj-labs/argo-rollouts-manager/internal/plan
            - github.com/argoproj-labs/argo-rollouts-manager/internal/printable
          deny:
            - pkg: github.com/argoproj-labs/argo-rollouts-manager
              desc: it knows plans and objects, and neither the RolloutManager nor the renderer
        capabilities:
          files: ["${config-path}/internal/{fleet,reload,trigger}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/argoproj-labs/argo-rollouts-manager/api
            - github.com/argoproj-labs/argo-rollouts-manager/internal/expression
            - github.com/argoproj-labs/argo-rollouts-manager/internal/printable
            - github.com/argoproj-labs/argo-rollouts-manager/internal/rollout
          deny:
            - pkg: github.com/argoproj-labs/argo-rollouts-manager
              desc: a capability decides from the API and from Rollouts alone
        agent:
          files: ["${config-path}/internal/agent/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/argoproj-labs/argo-rollouts-manager/api
            - github.com/argoproj-labs/argo-rollouts-manager/internal/fleet
            - github.com/argoproj-labs/argo-rollouts-manager/internal/mirror
            - github.com/argoproj-labs/argo-rollouts-manager/internal/pause
            - github.com/argoproj-labs/argo-rollouts-manager/internal/rollout
            - github.com/argoproj-labs/argo-rollouts-manager/internal/roots
          deny:
            - pkg: github.com/argoproj-labs/argo-rollouts-manager
              desc: the agent reports, and knows nothing of installs
