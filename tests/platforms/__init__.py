"""Runs generated pipelines on this machine. Every driver is `run(sandbox) -> Result`."""

from tests.platforms import circleci, github, gitlab, local
from tests.platforms.sandbox import Event, Result, Sandbox

DRIVERS = {"github": github.run, "gitlab": gitlab.run, "circleci": circleci.run, "local": local.run}

__all__ = ["DRIVERS", "Event", "Result", "Sandbox"]
