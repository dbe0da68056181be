# From the top of the checkout: docker build -f deploy/Dockerfile -t postern .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /postern ./cmd/postern \
 && mkdir -p /state/var/lib/postern/data /state/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /postern /usr/local/bin/postern
COPY --from=build --chown=65532:65532 /state/ /
USER 65532:65532
ENV PATH=/usr/local/bin POSTERN_LISTEN=0.0.0.0:8080 POSTERN_DATA=/var/lib/postern/data
VOLUME /var/lib/postern/data
EXPOSE 8080
ENTRYPOINT ["postern"]
CMD ["serve"]
