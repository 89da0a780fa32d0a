# Parallel Bazel tests that share one machine's GPUs or TPUs. Modelled on the accelerator lock of JAX
# (https://github.com/jax-ml/jax, Apache-2.0); the commands and the runners' labels are ours.
version: 1
targets: [github, gitlab]

axes:
  backend:
    cuda: {slots: 8}
    rocm: {slots: 4}
    tpu: {slots: 1} # a chip serves one process at a time

runners:
  cuda:
    accelerator: {kind: cuda, count: 4}
    github: {runs-on: [self-hosted, cuda]}
    gitlab: {tags: [cuda]}
  rocm:
    accelerator: {kind: rocm, count: 8}
    github: {runs-on: [self-hosted, rocm]}
    gitlab: {tags: [rocm]}
  tpu:
    accelerator: {kind: tpu, count: 4}
    github: {runs-on: [self-hosted, tpu]}
    gitlab: {tags: [tpu]}

jobs:
  test:
    runner: "{{ backend }}"
    steps:
      # Building needs no device, so it uses every core.
      - {name: Build, run: "bazel build --config={{ backend }} //tests/...", timeout: 90m}
    tests:
      - name: One device each
        slots: "{{ backend.slots }}"
        timeout: 1h
        # Bazel hides the environment from tests, so --print spells out all that a slot needs.
        run: |
          under=$("$GRIDCI_SLOT" --print)
          bazel test --config={{ backend }} --run_under="$under" \
            --local_test_jobs=$((GRIDCI_DEVICES * GRIDCI_SLOTS)) \
            --test_env=TF_PER_DEVICE_MEMORY_LIMIT_MB=2048 \
            --test_tag_filters=-multiaccelerator //tests/...

workflows:
  ci:
    on: {pull_request: {}, push: {branches: main}}
