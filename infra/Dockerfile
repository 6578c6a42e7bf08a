# From the root of the repository: docker build --file infra/Dockerfile --tag crackle .
FROM node:22-bookworm AS build
WORKDIR /opt/crackle
COPY . .
RUN make build && npm prune --omit=dev

FROM node:22-bookworm-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates libssl3 \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/crackle
COPY --from=build /opt/crackle/package.json ./
COPY --from=build /opt/crackle/node_modules node_modules
COPY --from=build /opt/crackle/dist dist
COPY --from=build /opt/crackle/schemas schemas
COPY --from=build /opt/crackle/topologies topologies
USER node
ENTRYPOINT ["node", "/opt/crackle/dist/cli/main.js"]
CMD ["--help"]
