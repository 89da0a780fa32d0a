"""Copies the work tree as a platform would check it out, had everything in it been committed."""

from __future__ import annotations

import os
import shutil
import stat
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gridci.common.diagnostics import error

# In a hook these name the user's repository, which neither our git nor a job's may write to.
REPOSITORY_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
)
_SETTINGS = (
    *("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.safecrlf=false"),
    *("user.name=gridci", "user.email=gridci@localhost"),
)
_NO_PUSHING = "/gridci-run-does-not-push"


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    commit: str
    branch: str

    def copy_to(self, copy: Path) -> None:
        shutil.copytree(self.folder, copy, symlinks=True, copy_function=self._copy_file)
        _ask(copy, "update-index", "-q", "--refresh")

    def _copy_file(self, source: str, copy: str) -> None:
        if source.startswith(f"{self.folder}/.git/objects/"):  # git never writes to these again
            with suppress(OSError):
                os.link(source, copy)
                return
        shutil.copy2(source, copy)


def take(top: Path, folder: Path) -> Snapshot:
    """Taken once, so that an edit during the run reaches no job."""
    folder.mkdir(parents=True)
    is_repository = (top / ".git").exists()
    head = _ask(top, "rev-parse", "--quiet", "--verify", "HEAD") if is_repository else ""
    branch = _ask(top, "branch", "--show-current") if is_repository else ""
    if head:
        _clone(top, folder, head, branch)
    else:
        _git(folder, "init", "--quiet", "--template=", f"--initial-branch={branch or 'main'}")
    where = () if is_repository else (f"--git-dir={folder}/.git", f"--work-tree={top}")
    listed = _git(top, *where, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in sorted(set(filter(None, listed.split("\0")))):
        if not (top / name).is_relative_to(folder.parent):
            _copy(top / name, folder / name)
    return Snapshot(folder, _commit(folder, head), branch)


def _clone(top: Path, folder: Path, head: str, branch: str) -> None:
    """The copy has every ref and its own objects, and no way back to the user's repository."""
    options = ("--quiet", "--mirror", "--no-hardlinks", "--dissociate", "--template=")
    _git(folder, "clone", *options, "--", str(top), ".git")
    _git(folder, "config", "--file=.git/config", "core.bare", "false")
    for remote in _git(folder, "remote").split():
        _git(folder, "config", "--remove-section", f"remote.{remote}")
    if url := _ask(top, "config", "remote.origin.url"):
        _git(folder, "remote", "add", "--", "origin", url)
        _git(folder, "config", "remote.origin.pushurl", _NO_PUSHING)
    if branch:
        _git(folder, "symbolic-ref", "HEAD", f"refs/heads/{branch}")
    else:
        _git(folder, "update-ref", "--no-deref", "HEAD", head)
    _git(folder, "read-tree", head)


def _copy(source: Path, copy: Path) -> None:
    # The index still lists a file that is gone, or whose folder has become a link.
    if not os.path.lexists(source) or Path(os.path.realpath(source.parent)) != source.parent:
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    if source.is_symlink() or source.is_file():
        shutil.copy2(source, copy, follow_symlinks=False)
    elif (source / ".git").exists():
        take(source, copy)
    elif source.is_dir():
        copy.mkdir(exist_ok=True)


def _commit(folder: Path, head: str) -> str:
    """Otherwise `git clean` would remove new files, and `git diff --exit-code` fail on every edit."""
    _git(folder, "add", "--all", "--force")
    tree = _git(folder, "write-tree").strip()
    if head and tree == _ask(folder, "rev-parse", "HEAD^{tree}"):
        return head
    parent = ("-p", head) if head else ()
    commit = _git(folder, "commit-tree", "--no-gpg-sign", *parent, "-m", "Uncommitted changes", tree).strip()
    _git(folder, "update-ref", "HEAD", commit)
    return commit


def remove(folder: Path) -> None:
    """As much as can be, including the folders that a step made read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def _ask(folder: Path, *arguments: str) -> str:
    """The answer, or nothing if git has none."""
    return _git(folder, *arguments, check=False).strip()


def _git(folder: Path, *arguments: str, check: bool = True) -> str:
    env = {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}
    command = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, start_new_session=True)
    except FileNotFoundError:
        raise error("cannot run git", hint="install git, or put it on PATH") from None
    if check and done.returncode:
        raise error(f"cannot copy the work tree: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout)
