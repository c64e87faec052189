"""Runs each fuzzer briefly. For a longer search, run tests/fuzz/run itself."""

import re
import shutil
from pathlib import Path

import pytest

from support import ROOT, run

TARGETS = {path.stem for path in ROOT.glob("tests/fuzz/*.c") if "\nfuzz_one (" in path.read_text()}


def has_libfuzzer():
    clang = shutil.which("clang-14") or shutil.which("clang")
    runtime = clang and run(clang, "-print-resource-dir").stdout.decode().strip()
    return runtime and any(Path(runtime).glob("lib/*/libclang_rt.fuzzer*"))


@pytest.mark.slow
def test_no_fuzzer_finds_a_fault():
    if not has_libfuzzer():
        pytest.skip("clang's libFuzzer is not installed; on Debian it is in libclang-rt-14-dev")
    done = run(ROOT / "tests/fuzz/run", 2, check=False)
    report = done.stdout.decode(errors="replace")
    assert done.returncode == 0, report + done.errors
    assert set(re.findall(r"(?m)^(\S+): \d+ inputs, \d+ edges, no fault$", report)) == TARGETS
