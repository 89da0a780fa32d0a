# Modelled on the CircleCI set-up of Hugging Face Transformers (Apache-2.0): ordinary tests in Docker, and
# tests on a TPU, which run as a Kubernetes Job in an image built for that run.
version: 1
targets:
  github: {}
  gitlab: {}
  circleci: {orbs: {gcp-cli: circleci/gcp-cli@3.2.2}}

vars:
  registry: registry.example.com
  image: "{{ vars.registry }}/ci/transformers-tpu"

axes:
  framework: [torch, tf, flax]

runners:
  # Builds images and talks to the cluster. On CircleCI, an orb installs gcloud.
  gcloud:
    github: {runs-on: [self-hosted, gcloud]}
    gitlab: {tags: [gcloud]}
    circleci: {machine: {image: "ubuntu-2404:current"}}
  tpu:
    accelerator: {kind: tpu, count: 4}
    preemptible: true
    kubernetes:
      namespace: ci
      node-selector:
        cloud.google.com/gke-tpu-accelerator: tpu-v5-lite-podslice
        cloud.google.com/gke-tpu-topology: 2x2
      pod:
        automountServiceAccountToken: false
        containers:
          - resources: {requests: {memory: 40Gi}}

x-install: &install {targets: [circleci], circleci: {gcp-cli/install: {}}}
x-log-in: &log-in
  name: Log in
  timeout: 5m
  secrets: GCLOUD_SERVICE_KEY # on this step alone, so that it stays out of the pod
  run: |
    command -v gke-gcloud-auth-plugin || gcloud components install --quiet kubectl gke-gcloud-auth-plugin
    printenv GCLOUD_SERVICE_KEY | gcloud auth activate-service-account --key-file -
    gcloud auth configure-docker --quiet {{ vars.registry }}
    gcloud container clusters get-credentials ci --zone us-west4-a

jobs:
  test:
    image: python:3.12
    env: {OMP_NUM_THREADS: 1, TRANSFORMERS_IS_CI: yes}
    circleci: {working_directory: ~/transformers, resource_class: xlarge}
    steps: {name: Install, run: 'pip install ".[{{ framework }},testing]"', timeout: 15m}
    tests:
      - {name: Models, run: pytest -n 8 tests --junit-xml "$GRIDCI_ARTIFACTS/models.xml", timeout: 40m}
      - {name: Examples, run: pytest -n 8, dir: examples/pytorch, timeout: 20m, when: {framework: torch}}

  tpu:
    per: []
    runner: gcloud
    steps:
      - *install
      - *log-in
      - name: Build
        timeout: 30m
        build:
          file: docker/tpu/Dockerfile
          # The image fetches its own source: the head of a pull request, or else the commit.
          args: {GIT_REF: "${GRIDCI_PR:+pull/$GRIDCI_PR/head}", GIT_COMMIT: $GRIDCI_COMMIT}
          tag: "{{ vars.image }}:$GRIDCI_RUN"
          push: true
    tests:
      name: Examples on a TPU
      runner: tpu
      image: "{{ vars.image }}:$GRIDCI_RUN"
      dir: /transformers
      env: {PJRT_DEVICE: TPU}
      run: pytest -v examples/pytorch/test_xla_examples.py
      timeout: 15m
    cleanup:
      name: Delete the image
      run: gcloud container images delete --quiet --force-delete-tags "{{ vars.image }}:$GRIDCI_RUN"
      timeout: 5m
      allow-failure: true # there is none if the build failed

  # Each step deletes its own Job, and each Job has a deadline and a TTL. This is the last resort.
  sweep:
    per: []
    runner: gcloud
    steps:
      - *install
      - *log-in
      - name: Delete Jobs over an hour old
        timeout: 5m
        run: |
          kubectl --namespace ci get jobs --selector app.kubernetes.io/managed-by=gridci --no-headers \
            --output custom-columns=:metadata.name,:metadata.creationTimestamp |
            awk -v limit="$(date -u -d '1 hour ago' +%FT%TZ)" '$2 < limit { print $1 }' |
            xargs --no-run-if-empty kubectl --namespace ci delete job --ignore-not-found

workflows:
  ci:
    on: {pull_request: {}, push: {branches: main}}
    jobs: [test, tpu]
  sweep:
    on: {schedule: "H * * * *"}
    jobs: sweep
