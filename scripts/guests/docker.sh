#!/bin/bash
# In a guest: builds the Dockerfile's last stage, and uses the image under Docker's default profiles.
set -euxo pipefail
cd /check

docker info --format '{{.ServerVersion}} {{.SecurityOptions}}' | grep 'name=apparmor.*name=seccomp,profile=builtin'
# No image can be pulled. This one has the packages that the Dockerfile asks for, and Tesseract.
docker import - debian:bookworm-slim <base.tar
{
    echo 'FROM scratch AS build'
    echo 'COPY glovebox /src/target/release/glovebox'
    sed -n '/ AS plain$/,/^$/p' Dockerfile
    tail -n 1 Dockerfile
} >context/Dockerfile
docker build --network none --tag glovebox context

flags=(--read-only --tmpfs /tmp --cap-drop ALL --volume /check/files:/files:ro --workdir /files)
glovebox() { docker run --rm --network none "${flags[@]}" glovebox "$@"; }
glovebox doctor --require landlock,unprivileged --helpers tesseract
glovebox run --read photo.jpg -- wc -c photo.jpg | grep "^$(wc -c <files/photo.jpg) "
glovebox run --read photo.jpg -- cat report.pdf 2>&1 | tee refusal || true
grep 'Permission denied' refusal
glovebox text report.pdf --pages 1 >wanted
glovebox convert report.pdf -o - --format png --dpi 100 >files/scan.png
glovebox text scan.png --ocr --helpers tesseract --timeout 10m | grep -F "$(head -n 1 wanted)"

docker run --detach --name service --network host "${flags[@]}" --env GLOVEBOX_TOKEN=sesame glovebox
curl -fsS --retry 60 --retry-all-errors --retry-delay 1 http://127.0.0.1:8080/readyz
grep -x 'docker-default (enforce)' "/proc/$(docker inspect --format '{{.State.Pid}}' service)/attr/current"
curl -fsS -H 'Authorization: Bearer sesame' --data-binary @files/photo.jpg -D head -o thumb.webp \
    'http://127.0.0.1:8080/v1/convert?format=webp&width=64'
grep -i 'glovebox-height: 48' head
docker stop -t 60 service
[ "$(docker inspect --format '{{.State.ExitCode}}' service)" = 0 ]
