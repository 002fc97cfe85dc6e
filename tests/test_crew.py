import os
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from potato.crew import Crew

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def pids_once_shared(crew):
    """The process that did each of four parts, once two of them have."""
    while len(set(pids := crew.map(os.readlink, ["/proc/self"] * 4))) < 2:
        time.sleep(0.05)
    return list(map(int, pids))


def test_work_is_shared_in_order_and_an_error_reaches_the_caller():
    with closing(Crew(1)) as crew:
        assert crew.map(str.upper, list("abcde")) == list("ABCDE")
        pids = pids_once_shared(crew)
        assert pids[:2] == [os.getpid()] * 2
        assert crew.map(str.upper, list("abcde")) == list("ABCDE")
        with pytest.raises(ValueError, match="four"):
            crew.map(int, ["1", "2", "3", "four"])
    assert not psutil.pid_exists(pids[-1])


def test_a_killed_worker_loses_no_work_and_is_replaced():
    with closing(Crew(1)) as crew:
        lost = pids_once_shared(crew)[-1]
        psutil.Process(lost).kill()
        assert crew.map(str.upper, list("abcd")) == list("ABCD")
        assert pids_once_shared(crew)[-1] != lost


def test_workers_end_when_their_parent_is_killed():
    program = (
        "from potato.crew import Crew; from tests.test_crew import pids_once_shared;"
        "crew = Crew(1); print(pids_once_shared(crew)[-1], flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        assert parent.stdout.read() == b"", "the worker held the pipe open until it ended"
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE
