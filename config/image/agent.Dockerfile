FROM {parent}
ARG NPM_REGISTRY
ARG PACKAGE
COPY certificates.pem /etc/git-sandbox/certificates.pem
RUN npm install --global --prefix /opt/agents/{name} --no-audit --no-fund ${NPM_REGISTRY:+--registry "$NPM_REGISTRY"} -- "$PACKAGE"
