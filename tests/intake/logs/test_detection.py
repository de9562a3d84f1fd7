import csv
import gzip
import json
import random
from pathlib import Path

import pytest

from ticketseg.intake.logs.detection import is_log

DATA = Path(__file__).parents[4] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs the public data sets")

LOG_LINES = [
    "Mar  1 09:00:00 web1 sshd[812]: Connection closed",
    "okt. 29 11:04:51 laptop kernel: usb 1-1: new device",
    "<34>1 2026-03-01T09:00:00.003Z web1 su - ID47 - denied",
    "[   12.345678] usb 1-2: reset",
    "2026-03-01 09:00:00,123 INFO [main] shop.Cart: loaded",
    "26/03/01 09:00:00 WARN shop.Cart: slow",
    "2026-03-01 09:00:00, Info                  Setup    Session started",
    "2026/03/01 09:00:00 [error] 7#7: *1 connect() failed",
    "[Sun Mar 01 09:00:00.123456 2026] [core:warn] [pid 4] variable is not defined",
    '10.0.0.1 - ana [01/Mar/2026:09:00:00 +0000] "GET / HTTP/1.1" 200 12',
    "03-01 09:00:00.123  101  102 D Cart: loaded",
    "E/Cart    (  101): not loaded",
    "3/1/2026 9:00:00 AM Service started",
    "20260301-9:0:5:12|Cart|77|loaded",
    "260301 090000 12 INFO shop.Cart: loaded",
    "1772355600.123 GET /cart",
    "- 1772355600 2026.03.01 rack4 2026-03-01-09.00.00.123456 rack4 KERNEL INFO corrected",
    "9001 node-4 unix.hw state_change 1772355600 1 Fan is back",
    "77 Switch-0A module link 1772355600 -1 link is up",
    "I0301 09:00:00.123456       1 cart.go:12] loaded",
    "[INFO] Building shop 1.0",
    "WARNING:root:disk is nearly full",
    "09:00:00.123 [main] DEBUG shop.Cart - loaded",
    "web_1  | [2026-03-01 09:00:00,123][PID:1][INFO] ready",
    '{"time":"2026-03-01T09:00:00Z","level":"info","msg":"ready"}',
    '{"level":30,"time":1772355600000,"msg":"ready"}',
    'time="2026-03-01T09:00:00Z" level=info msg="ready"',
    "npm ERR! code E404",
]
OTHER_TEXTS = [
    "",
    "sudo apt-get install nginx",
    "date -d '2026-03-01 09:00:00' +%s",
    "INSERT INTO runs VALUES ('2026-03-01 09:00:00', 'ok');",
    'log.info("2026-03-01 09:00:00 started")',
    "# written 2026-03-01 09:00:00 by the installer\nport = 80",
    "[server]\nlevel = INFO\nport = 80",
    "[debug]\nenabled = true",
    "DEBUG = True\nALLOWED_HOSTS = []",
    "DEBUG: true\nPORT: 80",
    "0 9 * * 1 /usr/bin/backup",
    "hwaddress ether 00:11:22:33:44:55",
    "00:02.0 VGA compatible controller",
    "-rw-r--r-- 1 ana ana 12 2026-03-01 09:00:00.000 +0000 notes.txt",
    '{"name": "shop", "version": "1.0", "message": "hello"}',
    "Sun Mar  1 09:00:00 UTC 2026",
    "java.lang.IllegalStateException: closed\n\tat shop.Cart.add(Cart.java:3)",
]


@pytest.mark.parametrize("line", LOG_LINES)
def test_log_lines_are_found_alone_in_numbers_and_quoted(line):
    assert is_log(line)
    assert is_log("\r\n".join([line] * 30))
    assert is_log(f"> {line}\n> {line}")


@pytest.mark.parametrize("text", OTHER_TEXTS)
def test_code_configuration_and_output_are_not_logs(text):
    assert not is_log(text)


def test_a_record_stays_a_log_with_its_trace_below_it():
    assert is_log(f"{LOG_LINES[4]}\njava.io.IOException: closed" + "\n\tat shop.Cart.add(Cart.java:3)" * 50)


def test_one_log_line_does_not_make_a_script_a_log():
    assert not is_log("\n".join([LOG_LINES[0], *["cp a b"] * 20]))


@needs_data
def test_loghub_excerpts_are_found():
    with gzip.open(DATA / "loghub" / "lines.jsonl.gz") as file:
        lines = [json.loads(row)["raw"] for row in file]
    lengths = random.Random(0)
    found = [is_log("\n".join(lines[start : start + lengths.randint(1, 30)])) for start in range(0, len(lines), 10)]
    assert sum(found) >= 0.95 * len(found)


@needs_data
def test_code_and_file_spans_are_seldom_marked():
    with gzip.open(DATA / "askubuntu" / "train.csv.gz", "rt", encoding="utf-8") as file:
        marked = [is_log(row["Text"]) for row in csv.DictReader(file) if "Code" in row["Label"]]
    assert 0 < sum(marked) <= 0.05 * len(marked)
