"""Runs the stages of expansion in order."""

from __future__ import annotations

import itertools
import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from gridci.common import names
from gridci.common.diagnostics import Problems, error
from gridci.expand.axes import build_axes
from gridci.expand.failures import failure_classes
from gridci.expand.matrices import Matrices
from gridci.expand.runners import find_runner
from gridci.expand.scope import Context, Scope
from gridci.expand.selectors import Selectors
from gridci.expand.usage import Usage
from gridci.expand.workflows import Workflows
from gridci.plan import Plan, Target
from gridci.repo import DEFAULT_NAMES
from gridci.spec import scalars
from gridci.spec.document import Targets
from gridci.spec.loader import Spec
from gridci.spec.lock import Locked, lock_path

_DEFAULT_PATHS = {
    "github": ".github/workflows",
    "gitlab": ".gitlab-ci.yml",
    "circleci": ".circleci/config.yml",
}


class Expansion(NamedTuple):
    """The plan, and the stages behind it for whoever has to say why."""

    plan: Plan
    workflows: Workflows


def expand(spec: Spec, files: Sequence[str], problems: Problems, locked: Locked | None = None) -> Expansion:
    """Errors and warnings go to `problems`; after an error, the plan is incomplete."""
    document = spec.document
    templates = build_axes(document, files, problems)
    for node in document.vars.values():
        with problems.collecting():
            list(templates.axes_in(node))  # finds the errors in a var that nothing uses
    context = Context(Selectors(templates, problems), problems, Usage(), memos={}, constants={})
    scope = Scope(context, {})
    matrices = Matrices(document, context.selectors, problems, locked)
    read = (*spec.files, lock_path(spec.path)) if matrices.chosen else spec.files
    inputs = tuple(posixpath.relpath(path.as_posix(), spec.root.as_posix()) for path in read)
    if not scalars.is_one_line(inputs[0]):  # it goes into the first line of every generated file
        raise error(f"the path {inputs[0]!a} is not one line of UTF-8 text", hint="rename the file or folder")
    workflows = Workflows(spec, inputs[0], matrices, context)
    plan = Plan(
        source=inputs[0],
        inputs=inputs,
        scripts=_scripts_folder(inputs[0]),
        targets=_targets(document.targets, scope),
        axes={
            name: {text: value.aliases for text, value in axis.items()}
            for name, axis in templates.axes.items()
        },
        failures=failure_classes(document, problems),
        workflows=workflows.build(),
        helper=find_runner(None, document, scope),
    )
    if not problems.failed:
        context.usage.warn(spec, matrices, {job.job for _, job in plan.jobs()}, problems)
    return Expansion(plan, workflows)


def _scripts_folder(source: str) -> str:
    """Matrix files that share a root each get a folder, so that none owns another's files."""
    if source in DEFAULT_NAMES:
        return ".gridci"
    stem = posixpath.splitext(source)[0]
    slug = names.slug(stem).lstrip("_")
    return f".gridci/{slug if slug and stem.isascii() else names.hashed(slug or 'matrix', source, 60)}"


def _targets(written: Targets, scope: Scope) -> dict[str, Target]:
    if not written.node:
        raise error(
            "`targets` is empty", written.at, "name at least one of `github`, `gitlab` and `circleci`"
        )
    targets = {}
    for name, default_path in _DEFAULT_PATHS.items():
        if options := getattr(written, name):
            targets[name] = Target(
                name,
                path=posixpath.normpath(scope.get(options.path, scalars.output_path) or default_path),
                retries=getattr(options, "retries", "loop"),
                pins={str(action): str(pin) for action, pin in getattr(options, "pins", {}).items()},
                version=getattr(options, "version", None),
                orbs={str(alias): str(orb) for alias, orb in getattr(options, "orbs", {}).items()},
            )
    for one, other in itertools.permutations(targets.values(), 2):
        if one.name != "github" and f"{other.path}/".lower().startswith(f"{one.path}/".lower()):
            hint = "give each its own `path`"
            raise error(f"two targets would write {one.path}", getattr(written, one.name).place("path"), hint)
    return targets
