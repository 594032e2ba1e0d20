# Two replicas that act as one service, on PostgreSQL and S3. Set the four secrets of .env.example, then:
#   docker compose -f compose.replicas.yaml up --build
services:
  crawler-mcp:
    extends:
      file: compose.yaml
      service: crawler-mcp
    # On hermes-net, the name crawler-mcp leads to both replicas. On the host, each has a port.
    networks:
      hermes-net:
        aliases: [crawler-mcp]
      backend:
    # A replica stores no data locally.
    volumes: !reset []
    tmpfs:
      - /data:size=16m,uid=1000,gid=1000
    environment:
      DATABASE_URL: postgresql://hermes_crawler_svc:${CRAWLER_DATABASE_PASSWORD:?set it in .env}@crawler-postgres/crawler
      PROFILE_ENCRYPTION_KEY: ${PROFILE_ENCRYPTION_KEY:?set it in .env}
      RESULT_STORE_URL: s3://crawler?endpoint=http://crawler-s3:8333
      AWS_ACCESS_KEY_ID: crawler
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in .env}
      # .env holds the database's superuser password too, which a replica does not need.
      POSTGRES_PASSWORD: ""
    depends_on:
      crawler-postgres:
        condition: service_healthy
      crawler-s3:
        condition: service_started

  # A service of its own, because Docker Desktop gives scaled replicas the same port out of a range.
  crawler-mcp-2:
    extends:
      service: crawler-mcp
    # It runs the image that the first replica builds, because two builds of one tag collide.
    build: !reset null
    pull_policy: never
    ports: !override
      - "${MCP_BIND_ADDR:-127.0.0.1}:8001:8000"

  crawler-postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_DB: crawler
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      CRAWLER_DATABASE_PASSWORD: ${CRAWLER_DATABASE_PASSWORD:?set it in .env}
    volumes:
      - crawler-postgres:/var/lib/postgresql/data
      - ./deploy/create-role.sql:/docker-entrypoint-initdb.d/create-role.sql:ro
    networks:
      - backend
    healthcheck:
      # Over TCP, since the image's first, temporary server listens only on its socket.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=postgres"]
      interval: 5s
      retries: 20

  crawler-s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # The bucket is made by the first write. That fails for about 20 s after the start, while the server elects itself.
    command: ["server", "-s3", "-dir=/data", "-volume.max=0", "-master.volumeSizeLimitMB=256"]
    environment:
      AWS_ACCESS_KEY_ID: crawler
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in .env}
    volumes:
      - crawler-s3:/data
    networks:
      - backend

networks:
  hermes-net:
    external: true
  backend:
    internal: true

volumes:
  crawler-postgres:
  crawler-s3:
