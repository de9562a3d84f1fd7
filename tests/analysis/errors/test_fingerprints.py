import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.grouping import grouped
from ticketseg.analysis.errors.fingerprints import fingerprint
from ticketseg.analysis.errors.first_format import first_fingerprints
from ticketseg.analysis.errors.sightings import MAX_FAULTS_PER_PART, find_faults
from ticketseg.schemas.spans import Label, Span

JAVA = """\
Exception in thread "main" com.shop.CheckoutException: order 4711 failed
\tat com.shop.Checkout.run(Checkout.java:40)
\tat com.shop.Main.main(Main.java:9)
Caused by: java.net.ConnectException: Connection refused by db1.example.com:5432 on 2026-03-01
\tat java.base/java.net.Socket.connect(Socket.java:751)
\tat com.shop.storage.connections.PooledConnectionSource.lambda$acquire$3(PooledConnectionSource.java:77)
\tat com.shop.storage.Orders.save(Orders.java:12)
\t... 2 more"""
PYTHON = """\
Traceback (most recent call last):
  File "/home/alice/projects/customer-facing/shop/storage/orders.py", line 31, in acquire
    row = json.loads(reply)
  File "/usr/lib/python3.11/json/__init__.py", line 346, in loads
    return _default_decoder.decode(s)
json.decoder.JSONDecodeError: Expecting value from db1.example.com

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "/home/alice/projects/customer-facing/shop/main.py", line 58, in <module>
    run()
shop.CheckoutFailed: order 4711 failed"""
JAVASCRIPT = """\
/home/alice/shop/orders.js:12
    throw new RangeError(reason);
    ^

TypeError: Cannot read properties of undefined (reading 'id')
    at Orders.acquire (/home/alice/projects/customer-facing/shop/storage/orders.js:12:19)
    at async run (/home/alice/shop/main.js:40:3)
    at node:internal/main/run_main_module:28:49"""
DOTNET = """\
Unhandled exception. Shop.CheckoutException: order 4711 failed
 ---> System.Net.Sockets.SocketException (111): Connection refused by db1.example.com
   at System.Net.Sockets.Socket.Connect(EndPoint remoteEP)
   at Shop.Storage.Orders.<acquire>d__12.MoveNext() in C:\\Users\\alice\\shop\\Orders.cs:line 77
   --- End of inner exception stack trace ---
   at Shop.Checkout.Run(String[] args, Int32 tries) in C:\\Users\\alice\\shop\\Checkout.cs:line 40"""
GO = """\
panic: runtime error: index out of range [4711] with length 3

goroutine 17 [running]:
example.com/shop/storage.(*Orders).acquire(0xc000012345, {0x4b2a10, 0x3})
\t/home/alice/shop/storage/orders.go:77 +0x1d
main.main()
\t/home/alice/shop/main.go:9 +0x25

goroutine 18 [sleep]:
main.tick()
\t/home/alice/shop/main.go:30 +0x25"""
RUST = """\
thread 'main' panicked at /home/alice/shop/src/orders.rs:77:9:
index out of bounds: the len is 3 but the index is 4711
stack backtrace:
   0: rust_begin_unwind
             at /rustc/0123abc/library/std/src/panicking.rs:645:5
   1: core::panicking::panic_fmt
   2: shop::orders::acquire::h0123456789abcdef
             at /home/alice/shop/src/orders.rs:77:9
   3: shop::main"""
TRACES = {"java": JAVA, "python": PYTHON, "javascript": JAVASCRIPT, "dotnet": DOTNET, "go": GO, "rust": RUST}
LOG_LINE = "2026-03-01 09:00:00,123 ERROR [main] shop.Api - Request failed"
every_trace = pytest.mark.parametrize("trace", TRACES.values(), ids=TRACES)


def each_line(change):
    return lambda text: "\n".join(map(change, text.split("\n")))


def name(text):
    return fingerprint(text).fingerprint


def spans_of(*pieces, between="\n"):
    """A span for each (label, is_log, text)."""
    spans, start = [], 0
    for label, is_log, text in pieces:
        spans.append(Span(start, start + len(text), label, 0.9, is_log, text))
        start += len(text) + len(between)
    return spans


SAME_FAULT = {
    "host": lambda text: text.replace("db1.example.com", "alpha"),
    "day": lambda text: text.replace("2026-03-01", "2027-11-30"),
    "user path": lambda text: text.replace("/home/alice", "/Users/bob/work").replace("\\alice", "\\Bob Smith"),
    "line numbers": lambda text: re.sub(r"(?<=:)\d\d\b|(?<=line )\d+", "1234", text),
    "values": lambda text: text.replace("4711", "8"),
    "rebuilt": lambda text: text.replace("$3", "$9").replace("d__12", "d__4").replace("h0123", "hffff"),
    "curly quotes": lambda text: re.sub(r"'([^'\n]*)'", r"‘\1’", re.sub(r'"([^"\n]*)"', r"“\1”", text)),
    "lost indentation": each_line(str.strip),
    "lost underscores": lambda text: text.replace("__init__", "init").replace("<module>", ""),
    "quoted": each_line(lambda line: f"> > {line}"),
    "compose": each_line(lambda line: f"web_1  | {line}"),
    "logcat": each_line(lambda line: f"03-01 09:00:00.123  101  102 E Shop: {line}"),
    "coloured": each_line(lambda line: f"\x1b[31m{line}\x1b[0m"),
    "mail wrap": each_line(lambda line: textwrap.fill(line, 72, break_long_words=False, break_on_hyphens=False)),
    "terminal wrap": each_line(lambda line: "\n".join(line[at : at + 80] for at in range(0, len(line), 80))),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "log line before": lambda text: f"{LOG_LINE} with IOException: closed\n{text}",
    "output around": lambda text: f"$ ./shop\nstarting\n{text}\nexit status 2",
}


@pytest.mark.parametrize(
    ("language", "exception", "message", "root", "top"),
    [
        ("java", "com.shop.CheckoutException", "order 4711", "java.net.ConnectException", "java.net.Socket.connect"),
        ("python", "shop.CheckoutFailed", "order 4711", "json.decoder.JSONDecodeError", "loads"),
        ("javascript", "TypeError", "Cannot read", "TypeError", "Orders.acquire"),
        (
            "dotnet",
            "Shop.CheckoutException",
            "order 4711",
            "System.Net.Sockets.SocketException",
            "System.Net.Sockets.Socket.Connect",
        ),
        ("go", "panic", "runtime error: index", "panic", "example.com/shop/storage.(*Orders).acquire"),
        ("rust", "panic", "index out of bounds", "panic", "shop::orders::acquire"),
    ],
)
def test_a_trace_is_parsed_into_exception_message_frames_and_root_cause(language, exception, message, root, top):
    fault = fingerprint(TRACES[language])
    assert (fault.language, fault.exception) == (language, exception)
    assert fault.message.startswith(message)
    assert (fault.root_cause.exception, fault.root_cause.frames[0].function) == (root, top)
    assert fault.frames[0].line == {"java": 40, "python": 58, "javascript": 12, "dotnet": 40}.get(language, 77)


@pytest.mark.parametrize("change", SAME_FAULT.values(), ids=SAME_FAULT)
def test_the_same_fault_is_one_group(change):
    changed = {language: change(trace) for language, trace in TRACES.items() if change(trace) != trace}
    assert changed, "the change applies to no trace"
    assert [language for language, trace in changed.items() if len(grouped(trace, TRACES[language])) > 1] == []


@every_trace
def test_another_frame_at_the_top_is_another_group(trace):
    assert name(trace.replace("acquire", "release")) != name(trace)


@pytest.mark.parametrize(
    ("trace", "old", "new"),
    [
        (JAVA, "ConnectException", "BindException"),
        (JAVA, "Socket.connect", "Socket.bind"),
        (PYTHON, "JSONDecodeError", "ValueError"),
        (JAVASCRIPT, "TypeError", "SyntaxError"),
        (DOTNET, "SocketException", "TimeoutException"),
        (GO, "index out of range [4711] with length 3", "integer divide by zero"),
        (RUST, "index out of bounds", "attempt to divide by zero"),
    ],
)
def test_another_root_cause_is_another_group(trace, old, new):
    assert name(trace.replace(old, new)) != name(trace)


@pytest.mark.parametrize("trace", [JAVA, PYTHON, DOTNET])
def test_the_wrapper_of_a_root_cause_does_not_matter(trace):
    assert name(trace.replace("Checkout", "Refund")) == name(trace)


@pytest.mark.parametrize(("trace", "lines"), [(JAVA, 6), (JAVASCRIPT, 6), (DOTNET, 4), (GO, 5), (RUST, 7), (PYTHON, 6)])
def test_a_trace_cut_short_stays_in_its_group(trace, lines):
    assert name("\n".join(trace.split("\n")[:lines])) == name(trace)


@pytest.mark.parametrize("trace", [JAVA, JAVASCRIPT, DOTNET])
def test_a_trace_on_one_line_or_in_a_json_string_stays_in_its_group(trace):
    assert name(" ".join(trace.split())) == name(trace)
    assert name(trace.replace("\n", "\\n").replace("\t", "\\t")) == name(trace)


def test_fingerprints_of_the_first_format_can_still_be_found():
    pinned = [
        "v1-eb4e09ff2b5b2cf8db34",
        "v1-7c58da5ea350348c57ad",
        "v1-3e2bc7210a20c0e47302",
        "v1-24fcbb707070bc0ad946",
        "v1-5864978db6cad714c887",
        "v1-c23f03d2d7b8f7a998f5",
        "v1-fa3bfb4ce2853e25f2d6",
    ]
    texts = (*TRACES.values(), "E: Unable to locate package shop")
    assert [old for old, text in zip(pinned, texts, strict=True) if old not in first_fingerprints(text)] == []


def test_title_and_reason_tell_what_was_grouped():
    fault = fingerprint(JAVA)
    assert (
        fault.title
        == "ConnectException: Connection refused by <host> on <n>, in PooledConnectionSource.lambda$acquire$"
    )
    assert fault.reason.startswith("Same root cause java.net.ConnectException; same message; same top frame java")


def test_a_suppressed_exception_is_no_cause():
    suppressed = (
        "\tSuppressed: java.io.IOException: close\n\t\tat a.B.close(B.java:1)\n"
        "\tCaused by: java.io.EOFException\n\t\tat a.B.read(B.java:2)\n"
    )
    assert name(JAVA.replace("Caused by", suppressed + "Caused by")) == name(JAVA)
    assert name(f"{JAVA}\n{suppressed}") == name(JAVA)


def test_a_log_line_that_names_an_exception_is_not_joined_to_the_trace():
    trace = "E/Shop: java.lang.IllegalStateException: closed\nE/Shop: at shop.Cart.add(Cart.java:3)"
    assert name(f"2026-03-01 09:00:00 ERROR shop.Api - failed with java.io.IOException: x\n{trace}") == name(trace)


def test_a_missing_module_is_told_by_its_name():
    trace = (
        "Traceback (most recent call last):\n  File \"a.py\", line 1, in run\nModuleNotFoundError: No module named '{}'"
    )
    assert name(trace.format("numpy")) != name(trace.format("torch"))


def test_a_notebook_traceback_is_parsed():
    fault = fingerprint(
        "KeyError                Traceback (most recent call last)\nCell In[3], line 1\n----> 1 load()\n\n"
        "File ~/shop/orders.py:31, in Orders.load(self)\n     30 rows = {}\n---> 31 rows['id']\n\nKeyError: 'id'"
    )
    assert (fault.exception, [frame.function for frame in fault.frames]) == ("KeyError", ["load", "<module>"])


def test_a_recovered_go_panic_is_placed_below_its_handler():
    handler = "net/http.(*conn).serve.func1()\n\t/usr/local/go/src/net/http/server.go:1 +0x1\n"
    handler += "panic({0x1, 0x2})\n\t/usr/local/go/src/runtime/panic.go:2 +0x2\n"
    served = GO.replace("panic:", "http: panic serving 10.0.0.1:5000:").replace(
        "[running]:\n", f"[running]:\n{handler}"
    )
    assert name(served) == name(GO)


def test_both_forms_of_a_rust_panic_are_one_group():
    old = "thread 'main' panicked at 'no entry for key', src/orders.rs:7:9"
    assert name(old) == name("thread 'worker' panicked at src/orders.rs:12:1:\nno entry for key")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Cannot reach db1.example.com:5432 after 30s", "Cannot reach 10.0.0.7:6432 after 5s"),
        ("ssh: connect to host alpha port 22: refused", "ssh: connect to host beta.lan port 2222: refused"),
        ("Cannot open /home/alice/a.txt: denied", r"Cannot open C:\Users\Bob Smith\b.txt: denied"),
        ("Access denied for user 'alice'@'web'", "Access denied for user ‘bob’@‘localhost’"),
        ("Lease expired on Mon Mar 2 09:00:00 UTC 2026", "Lease expired on Fri Dec 25 19:00:01 CET 2027"),
        ("Mar  1 09:00:00 alpha shop[1]: disk is full", "2026-12-25T10:00:00Z beta shop[22]: disk is full"),
        ("Reading lists...\nE: Unable to lock the directory", "$ apt update\nE: Unable to lock the directory\nbye"),
        (f"{LOG_LINE}: java.io.IOException: Broken pipe", "java.io.IOException: Broken pipe"),
        (
            "error: the package index could not be read because its signature is missing or stale",
            "> error: the package index could not be read because its signature is\n> missing or stale",
        ),
    ],
)
def test_messages_that_differ_in_particulars_are_one_group(one, other):
    assert name(one) == name(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Request failed with status code 404", "Request failed with status code 500"),
        ("ERROR ORA-00942: statement failed", "ERROR ORA-01017: statement failed"),
        ("Update failed: 0x80070005", "Update failed: 0x80070070"),
        ("Unable to locate package nginx", "Unable to locate package redis"),
        ("Build failed:\nout of memory", "Build failed:\nno such target"),
        ("KeyError: 'id'", "ValueError: 'id'"),
        ("错误：连接被拒绝", "错误：磁盘已满"),
    ],
)
def test_messages_of_different_faults_stay_apart(one, other):
    assert name(one) != name(other)


@every_trace
def test_a_log_span_directly_before_a_trace_belongs_to_it(trace):
    trace = trace.removeprefix(JAVASCRIPT.partition("TypeError")[0])
    spans = spans_of((Label.ERROR, True, LOG_LINE), (Label.ERROR, False, trace))
    [sighting] = find_faults(spans)
    assert (sighting.fault, sighting.start, sighting.end) == (fingerprint(trace), 0, spans[1].end)


def test_a_log_span_with_prose_before_the_trace_is_its_own_fault():
    spans = spans_of((Label.OUTPUT, True, LOG_LINE), (Label.ERROR, False, JAVA), between="\nand an hour later this:\n")
    assert [sighting.fault.fingerprint for sighting in find_faults(spans)] == [name(LOG_LINE), name(JAVA)]


def test_one_span_may_hold_several_traces_and_repeats_count_once():
    text = f"\n{LOG_LINE}\n".join([*TRACES.values(), JAVA, PYTHON])
    found = find_faults(spans_of((Label.OUTPUT, True, text)))
    assert [sighting.fault.fingerprint for sighting in found] == [name(trace) for trace in TRACES.values()]


def test_a_trace_cut_into_spans_of_several_labels_is_one_fault():
    head, rest = JAVA.split("\n", 1)
    frames, cause = rest.split("\nCaused")
    spans = spans_of((Label.ERROR, False, head), (Label.CODE, False, frames), (Label.ERROR, False, "Caused" + cause))
    assert [sighting.fault for sighting in find_faults(spans)] == [fingerprint(JAVA)]


def test_spans_without_an_error_give_no_fault():
    healthy = LOG_LINE.replace("ERROR", "INFO")
    assert not find_faults(
        spans_of(
            (Label.OUTPUT, True, healthy), (Label.CODE, False, "raise ValueError('x')"), (Label.ERROR, False, "^^^")
        )
    )


def test_faults_of_a_part_are_limited():
    text = "\n".join(JAVA.replace("acquire", "a" * count) for count in range(1, 40))
    assert len(find_faults(spans_of((Label.ERROR, False, text)))) == MAX_FAULTS_PER_PART


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from("\n".join(TRACES.values()).split("\n")) | st.text(max_size=20), max_size=15))
def test_any_jumble_of_lines_has_a_fingerprint_and_a_short_title(lines):
    text = "\n".join(lines)
    faults = [fingerprint(text), *(found.fault for found in find_faults(spans_of((Label.ERROR, False, text))))]
    assert all(re.fullmatch("v2-[0-9a-f]{20}", fault.fingerprint) and len(fault.title) <= 160 for fault in faults)


@pytest.mark.parametrize("text", ["not", "failed", "does not exist", "cannot be", "IOException", "by 12", "commit(s"])
def test_a_word_or_two_from_a_sentence_names_no_fault(text):
    assert find_faults(spans_of((Label.ERROR, False, text))) == []


@pytest.mark.parametrize(
    "text",
    [
        "permission denied",
        "Out of memory",
        "Error 404",
        "KeyError: 'id'",
        "ERROR: boom",
        "Zugriff verweigert",
        "无法连接",
    ],
)
def test_a_short_error_does(text):
    assert len(find_faults(spans_of((Label.ERROR, False, text)))) == 1


def test_a_title_keeps_the_name_before_a_number():
    first, second = (
        fingerprint(f"{pool} has no connection for {key}") for pool, key in [("HikariPool-1", "abc12"), (2, 3)]
    )
    assert first.title == "HikariPool-<n> has no connection for <name>"
    assert first.fingerprint == second.fingerprint


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Unable to create the request (bad address", "Unable to create the request (bad address)"),
        ('"The class loader is disabled)', "The class loader is disabled"),
        ("Missing ')' in the filter", "Missing ')' in the filter"),
        ("/srv/a/Cart.java:[32,48] total is not visible from here", "total is not visible from here"),
        ('message = "Invalid seat passed to booking";', "Invalid seat passed to booking"),
        ("Cannot scan 'C:\\Program Files\\Old shop' for fonts", "Cannot scan <path> for fonts"),
        ("`SHOP_HOME=/home/ana/shop x` does not match", "`SHOP_HOME=<value>` does not match"),
        ("invalid use of **; must be one path component", "invalid use of **; must be one path component"),
        ("BindException: Cannot bind db:80 BindException: In use", "BindException: Cannot bind <host>: In use"),
        ("shop/gpu/utils.cc:38] Cannot open the driver", "Cannot open the driver"),
        ("<class 'KeyError'> no such seat", "KeyError: no such seat"),
        (
            """SSLError(SSLError("bad handshake: Error([('verify failed')])"))""",
            "SSLError: bad handshake: verify failed",
        ),
        ("Client is already connected from /10.0.0.7:5120", "Client is already connected from <host>"),
        ("Cannot install on 323007ce34d9109d", "Cannot install on <id>"),
        ("WORKER TIMEOUT (pid:11) [2026-05-03 11:56:57 +0000] [12] [INFO] Worker exiting", "WORKER TIMEOUT"),
    ],
)
def test_a_title_has_nothing_left_over_from_around_its_message(text, title):
    assert fingerprint(text).title == title
