# One hardened server. Before the first start: docker network create hermes-net
services:
  crawler-mcp:
    build: .
    image: hermes-crawler:local
    restart: unless-stopped
    # Any setting can go into .env. Those under `environment` take precedence.
    env_file:
      - path: .env
        required: false
    environment:
      MCP_TRANSPORT: streamable-http
      MCP_HOST: 0.0.0.0
      MCP_PORT: "8000"
      DATA_DIR: /data
      DATABASE_URL: ${CRAWLER_DATABASE_URL:-${DATABASE_URL:-}}
      PROFILE_ENCRYPTION_KEY: ${PROFILE_ENCRYPTION_KEY:-}
    ports:
      - "${MCP_BIND_ADDR:-127.0.0.1}:8000:8000"
    networks:
      - hermes-net
    volumes:
      - crawler-data:/data
    user: "1000:1000"
    read_only: true
    tmpfs:
      - /tmp:size=512m,mode=1777
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
      # Docker's default profile refuses the namespaces that Chromium's sandbox needs. See docs/deployment.md.
      - seccomp=./deploy/seccomp.json
    cpus: 2
    mem_limit: 3g
    pids_limit: 1024
    shm_size: 2gb
    # A stop lets running calls finish, and the longest takes 90 s.
    stop_grace_period: 100s
    healthcheck:
      test: ["CMD", "hermes-crawler", "health"]
      interval: 30s
      timeout: 10s
      start_period: 10s
      retries: 3

networks:
  hermes-net:
    external: true

volumes:
  crawler-data:
