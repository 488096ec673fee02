# One image for every role: `millrace run --role NAME`, or MILLRACE_ROLE. See docs/deployment.md.
ARG NODE_IMAGE=node:22-bookworm-slim

FROM ${NODE_IMAGE} AS dependencies
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --omit=dev --omit=optional --ignore-scripts --no-audit --no-fund

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts/setup.js scripts/
COPY apps apps
COPY libs libs
RUN npm run build

FROM ${NODE_IMAGE}
WORKDIR /app
COPY --from=dependencies /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json millrace.schema.json LICENSE ./
COPY bin bin
COPY scripts/install-program.js scripts/
COPY examples/idoc-to-as400 examples/idoc-to-as400
RUN ln -s /app/bin/millrace.js /usr/local/bin/millrace
# A new Docker volume takes its owner from the folder that it covers.
RUN install -d -o 1000 -g 1000 /data
WORKDIR /data
ENV NODE_ENV=production MILLRACE_CONFIG=/etc/millrace/millrace.yaml MILLRACE_DATA=/data/.millrace MILLRACE_HOST=0.0.0.0
# A number, because Kubernetes cannot tell whether a name is root.
USER 1000:1000
EXPOSE 7400
ENTRYPOINT ["millrace"]
CMD ["run"]
