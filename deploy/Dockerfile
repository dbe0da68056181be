# From the top of the checkout: docker build -f deploy/Dockerfile -t postern .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /postern ./cmd/postern \
 && mkdir -p /state/data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /postern /usr/local/bin/postern
COPY --from=build --chown=65532:65532 /state/ /var/lib/postern/
ENV POSTERN_LISTEN=0.0.0.0:8080 POSTERN_DATA=/var/lib/postern/data
VOLUME /var/lib/postern/data
EXPOSE 8080
ENTRYPOINT ["postern"]
CMD ["serve"]
