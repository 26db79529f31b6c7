"""Checks of what verify concludes."""

import re

AUTO = "--schedule=auto"


def assert_verdict(report, verdict, reason=""):
    assert (report["verdict"], report["ok"]) == (verdict, verdict == "ok"), report
    assert bool(report["reasons"] or report["hazards"]) == (verdict != "ok"), report
    assert re.search(reason, "\n".join(report["reasons"])), report
