# An example: nginx on Alpine, recorded while wrk loads it. From the top of the source tree:
#   docker build -f packaging/container/Dockerfile -t flame .
#   docker run --rm --privileged -e FLAMEGRAPH_OFFCPU=1 flame >off-cpu.svg
# Leave out -t: a terminal would mix the logs into the SVG.
FROM debian:12 AS build
WORKDIR /src
COPY . .
RUN scripts/setup build && make clean && make -j"$(nproc)" static

FROM alpine:3
RUN apk add --no-cache nginx wrk
COPY --from=build /src/build/offcpu-flame-static /usr/local/bin/offcpu-flame
COPY --from=build /src/build/offcpu-flame-static.licenses /usr/local/share/licenses/offcpu-flame
COPY packaging/container/entrypoint.sh /entrypoint.sh
ENV SERVER=nginx SERVER_READY="nc -z 127.0.0.1 80"
ENTRYPOINT ["/entrypoint.sh"]
CMD ["wrk", "--duration", "10s", "http://127.0.0.1/"]
