# A cluster on Docker Swarm. docs/cluster.md shows how to make the image and the secrets.
#   AFRESH_IMAGE=... docker stack deploy -c deploy/swarm.yml afresh
version: "3.8"

services:
  orchestrator:
    image: ${AFRESH_IMAGE:?name an image that every node has or can pull}
    command:
      - serve
      - --state=/state
      - --listen=tcp://0.0.0.0:7470
      - --http=0.0.0.0:7471
    # Swarm publishes on every address, so the metrics, which need no key, are not published.
    ports:
      - {target: 7470, published: 7470, mode: host}
    networks: [cluster]
    volumes:
      - state:/state
    cap_drop: [ALL]
    healthcheck:
      test: [CMD, afresh-health, orchestrator]
      interval: 5s
      timeout: 10s
      start_period: 1m
    deploy:
      # The store has one writer, and its volume is on one node.
      replicas: 1
      # One replica needs no load balancer, and peers look the name up at each reconnection.
      endpoint_mode: dnsrr
      placement:
        constraints: [node.labels.afresh == orchestrator]
      update_config: {order: stop-first}

  # No health check: Swarm would kill workers, and their work, whenever the orchestrator is away.
  worker:
    image: ${AFRESH_IMAGE}
    command:
      - worker
      - --join=tcp://orchestrator:7470
      - --key=/run/secrets/afresh-worker-key
      - --state=/state
      - --jobs=${AFRESH_SLOTS:-4}
    environment:
      AFRESH_API_KEY_FILE: /run/secrets/afresh-model-key
      # The one address that is sent the key.
      AFRESH_BASE_URL: ${AFRESH_BASE_URL:-}
    secrets: [afresh-worker-key, afresh-model-key]
    networks: [cluster]
    volumes:
      - worker-state:/state
    cap_drop: [ALL]
    # 20 s for iterations to end, and up to 30 s to ship them.
    stop_grace_period: 1m
    deploy:
      replicas: 3
      update_config: {order: stop-first}

networks:
  cluster:
    # So that `docker run --network` can reach the orchestrator and its metrics.
    attachable: true

secrets:
  afresh-worker-key: {external: true}
  afresh-model-key: {external: true}

volumes:
  state:
  worker-state:
    # One for each replica, which finds its cache again after a restart.
    name: '{{.Service.Name}}-{{.Task.Slot}}'
