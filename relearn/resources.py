"""The folders that ship beside the code."""

from pathlib import Path
from typing import Literal


def bundled(folder: Literal["grammars", "kb"]) -> Path:
    """A wheel holds these folders inside the package; a checkout holds them next to it."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
