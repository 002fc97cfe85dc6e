import re
import threading

import pytest

from tests.support import potato
from tests.support.site import IMAGE, PNG, Site, minimal_trace, tool_span

OPTIONS = {"redaction": {"enabled": True}}


def fill(site):
    client = site.start(**OPTIONS).client("admin")
    client.add(
        minimal_trace("t\0", tool_span("shot", {"n": 2**64}, IMAGE), input="退款 a@example.org")
    )
    client.submit("t\0", verdict="bad")
    return client


def assert_whole(copy, original):
    """The old token, labels, search, images and placeholders work, and so do new rows."""
    client = copy.start(**OPTIONS).anonymous(headers=original.headers)
    record = client.get("/api/traces/t%00").json()
    assert record == original.get("/api/traces/t%00").json()
    assert client.exported()[0]["answers"] == {"verdict": "bad"}
    src = record["steps"][2]["screenshot"]
    assert client.get("/api/traces/t%00/media", params={"src": src}).content == PNG
    client.add(minimal_trace("new", input="退款 a@example.org"))
    assert client.found(q=record["task_description"]) == ["t\0", "new"]
    copy.client("newcomer").submit("t\0")
    copy.close()


@pytest.mark.parametrize("into", ["sqlite", "postgres"])
def test_a_backup_of_a_busy_project_restores_into_either_database(
    site, tmp_path_factory, request, into
):
    client, backup, done = fill(site), site.folder / "backup.zip", threading.Event()

    def keep_saving():
        while not done.wait(0.02):
            client.submit("t\0", verdict="bad")

    saver = threading.Thread(target=keep_saving)
    saver.start()
    backed_up = potato("backup", site.config, "-o", backup)
    done.set()
    saver.join()
    assert backed_up.returncode == 0, backed_up.stderr

    url = request.getfixturevalue("postgres").new_database() if into == "postgres" else None
    copy = Site(tmp_path_factory.mktemp("restored"), {"database_url": url}).start(**OPTIONS)
    restored = potato("restore", copy.config, backup)
    assert re.search(r"1 item, [1-9][\d,]* saves?, 1 user", restored.stderr)
    assert "holds a project already" in potato("restore", copy.config, backup).stderr
    assert_whole(copy, client)


def test_one_command_moves_a_project_to_postgres(sqlite_site, postgres):
    client, url = fill(sqlite_site), postgres.new_database()
    assert "read back and match" in potato("migrate", sqlite_site.config, "--to", url).stderr
    (sqlite_site.folder / "annotation_output" / "redaction.key").unlink()
    assert_whole(Site(sqlite_site.folder, {"database_url": url}), client)


def test_a_damaged_backup_is_refused(sqlite_site):
    fill(sqlite_site)
    backup = sqlite_site.folder / "backup.zip"
    potato("backup", sqlite_site.config, "-o", backup)
    backup.write_bytes(backup.read_bytes()[:-200])
    done = potato("restore", sqlite_site.config, backup)
    assert done.returncode == 1 and "not a whole backup" in done.stderr
