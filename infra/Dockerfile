# From the root of the repository: docker build --file infra/Dockerfile --tag crackle .
FROM node:26-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends libssl-dev libzstd-dev zlib1g-dev
WORKDIR /opt/crackle
COPY . .
RUN make build && npm prune --omit=dev

FROM node:26-bookworm-slim
# Kafka's client links each library whose headers the build image has.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates libcurl4 libssl3 libzstd1 zlib1g \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/crackle
COPY --from=build /opt/crackle/package.json ./
COPY --from=build /opt/crackle/node_modules node_modules
COPY --from=build /opt/crackle/dist dist
COPY --from=build /opt/crackle/schemas schemas
COPY --from=build /opt/crackle/topologies topologies
# A volume that is mounted here takes this owner.
RUN install --directory --owner node /var/lib/crackle
USER node
# Fails if the client does not load here, lacks a codec, or leaks.
RUN node -e "import('./dist/runtime/kafka/client-build.js').then((client) => client.refuseLeakingClient())"
ENTRYPOINT ["node", "/opt/crackle/dist/cli/main.js"]
CMD ["--help"]
