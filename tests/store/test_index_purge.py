import threading
import zipfile
from pathlib import Path

import pytest

from potato.services.backup import back_up
from potato.store.index_purge import Purger
from tests.support.spans import export, root, tool, trace_id

WORD = "qzvkwhxtrplmnbdf"
# The index leaves out the letters that a word shares with the one before it.
TRACE_OF_IT = WORD[3:].encode()


def label_it_later(client):
    export(client, tool(1, 3, arguments={"password": WORD}))


def delete_its_trace(client):
    client.delete(f"/api/traces/{trace_id(1)}").raise_for_status()


@pytest.mark.parametrize("remove", [label_it_later, delete_its_trace])
def test_a_removed_word_leaves_the_store_and_its_backups(sqlite_site, tmp_path, remove):
    client = sqlite_site.start().client("admin")
    project = sqlite_site.project
    store = Path(project.database.name)

    def on_disk():
        return b"".join(file.read_bytes() for file in store.parent.glob(f"{store.name}*"))

    export(client, root(1), tool(1, 2, result=f"saw {WORD}"))
    for number in range(2, 40):
        export(client, root(number), tool(number, 2))
    assert TRACE_OF_IT in on_disk()
    remove(client)
    back_up(project, tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert TRACE_OF_IT not in backup.read("store.sqlite")
    Purger(project.database, threading.Event()).work()
    assert TRACE_OF_IT not in on_disk()
    assert len(client.found(q="found", limit=100)) >= 38
