# From the repository's root:  docker build -f deploy/Dockerfile -t glovebox:0.1.0 .
# With LibreOffice, ffmpeg and Tesseract, turned on:  add --target helpers
# The container needs no capability, no seccomp profile of its own and no writable root.

FROM rust:1.95-bookworm AS build
# Debian drops old versions from its mirrors, so pinning them would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
 && apt-get install --yes --no-install-recommends cmake nasm perl \
 && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim AS plain
# Fonts stand in for those that a PDF or an SVG does not embed. Certificates are for the queue's S3.
# hadolint ignore=DL3008
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates fonts-dejavu-core fonts-liberation2 fonts-wqy-microhei \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/target/release/glovebox /usr/local/bin/glovebox
USER 65532:65532
ENV GLOVEBOX_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["glovebox"]
# It refuses to start without GLOVEBOX_TOKEN, GLOVEBOX_TOKEN_FILE or GLOVEBOX_ALLOW_ANONYMOUS=true.
CMD ["serve"]

# Helpers need a kernel with Landlock, and a writable /tmp.
FROM plain AS helpers
USER 0:0
# Carlito and Caladea have the widths of Calibri and Cambria.
# hadolint ignore=DL3008
RUN apt-get update \
 && apt-get install --yes --no-install-recommends libreoffice-writer libreoffice-calc libreoffice-impress \
    ffmpeg tesseract-ocr fonts-crosextra-carlito fonts-crosextra-caladea \
 && rm -rf /var/lib/apt/lists/*
USER 65532:65532
ENV GLOVEBOX_HELPERS=libreoffice,ffmpeg,tesseract

# The last stage is the one that is built by default.
FROM plain
