# From the root of the repository: docker build -f deploy/Dockerfile -t skiff .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
      -ldflags "-s -w -X github.com/skifflinks/skiff/internal/version.release=$VERSION" -o /out/skiff ./cmd/skiff \
    && mkdir /out/data

FROM scratch
# The purge webhook and client commands verify servers against these.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/skiff /usr/bin/skiff
COPY --from=build --chown=65532:65532 /out/data /var/lib/skiff
USER 65532:65532
ENV SKIFF_DATA_DIR=/var/lib/skiff \
    SKIFF_HTTP_ADDR=0.0.0.0:8080 \
    SKIFF_CLUSTER_ADDR=0.0.0.0:7700 \
    SKIFF_GOSSIP_ADDR=0.0.0.0:7701 \
    SKIFF_GRPC_ADDR=0.0.0.0:7702
VOLUME /var/lib/skiff
EXPOSE 8080 7700 7701 7701/udp 7702
ENTRYPOINT ["/usr/bin/skiff"]
CMD ["serve"]
