# Three nodes on one host. docs/deploying.md has the commands.
name: skiff

x-node: &node
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    SKIFF_CLUSTER_SECRET: ${SKIFF_CLUSTER_SECRET:?put a secret in deploy/.env, as docs/deploying.md shows}
    SKIFF_BASE_URL: ${SKIFF_BASE_URL:-http://127.0.0.1:8080}
    SKIFF_BOOTSTRAP_EXPECT: "3"
    SKIFF_JOIN: node1,node2,node3
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  node1:
    <<: *node
    hostname: node1
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["node1:/var/lib/skiff"]
  node2:
    <<: *node
    hostname: node2
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["node2:/var/lib/skiff"]
  node3:
    <<: *node
    hostname: node3
    ports: ["127.0.0.1:8082:8080"]
    volumes: ["node3:/var/lib/skiff"]

volumes:
  node1:
  node2:
  node3:
