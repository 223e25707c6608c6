# Unbuilt: no container engine was at hand. The package that it installs is tested. See docs/install.md.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /source
COPY . .
RUN scripts/package

FROM ${BASE}
COPY --from=build /source/build/berth_*.deb /tmp/
# The user is made first, so that its number is known.
RUN useradd --uid 8778 --user-group --home-dir /var/lib/berth --no-create-home --shell /usr/sbin/nologin berth \
    && apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates /tmp/berth_*.deb \
    && rm -rf /tmp/berth_*.deb /var/lib/apt/lists/*
USER 8778:8778
WORKDIR /var/lib/berth
VOLUME /var/lib/berth
EXPOSE 8778
ENTRYPOINT ["berth"]
# berth refuses this address until the configuration that you mount turns auth on.
CMD ["serve", "--config", "/etc/berth/berth.conf", "--listen", "0.0.0.0:8778"]
