# Both always run. No pattern of files could know the includes and globs, and pre-commit hides deletions.
- id: gridci-check
  name: gridci check
  description: Fail if the pipelines are out of date with their matrix files.
  entry: gridci check --all
  language: python
  always_run: true
  pass_filenames: false

- id: gridci-generate
  name: gridci generate
  description: Regenerate the pipelines, and fail if that changed anything.
  entry: gridci generate --all --exit-code
  language: python
  always_run: true
  pass_filenames: false
