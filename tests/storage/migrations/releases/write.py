"""Has a release write an installation, and packs it here for `test_releases.py`. Run it once for each new format.

    mkdir -p /tmp/release/ticketseg && git archive COMMIT | tar -x -C /tmp/release/ticketseg
    TICKETSEG_DATABASE_URL=postgresql://... python write.py /tmp/release COMMIT

It uses only what users do: the commands and the HTTP API. `model/` is a tiny network that 09545e6 trained from
nothing on invented texts, with its `fit` and `save_tagger`.
"""

import json
import os
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psycopg

HERE = Path(__file__).resolve().parent
SCHEMA = "written_by_release"
# An editable install of today's code would win over the release.
ONLY_THE_RELEASE = """import sys
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder).lower()]
sys.path[:] = [path for path in sys.path if "editable" not in path]
"""
CORRECTIONS = {"missed": [("it says kaput", "error")], "mistaken": []}


def write(environment, folder):
    def command(*arguments):
        line = [sys.executable, "-m", "ticketseg.console", *map(str, arguments)]
        done = subprocess.run(line, env=environment, cwd=folder, stdout=subprocess.PIPE, check=True)
        return [json.loads(row) for row in done.stdout.splitlines() if row.startswith(b"{")]

    def group(words):
        [found] = command("errors", "--search", words)
        return found["fingerprint"]

    command("articles", "import", HERE / "articles.jsonl")
    command("run", HERE / "events.jsonl", "--suggest")
    command("errors", "rename", group("disk"), "Storage outage")
    command("errors", "mute", group("paper"))
    command("errors", "merge", group("volume"), "--into", group("Storage outage"))
    command("erase", "erased")
    with serving(environment, folder) as client:
        for ticket_id, marked in CORRECTIONS.items():
            name = {"source": "default", "ticket_id": ticket_id}
            part = client.get("ticket", params=name).json()["parts"][-1]
            places = [(part["text"].index(words), len(words), label) for words, label in marked]
            spans = [{"start": start, "end": start + length, "label": label} for start, length, label in places]
            correction = name | {"part_id": part["part_id"], "text_version": part["text_version"], "spans": spans}
            client.put("corrections", json=correction).raise_for_status()
    shown = [("segments",), ("errors",), ("errors", "--muted"), ("corrections",), ("similar", "--ticket", "disk-2")]
    (folder / "shown.json").write_text(json.dumps({" ".join(one): command(*one) for one in shown}, indent=1))


@contextmanager
def serving(environment, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    line = [sys.executable, "-m", "ticketseg.console", "serve", "--no-pipeline", "--port", str(port)]
    with subprocess.Popen(line, env=environment, cwd=folder) as server:
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/v1/", timeout=60) as client:
                while server.poll() is None:
                    with suppress(httpx.ConnectError):
                        client.get("tickets")
                        break
                    time.sleep(0.5)
                yield client
        finally:
            server.terminate()


def main(release, commit):
    Path(release, "sitecustomize.py").write_text(ONLY_THE_RELEASE)
    url = os.environ["TICKETSEG_DATABASE_URL"]
    base = {name: value for name, value in os.environ.items() if not name.startswith("TICKETSEG_")}
    base |= {"PYTHONPATH": release, "TICKETSEG_MODEL": str(HERE / "model"), "TICKETSEG_INDEX_PATH": "index"}
    with tempfile.TemporaryDirectory() as scratch, psycopg.connect(url, autocommit=True) as server:
        sqlite, postgresql = (Path(scratch, kind) for kind in ("sqlite", "postgresql"))
        sqlite.mkdir()
        write(base | {"TICKETSEG_DATABASE_URL": "sqlite:///tickets.db"}, sqlite)
        postgresql.mkdir()
        server.execute(f"DROP SCHEMA IF EXISTS {SCHEMA} CASCADE")
        write(base | {"TICKETSEG_DATABASE_URL": url, "TICKETSEG_DATABASE_SCHEMA": SCHEMA}, postgresql)
        dump = ["pg_dump", "--dbname", url, "--schema", SCHEMA, "--no-owner", "--inserts"]
        subprocess.run([*dump, "--file", postgresql / "dump.sql"], check=True)
        [(identity,)] = server.execute(f"SELECT current_database() || ' ' || '{SCHEMA}.installation'::regclass::oid")
        (postgresql / "copy-identity").write_text(identity)
        with tarfile.open(HERE / f"{commit}.tar.xz", "w:xz") as packed:
            for folder in (sqlite, postgresql):
                packed.add(folder, folder.name)


if __name__ == "__main__":
    main(*sys.argv[1:])
