"""--strict-skips, on a small suite of its own that has every kind of skip."""

import http.server
import re
import shutil
import sys
import threading

import pytest

from support import ROOT, run

IMPORTS = """
import pytest
from support import data, hub_model, run
from support.skips import Obstacle, rule_out, skip_as_c_test_did
"""
RULED_OUT = """
@pytest.fixture(scope="session")
def abacus(): rule_out(Obstacle.HARDWARE, "no abacus")
def test_first_user_of_a_fixture(abacus): pass
def test_next_user_of_a_fixture(abacus): pass
def test_refused_model(): hub_model("team/model")
def test_c_hardware(): skip_as_c_test_did(run("./cases", "-p", "/hardware").stdout.decode())
def test_c_passing(): skip_as_c_test_did(run("./cases", "-p", "/passing").stdout.decode())
@pytest.mark.xfail
def test_expected_failure(): assert False
"""
SHOULD_HAVE_RUN = """
@pytest.fixture
def package(): pytest.skip("no package")
def test_fixture(package): pass
def test_same_words(): pytest.skip("no abacus")
@pytest.mark.skipif(True, reason="no program")
def test_mark(): pass
def test_data(): data("speech")
def test_c_plain(): skip_as_c_test_did(run("./cases", "-p", "/plain").stdout.decode())
"""
C_CASES = """
#include "support/testing.h"
static void hardware (void) { RULE_OUT_FOR_HARDWARE ("one core"); }
static void plain (void) { g_test_skip ("no library"); }
static void passing (void) { }
int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  ADD_TEST (hardware); ADD_TEST (plain); ADD_TEST (passing);
  return g_test_run ();
}
"""


class RefusingHub(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403)


@pytest.fixture
def suite(tmp_path):
    """Returns pytest's status and output."""
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_ruled_out.py").write_text(IMPORTS + RULED_OUT)
    (tmp_path / "test_wrong.py").write_text(IMPORTS + SHOULD_HAVE_RUN)
    (tmp_path / "test_module.py").write_text(IMPORTS + "pytest.importorskip('no_such_package')")
    flags = run("pkg-config", "--cflags", "--libs", "glib-2.0").stdout.decode().split()
    run("cc", "-xc", "-", f"-I{ROOT}/tests", *flags, "-o", tmp_path / "cases", input=C_CASES)

    with http.server.HTTPServer(("127.0.0.1", 0), RefusingHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = dict.fromkeys(["PYTEST_ADDOPTS", "RLX_TEST_DATA", "HF_HUB_OFFLINE"])
        env |= {"PYTHONPATH": ROOT / "tests"}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": tmp_path / "hub"}

        def start(*arguments):
            command = [sys.executable, "-m", "pytest", "-q", "-rfE", *arguments]
            done = run(*command, env=env, cwd=tmp_path, check=False)
            return done.returncode, done.stdout.decode()

        yield start
        hub.shutdown()


@pytest.mark.parametrize("workers", [0, 2])
def test_a_skip_fails_unless_its_test_is_ruled_out(suite, workers):
    status, output = suite("--strict-skips", "--continue-on-collection-errors", f"-n{workers}")
    failed = set(re.findall(r"(?m)^(?:FAILED|ERROR) (?:\S+::)?(\w+)", output))
    assert failed == {"test_module", *re.findall(r"def (test_\w+)", SHOULD_HAVE_RUN)}
    assert status == 1 and "should have run: RLX_TEST_DATA is not set" in output


def test_what_is_ruled_out_is_listed_by_its_obstacle(suite):
    status, output = suite("--strict-skips", "-n2", "test_ruled_out.py")
    *lines, counts = [line.strip("= ") for line in output.splitlines()[-7:]]
    assert lines[:5] == [
        "ruled out by this hardware or its kernel",
        "test_ruled_out.py::test_c_hardware: one core",
        "test_ruled_out.py::test_first_user_of_a_fixture: no abacus",
        "test_ruled_out.py::test_next_user_of_a_fixture: no abacus",
        "ruled out by the model hub",
    ]
    assert lines[5].startswith("test_ruled_out.py::test_refused_model: team/model cannot be")
    assert status == 0 and counts.startswith("1 passed, 4 skipped, 1 xfailed")


def test_without_the_option_any_test_may_skip(suite):
    status, output = suite()
    assert status == 0 and "1 passed, 10 skipped, 1 xfailed" in output
