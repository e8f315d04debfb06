"""A virtual environment for gensim, which has no wheel for Python 3.14 and whose C sources don't compile for it.

Run as a module, this installs the environment inside the current one, for use without a network.
"""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from moodstream.errors import MoodstreamError

_REQUIREMENT = "gensim==4.4.0"
_PYTHON_VERSIONS = ">=3.11,<3.14"
_PREINSTALLED_DIRECTORY = Path(sys.prefix, "gensim")


def get_gensim_python(scratch_directory: Path) -> Path:
    """Returns an interpreter that can import gensim, creating an environment in `scratch_directory` if none has it."""
    if find_spec("gensim"):
        return Path(sys.executable)
    if (preinstalled_python := _PREINSTALLED_DIRECTORY / "bin/python").exists():
        return preinstalled_python
    return create_environment(scratch_directory)


def create_environment(directory: Path) -> Path:
    """Returns the environment's interpreter. uv downloads a base interpreter only if it finds none installed."""
    from uv import find_uv_bin

    # pyenv's shims run only the selected version, so its installation directories are searched too.
    pyenv_root = Path(os.environ.get("PYENV_ROOT") or "~/.pyenv").expanduser()
    search_path = [*os.get_exec_path(), *map(str, sorted(pyenv_root.glob("versions/3.1*/bin"), reverse=True))]
    commands = (
        ["venv", "--no-project", f"--python={_PYTHON_VERSIONS}", str(directory)],
        ["pip", "install", f"--python={directory}", "--only-binary=:all:", _REQUIREMENT],
    )
    for arguments in commands:
        environment = os.environ | {"PATH": os.pathsep.join(search_path)}
        if subprocess.call([find_uv_bin(), "--quiet", *arguments], env=environment):
            raise MoodstreamError(
                f"can't install {_REQUIREMENT}, which needs a package index and Python {_PYTHON_VERSIONS} "
                "on PATH or under pyenv; uv's error is above"
            )
    return directory / "bin/python"


if __name__ == "__main__":
    create_environment(_PREINSTALLED_DIRECTORY)
