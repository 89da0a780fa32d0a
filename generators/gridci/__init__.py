"""Compile one test matrix into GitHub Actions, GitLab CI and CircleCI files."""

__version__ = "0.1.0"
