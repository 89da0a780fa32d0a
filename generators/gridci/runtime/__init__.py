"""The shell scripts that pipelines call, and how a plan's jobs call them."""

import re
from collections.abc import Iterable
from pathlib import Path

_FOLDER = Path(__file__).parent


def scripts_for(callers: Iterable[str], folder: str) -> dict[str, str]:
    """By file name, each script that these texts call in `folder`, and all that those use in turn."""
    known = {path.name for path in _FOLDER.glob("*.sh")}
    wanted = [name for text in callers for name in set(re.findall(rf"{re.escape(folder)}/(\w+\.sh)", text))]
    scripts: dict[str, str] = {}
    while wanted:
        if (name := wanted.pop()) in known and name not in scripts:
            scripts[name] = (_FOLDER / name).read_text(encoding="utf-8")
            wanted += re.findall(r"/(\w+\.sh)", scripts[name])
    return dict(sorted(scripts.items()))
