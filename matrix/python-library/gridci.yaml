# An ordinary Python library: three systems, four Pythons, lint, combined coverage, and a release on a tag.
version: 1
targets: [github, gitlab, circleci]

axes:
  os: [linux, macos, windows]
  python: [3.11, 3.12, 3.13, 3.14]

defaults: {timeout: 10m}

jobs:
  .once:
    per: []
    tools: {python: 3.14}

  lint:
    extends: .once
    steps: {name: Install, run: pip install ruff}
    tests:
      - {name: Lint, run: ruff check}
      - {name: Format, run: ruff format --check}

  test:
    runner: "{{ os }}"
    tools: {python: "{{ python }}"}
    steps: {name: Install, run: pip install -e . coverage pytest, retry: {attempts: 3, delay: 10s}}
    tests: {name: Test, run: coverage run -m pytest --junit-xml "$GRIDCI_ARTIFACTS/junit.xml"}
    outputs: .coverage

  coverage:
    extends: .once
    needs: test
    steps:
      - {name: Install, run: pip install coverage}
      - {name: Combine, run: coverage combine "$GRIDCI_INPUTS"/*/.coverage}
      - {name: Report, run: coverage report --fail-under 90}

  publish:
    extends: .once
    after: [lint, coverage]
    environment: pypi
    secrets: TWINE_PASSWORD
    steps:
      - {name: Build, run: pip install build twine && python -m build}
      - {name: Upload, run: twine upload --non-interactive dist/*}

workflows:
  ci:
    on: {pull_request: {}, push: {branches: main}}
    jobs: [lint, test, coverage]
  release:
    on: {push: {tags: "v*"}}
