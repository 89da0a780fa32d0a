"""The shape of the whole file, its workflows and its targets."""

import re
from typing import Annotated

from gridci.common.diagnostics import Location, error
from gridci.spec.fields import (
    Block,
    Data,
    Identifier,
    Label,
    Line,
    Many,
    Model,
    Name,
    Pattern,
    RelativePath,
    Script,
    Switch,
    Table,
    Title,
    as_list,
    choice,
    constant,
    expect,
    key,
)
from gridci.spec.jobs import Defaults, Runner, Targeted
from gridci.spec.matrices import AxisField, Matrix, Rule
from gridci.spec.nodes import Mapping, Node, Scalar, Sequence, mapping

FORMAT_VERSION = 1


class Switches(Model):
    """A mapping in which naming a key turns it on, so that a list of names says the same."""

    @classmethod
    def expand_shorthand(cls, node: Node) -> Node:
        assert node is not None
        named = (
            node if isinstance(node, Mapping) else {expect(n, Scalar, "a name"): None for n in as_list(node)}
        )
        made = Mapping({name: mapping(name.at) if value is None else value for name, value in named.items()})
        made.at = node.at
        return made


class MergeGroup(Model):
    noun = "`merge_group`"
    branches: Many[Pattern] = key("The branches merged into. Default: all.", ["main"], ())


class PullRequest(MergeGroup):
    noun = "`pull_request`"
    paths: Many[Pattern] = key("Run only if one of these changed.", ["src/**"], ())
    paths_ignore: Many[Pattern] = key("Changes that do not count.", ["docs/**"], ())


class Push(PullRequest):
    noun = "`push`"
    branches: Many[Pattern] = key("The branches pushed to. With no `tags` either: all.", ["main"], ())
    tags: Many[Pattern] = key("The tags pushed.", ["v*"], ())


class Manual(Model):
    noun = "`manual`"


class Schedule(Model):
    noun = "a schedule"
    cron: Line = key(
        "Five cron fields, in UTC. `H` is a stable hash of the workflow's name.", "H 3 * * *", ...
    )

    repository: Line | None = key(
        "Run on schedule in this repository, and not in its forks.", "example/project"
    )

    @classmethod
    def expand_shorthand(cls, node: Node) -> Node:
        return mapping(node.at, cron=node) if isinstance(node, Scalar) else node


class Triggers(Switches):
    noun = "`on`"
    pull_request: PullRequest | None = key("On pull and merge requests.", {}, alias="pull_request")
    push: Push | None = key("On pushes of branches and tags.", {"branches": ["main"]})
    merge_group: MergeGroup | None = key("In a merge queue or merge train.", {}, alias="merge_group")
    schedule: Many[Schedule] = key("At these times.", "H 3 * * *", ())
    manual: Manual | None = key("By hand, for all jobs or a selection.", {})


class Workflow(Targeted):
    noun = "a workflow"
    on: Triggers = key("When it runs.", {"pull_request": {}}, ...)
    jobs: Many[Name] | None = key("Its jobs. Default: all.", ["lint", "test"])
    matrix: Name | None = key("The matrix of jobs that name none.", "quick")
    each: Name | None = key("Make one workflow for each value of this axis.", "example")
    gate: Switch = key("False drops the gate job, and leaves path filters to the platform.", False, True)


def _pin(text: str, at: Location) -> str:
    if not re.fullmatch(r"[\w./-]+( +# ?[\w.+-]+)?", text, re.ASCII):
        raise error(f"`{text}` is not a commit or tag", at, 'write it like "<40 hex digits> # v7.0.1"')
    return text


def _server_version(text: str, at: Location) -> tuple[int, ...]:
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,3}){0,2}", text):
        raise error(f"`{text}` is not a version", at, "write it like `19.1`")
    return tuple(map(int, text.split(".")))


class TargetOptions(Model):
    noun = "a target's options"
    path: RelativePath | None = key("The file to write; for GitHub, the folder.", "ci/generated.yml")


class GitHubOptions(TargetOptions):
    retries: Annotated[str, choice("kind of retries", "chain", "loop")] = key(
        "`chain` makes each attempt a step; `loop` folds them into one.", "loop", "chain"
    )
    pins: Table[Name, Annotated[Scalar, constant(_pin)]] = key(
        "The commit to use for an action, with its tag as a comment.",
        {"actions/checkout": "3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1"},
        {},
    )


class GitLabOptions(TargetOptions):
    version: Annotated[tuple[int, ...], constant(_server_version)] | None = key(
        "The server's version, which decides the retry reasons it knows.", "19.1"
    )


class CircleCIOptions(TargetOptions):
    orbs: Table[Label, Name] = key("Orbs that `circleci:` steps use.", {"gke": "circleci/gcp-gke@2.1.0"}, {})


class Targets(Switches):
    noun = "`targets`"
    github: GitHubOptions | None = key("Write GitHub Actions workflows.", {"retries": "loop"})
    gitlab: GitLabOptions | None = key("Write a GitLab CI pipeline.", {"version": "19.1"})
    circleci: CircleCIOptions | None = key("Write a CircleCI configuration.", {})


class Freshness(Model):
    noun = "`freshness`"
    install: Script = key("The command that installs gridci.", "pip install ./tools/gridci", ...)
    review: Switch = key("Also publish `gridci diff` on each pull request.", True, False)
    runner: Line | None = key("Where the check runs. Default: linux.", "linux")
    image: Line | None = key("The container image to run it in.", "python:3.12")


def check_version(node: Node) -> None:
    """Runs before all else, since a newer format may differ in any way."""
    if node is None or node == str(FORMAT_VERSION):
        return
    if isinstance(node, Scalar) and re.fullmatch(r"[0-9]{1,9}", node) and int(node) > FORMAT_VERSION:
        message = f"this file has format version {node}, and this gridci reads up to {FORMAT_VERSION}"
        raise error(message, node.at, "upgrade gridci")
    found = (
        "a list" if isinstance(node, Sequence) else "a mapping" if isinstance(node, Mapping) else f"`{node}`"
    )
    raise error(f"unknown format version {found}", node.at, f"write `version: {FORMAT_VERSION}`")


class Document(Model):
    noun = "the matrix file"
    version: Annotated[Scalar, constant(lambda text, at: text, {"enum": [1, "1"]})] = key(
        "The version of this file format.", FORMAT_VERSION, ...
    )
    targets: Targets = key("The platforms to compile for.", ["github", "gitlab", "circleci"], ...)
    root: Name | None = key("The project's root, from this file's folder.", "..")
    include: Many[Name] = key("Further files with parts of this matrix.", ["ci/jobs.yaml"], ())
    axes: Table[Identifier, AxisField] = key("What the matrix varies.", {"python": ["3.12", "3.13"]}, {})
    vars: Table[Identifier, Data] = key("Named values for templates.", {"pytest": "pytest -v"}, {})
    rules: Many[Rule] = key("What holds in every matrix.", [{"exclude": {"os": "macos"}}], ())
    matrices: Table[Name, Matrix] = key("Named sets of cells.", {"quick": {"base": {"python": "*"}}}, {})
    runners: Table[Name, Runner] = key("Kinds of machine.", {"big": {"github": {"runs-on": "big"}}}, {})
    defaults: Defaults | None = key("Defaults for every step.", {"timeout": "10m"})
    failures: Table[Label, Name] = key(
        "Classes of failure, each a POSIX extended expression for the log.", {"quota": "Quota.*exceeded"}, {}
    )
    jobs: Table[Title, Block] = key(
        "What runs on each cell. A name that starts with a dot is only for `extends`.",
        {"test": {"steps": [{"name": "Unit", "run": "pytest"}]}},
        ...,
    )
    workflows: Table[Title, Workflow] = key(
        "When jobs run. Default: `ci`, on pull requests and pushes to main.",
        {"ci": {"on": ["pull_request"]}},
        {},
    )
    freshness: Freshness | None = key(
        "Add a first job that fails if the generated files are stale.", {"install": "pip install ./gridci"}
    )
