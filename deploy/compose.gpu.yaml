# Adds a GPU to `segment`: docker compose -f deploy/compose.yaml -f deploy/compose.gpu.yaml up
services:
  segment:
    image: ticketseg:local-cuda
    pull_policy: build
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: {TORCH_BACKEND: "${TORCH_BACKEND:-cu130}"}
    environment:
      TICKETSEG_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
