import pytest

pytest.register_assert_rewrite("tests.hw.conformance", "tests.rigs.remote_daemon")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


def _fail_if_skipped(report):
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"A rig test may not be skipped: {report.longrepr}"
    return report
