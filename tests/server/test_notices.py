"""What the command line prints as notices reaches clients, and jobs' results last."""

import asyncio
import json
import logging

import pytest

from tests.server.serving import finished, ok, without_model
from truffler.ingest.enrich import Enricher
from truffler.server import notices, worker
from truffler.server.collection_folders import CollectionFolders
from truffler.server.job_log import JobLog
from truffler.workers.pool import ProcessPool


def test_a_short_request_gets_its_own_notices_without_the_servers_paths(start_server, tmp_path):
    editor = start_server(without_model(tmp_path / "birds")).client("editor", "/collections/birds")
    job = ok(editor.post("/uploads?wait=150", files={"files": ("long.txt", "Kiwis are birds. " * 3000)}))
    assert (job["state"], job["file"], job["file_count"]) == ("done", "long.txt", 1)
    [notice] = json.loads(editor.get("/export?format=xlsx").headers[notices.HEADER])
    assert "cut" in notice and str(tmp_path) not in notice
    assert notices.HEADER not in editor.get("/status").headers
    finished(editor.patch("/topic?wait=150", json={"words": "kiwis"}))
    assert ok(editor.get("/jobs?kind=upload&kind=add&limit=1")) == [job]


def test_the_header_stays_small_and_counts_what_it_leaves_out():
    value = notices.header_value([f"{n} नहीं\r\n" * 200 for n in range(50)])
    *shown, last = json.loads(value)
    assert value.isascii() and value.isprintable() and len(value) < 3000
    assert shown and last == f"Notices not shown: {50 - len(shown)}."


def test_a_notice_from_a_worker_process_is_logged_by_its_parent(caplog):
    async def run():
        async with ProcessPool(logger := logging.getLogger("truffler.reader"), 1) as pool:
            return await pool.run(logger.warning, "A cell is cut.")

    assert asyncio.run(run()) is None and caplog.messages == ["A cell is cut."]


def test_a_stopped_upload_keeps_its_list_however_many_other_jobs_follow(tmp_path, monkeypatch):
    collections = CollectionFolders(without_model(tmp_path / "birds"))
    job_log = JobLog(collections.state)
    (job_log.folder / "1").mkdir()
    (job_log.folder / "1" / "kiwi.txt").write_text("A bird.")
    (job_log.folder / "1" / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    job = job_log.add("1", "birds", "upload", "ada", {})

    def stopped(*_):
        job_log.move(job.id, "queued", "stopped")
        raise KeyboardInterrupt

    monkeypatch.setattr("truffler.workers.event_loop.run", lambda work, _: asyncio.run(work))
    monkeypatch.setattr(Enricher, "drain", stopped)
    with pytest.raises(KeyboardInterrupt):
        worker.work(collections, job_log, job)
    for id in range(2, 30):
        job_log.end(job_log.add(str(id), "birds", "topic", "ada", {}))
    job = job_log.get("1")
    assert (job.state, len(job.result.new), job.notices) == ("stopped", 1, [])
    assert [problem.item for problem in job.result.problems] == ["broken.pdf"]
    assert len(job_log.latest("birds", "topic", limit=100)) == 20
