FROM {parent}
USER root
ARG AGENT_UID
ARG AGENT_GID
COPY . /tmp/context
RUN cd /tmp/context \
    && cat src/*/*.cpp > src/guest/all.cc \
    && g++ -std=c++2a -O2 -Iinclude src/guest/all.cc -lresolv -pthread -o /usr/local/sbin/sandbox-init \
 && gcc -std=c++2a -O2 -shared -fPIC -fno-exceptions src/guest/preload/*.cpp -o /usr/local/lib/sandbox-share-ports.so \
 && sh config/image/add-user.sh \
 && rm -r /tmp/context
# The volumes' programs come last, so that none can stand in for an agent.
ENV HOME=/home/agent USER=agent SHELL=/bin/bash GIT_SANDBOX=1 \
    PATH=/opt/agents/bin:$PATH:/home/agent/.npm-global/bin:/home/agent/.local/bin \
    NPM_CONFIG_PREFIX=/home/agent/.npm-global NPM_CONFIG_UPDATE_NOTIFIER=false PIP_BREAK_SYSTEM_PACKAGES=1
ENTRYPOINT []
USER $AGENT_UID:$AGENT_GID
