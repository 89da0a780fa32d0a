# Images x frameworks x accelerators. Copy this folder's file, then run `gridci generate`.
version: 1
targets: [github, gitlab, circleci]

axes:
  image:
    py310: {ref: "python:3.10", version: 3.10}
    py312: {ref: "python:3.12", version: 3.12}
  framework:
    torch2.5: {pip: torch==2.5.1}
    jax0.4: {pip: jax==0.4.38}
  accelerator:
    cpu: {runner: linux}
    t4: {runner: gpu}

rules:
  - {when: {framework: "jax*"}, require: {image: ">=3.11"}, because: We support JAX on Python 3.11 and later.}

matrices:
  quick:
    base: {image: py312, framework: "*", accelerator: cpu}
    rows: [{}, {image: $oldest}, {framework: torch2.5, accelerator: t4}]

runners:
  gpu:
    accelerator: {kind: cuda, count: 1}
    github: {runs-on: [self-hosted, t4]}
    gitlab: {tags: [gpu]}
    circleci: {machine: {image: "linux-cuda-12:default"}, resource_class: gpu.nvidia.medium}

jobs:
  test:
    runner: "{{ accelerator.runner }}"
    image: "{{ image.ref }}"
    steps:
      - {name: Install, run: "pip install . pytest {{ framework.pip }}", timeout: 15m}
    tests:
      - name: Unit
        run: pytest --junit-xml "$GRIDCI_ARTIFACTS/unit.xml"
        timeout: 10m
        retry: {attempts: 3, delay: 10s}
      - {name: Kernels, run: pytest tests/gpu, timeout: 20m, when: {accelerator: "!cpu"}}

workflows:
  ci: {on: {pull_request: {}, push: {branches: [main]}}, matrix: quick}
  nightly: {on: {schedule: "H 3 * * *"}, matrix: all}
