"""Runs each case of the C tests, so that one command and one count cover both languages."""

import re

import pytest

from support import BUILD, run
from support.skips import skip_as_c_test_did

CASES = [
    pytest.param(program, case, id=program.name + case)
    for program in sorted(BUILD.glob("tests/test-*"))
    if program.is_file()
    # Newer GLibs list the cases as comments.
    for case in re.findall(r"(?m)^(?:# )?(/.*)", run(program, "-l").stdout.decode())
]
assert CASES, "the C tests are not built"


@pytest.mark.parametrize(("program", "case"), CASES)
def test_c(program, case, small_bert, small_whisper):
    models = {"RLX_TEST_ENCODER": small_bert, "RLX_TEST_AUDIO_ENCODER": small_whisper}
    done = run(program, "-p", case, env=models, check=False, timeout=120)
    assert done.returncode == 0, done.stdout.decode() + done.errors
    skip_as_c_test_did(done.stdout.decode())
