# "make image" builds the same image without Docker. test/packaging holds the two together.

# Go cross-compiles, so this stage runs on the builder's own platform, with no emulation.
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY . .
ARG TARGETARCH
ARG VERSION
ARG COMMIT
ARG CLI=github.com/argoproj-labs/argo-rollouts-manager/internal/cli
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -trimpath -buildvcs=false \
    -ldflags "-s -w -X $CLI.version=$VERSION -X $CLI.commit=$COMMIT" -o /manager .

# There are no CA certificates: the operator talks only to the API server, whose authority is mounted.
FROM scratch
ARG VERSION
ARG COMMIT
LABEL org.opencontainers.image.title=argo-rollouts-manager
LABEL org.opencontainers.image.licenses=Apache-2.0
LABEL org.opencontainers.image.version=$VERSION
LABEL org.opencontainers.image.revision=$COMMIT
COPY --from=build /manager /manager
USER 65532:65532
ENTRYPOINT ["/manager"]
