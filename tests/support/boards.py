"""What tests need of tools/boards."""

import pytest

from tools.boards import build


def require_emulator():
    if missing := build.missing_programs():
        pytest.skip(f"{', '.join(missing)} not found; docs/board-compilers.md has the packages")
