# The catalog as an image for a CatalogSource. Its build context is this folder.
# This is the release of opm that OLM v0.46.0 is built with.
ARG OPM_IMAGE=quay.io/operator-framework/opm:v1.73.0

FROM ${OPM_IMAGE} AS cache
COPY argo-rollouts-manager /configs/argo-rollouts-manager
# This also validates the catalog, and spares each pod the work at its start.
RUN ["/bin/opm", "serve", "/configs", "--cache-dir=/tmp/cache", "--cache-only"]

FROM ${OPM_IMAGE}
COPY --from=cache /configs /configs
COPY --from=cache /tmp/cache /tmp/cache
LABEL operators.operatorframework.io.index.configs.v1=/configs
ENTRYPOINT ["/bin/opm"]
CMD ["serve", "/configs", "--cache-dir=/tmp/cache"]
