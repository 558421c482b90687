# The static binary and the authorities that TLS needs, and nothing else.
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN make build

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/bin/kperf /kperf
USER 65532:65532
ENTRYPOINT ["/kperf"]
