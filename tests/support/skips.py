"""Which skips .ci/run accepts.

It provides every package, driver and data file, so a plain pytest.skip() there is a failure. A test
that no set-up could make run calls rule_out() instead, and is listed.
"""

import enum
import re

import pytest


class Obstacle(enum.Enum):
    HARDWARE = "this hardware or its kernel"
    HUB = "the model hub"


def rule_out(obstacle, reason):
    __tracebackhide__ = True
    skip = pytest.skip.Exception(reason)
    skip.obstacle = obstacle
    raise skip


def skip_as_c_test_did(output):
    """A C test that skips exits with 0, and says so only in its output. The tag in brackets is from
    RULE_OUT_FOR_HARDWARE in testing.h."""
    __tracebackhide__ = True
    if skip := re.search(r"^ok .* # SKIP ?(?:\[([A-Z]+)\] )?(.*)", output, re.MULTILINE):
        tag, reason = skip.groups()
        if tag:
            rule_out(Obstacle[tag], reason)
        pytest.skip(reason)


def reason_of(report):
    _path, _line, message = report.longrepr
    return message.removeprefix("Skipped: ")


def fail_instead(report):
    report.longrepr = f"It skipped, but should have run: {reason_of(report)}"
    report.outcome = "failed"


class StrictSkips:
    """The plugin behind --strict-skips."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call):
        report = yield
        # pytest reports an expected failure as skipped, too.
        if report.skipped and not hasattr(report, "wasxfail"):
            if obstacle := getattr(call.excinfo.value, "obstacle", None):
                # A string, as xdist sends the report from one process to another.
                report.obstacle = obstacle.name
            else:
                fail_instead(report)
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self):
        report = yield
        if report.skipped:
            fail_instead(report)
        return report

    def pytest_terminal_summary(self, terminalreporter):
        skipped = terminalreporter.stats.get("skipped", [])
        for obstacle in Obstacle:
            lines = [f"{r.nodeid}: {reason_of(r)}" for r in skipped if r.obstacle == obstacle.name]
            if lines:
                terminalreporter.section(f"ruled out by {obstacle.value}")
                terminalreporter.line("\n".join(sorted(lines)))
