"""A strict interpreter for the part of CircleCI's configuration that gridci emits.

CircleCI has no offline runner, so this follows its documented rules. What it does not know is an error.
"""

from tests.platforms.circleci.expressions import ConfigError
from tests.platforms.circleci.runner import run

__all__ = ["ConfigError", "run"]
