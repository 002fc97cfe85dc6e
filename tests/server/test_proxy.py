"""The nginx snippet of docs/deployment.md, in a real nginx."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.support import eventually, need
from tests.support.server import PASSWORD, Server, item_url, write_project
from tests.support.site import SCHEMES

IDS = ["plain", "a/b c?#%25.中", "x//y"]
PAGE = Path(__file__).parents[2] / "docs/deployment.md"
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@pytest.fixture
def proxied(tmp_path):
    """A signed-in client of the public address."""
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    need(nginx, "nginx is not installed")
    items = [{"id": one, "task_description": "Go"} for one in IDS]
    config = write_project(
        tmp_path, items, annotation_schemes=SCHEMES, allowed_hosts=["evals.example.com"]
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with Server(config) as server:
        snippet = re.search(r"```nginx\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1]
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
            f"http {{ access_log off; {''.join(f'{one}_temp_path {one};' for one in TEMPORARY)}\n"
            f"server {{ listen 127.0.0.1:{port};\n{snippet.replace('8000', str(server.port))} }} }}"
        )
        process = subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
        try:
            eventually((tmp_path / "nginx.pid").exists)
            url, host = f"http://127.0.0.1:{port}/team/evals", {"Host": "evals.example.com"}
            with httpx.Client(base_url=url, headers=host, timeout=60) as client:
                account = {"username": "ana", "password": PASSWORD}
                client.post("/api/auth/register", json=account).raise_for_status()
                yield client
        finally:
            process.terminate()
            process.wait()


def test_any_id_is_read_and_saved_under_the_prefix(proxied):
    assert '<base href="../"' in proxied.get("/team/agreement").text
    for item_id in IDS:
        assert proxied.get(item_url(item_id)).json()["item_id"] == item_id
        body = {"answers": {"note": "é" * 90_000}, "submit": True}
        assert proxied.put(item_url(item_id, "/annotation"), json=body).status_code == 200
    found = proxied.get("/api/queue", params={"q": "b c?#"}).json()["items"]
    assert [one["item_id"] for one in found] == [IDS[1]]
