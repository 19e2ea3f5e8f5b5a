# A fleet on one machine, to try out: NATS, an S3 server and two consumers. From this folder:
#
#   export AWS_ACCESS_KEY_ID=glovebox AWS_SECRET_ACCESS_KEY=$(openssl rand -hex 20)
#   docker compose up --build --detach
#   aws --endpoint-url http://127.0.0.1:8333 s3 cp --recursive photos s3://media/uploads
#   docker compose run --rm submit uploads/ -o thumbs/ --format webp --width 512 --wait
name: glovebox

x-credentials: &credentials
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?choose a key for the S3 server}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?choose a secret for the S3 server}

x-glovebox: &glovebox
  image: glovebox:0.1.0
  environment:
    <<: *credentials
    AWS_ENDPOINT_URL: http://s3:8333
    GLOVEBOX_NATS: nats://nats:4222
    GLOVEBOX_STORE: s3://media
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on: [nats, s3]

services:
  nats:
    image: nats:2.10
    command: [--jetstream, --store_dir, /data]
    volumes: ["nats:/data"]
    restart: unless-stopped

  s3:
    image: chrislusf/seaweedfs:4.18
    # Only the S3 gateway asks for credentials, so only it listens beyond its container.
    command: >-
      server -ip=127.0.0.1 -master.peers=none -master.telemetry=false -master.volumePreallocate=false
      -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *credentials
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]
    restart: unless-stopped

  consumer:
    <<: *glovebox
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [consume, --jobs, "2", --grace-time, 170s]
    deploy: {replicas: 2}
    # Time for the jobs in hand to finish.
    stop_grace_period: 3m
    restart: unless-stopped

  submit:
    <<: *glovebox
    entrypoint: [glovebox, submit]
    profiles: [tools]

volumes:
  nats:
  s3:
