import pytest

from ticketseg.intake.logs.headers import read_record

HEADERS = [
    "Mar  1 09:00:00 alpha sshd[812]: ",
    "Mar  1 09:00:00 alpha Some Helper[812] (com.shop.agent[9]): ",
    "Mar  1 09:00:00 alpha kernel: [  12.345678] ",
    "okt. 29 11:04:51 alpha cron: ",
    "2026-03-01T09:00:00.123456+01:00 alpha systemd[1]: ",
    "[   12.345678] ",
    "2026-03-01 09:00:00,123 INFO [Event handler #2] com.shop.Cart: ",
    "2026-03-01 09:00:00,123 - shop.cart - WARNING - ",
    "2026-03-01T09:00:00.123Z  INFO 812 --- [main] c.s.Cart     : ",
    "2026-03-01 09:00:00.123 812 INFO shop.cart [req-1 - -] ",
    "2026-03-01 09:00:00, Info                  Setup    ",
    "2026-03-01 09:00:00 | INFO     | shop.cart:load:12 - ",
    "2026/03/01 09:00:00 [error] 7#7: ",
    "26/03/01 09:00:00 WARN shop.Cart: ",
    "260301 090000 12 INFO shop.Cart$Loader: ",
    "09:00:00.123 [main] DEBUG shop.Cart - ",
    "[Sun Mar 01 09:00:00.123456 2026] [core:warn] [pid 4] ",
    "[2026-03-01 09:00:00,123][PID:1][INFO][shop.cart] ",
    "03-01 09:00:00.123  101  102 D CartLoader: ",
    "E/Cart    (  101): ",
    "20260301-9:0:5:12|Cart_Loader|77|",
    "- 1772355600 2026.03.01 R4-N2 2026-03-01-09.00.00.123456 R4-N2 KERNEL INFO ",
    "9001 node-4 action start 1772355600 ",
    "I0301 09:00:00.123456       1 cart.go:12] ",
    "[INFO] ",
    "WARNING:shop.cart:",
    "3/1/2026 9:00:00 AM ",
    "10.0.0.1 - ana [01/Mar/2026:09:00:00 +0000] ",
    "",
]


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("message", ["Cart 7 was loaded at 09:00:01: ok", "loaded cart_7 1772355600 with ERROR"])
def test_the_header_is_removed_and_the_message_left_whole(header, message):
    record = read_record(header + message)
    assert (record.message, record.has_header) == (message, bool(header))


@pytest.mark.parametrize(
    "line",
    [
        '{"ts": 1, "level": "error", "msg": "disk \\"a\\" is full"}',
        'time=09:00 level=error msg="disk \\"a\\" is full" n=1',
    ],
)
def test_structured_lines_name_their_message(line):
    record = read_record(line)
    assert (record.message, record.is_failure) == ('disk "a" is full', True)


@pytest.mark.parametrize("line", ['{"msg": "cut', '{"a": ' * 5000, '{"msg": 3}'], ids=["cut", "deep", "number"])
def test_json_without_a_readable_message_is_left_whole(line):
    assert read_record(line).message == line.strip()


def test_json_escapes_cannot_make_text_that_no_database_takes():
    assert read_record(r'{"msg": "a\u0000b\ud800"}').message == "a\ufffdb\ufffd"


def test_only_the_level_makes_a_failure():
    assert read_record("03-01 09:00:00.123  101  102 E Cart: gone").is_failure
    assert read_record("[Sun Mar 01 09:00:00 2026] [ssl:error] gone").is_failure
    assert not read_record("2026-03-01 09:00:00 INFO ERROR count is 0").is_failure
    assert not read_record("INFO:shop.error:ready").is_failure
