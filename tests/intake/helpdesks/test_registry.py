"""A new helpdesk is one file and one name in a list."""

from pathlib import Path

from support.extending import run_extended
from ticketseg.intake.helpdesks import registry

DESKLY = '''
"""Deskly: webhooks and exports."""

from ..changes import Changes, copied, present
from ..options import ReadOptions
from ..values.json_values import Record, object_at
from .registry import Helpdesk
from .signatures import hex_signature


def recognises(record: Record) -> bool:
    return "deskly_case" in record


def read(record: Record, options: ReadOptions) -> Changes:
    case = object_at(record, "deskly_case")
    yield copied(case, subject="headline", body="story") | present(ticket_id=case.get("ref"))


HELPDESK = Helpdesk(
    recognises=recognises,
    read=read,
    check_signature=hex_signature("x-deskly-signature", "sha256"),
    delivery_header="x-deskly-delivery",
    export_signs=({"desklyref"},),
    export_columns={"desklyref": "ticketid", "story": "description"},
)
'''
USE = """
import hmac, json
from datetime import UTC, datetime
from pathlib import Path
from ticketseg.intake.helpdesks.signatures import verify
from ticketseg.intake.helpdesks.webhooks import Webhook
from ticketseg.intake.readers.files import read_paths
from ticketseg.intake.readers.messages import read_message
from ticketseg.services.inputs.deliveries import of_request
from ticketseg.services.settings import Settings

settings = Settings(webhooks={"acme": {"kind": "deskly", "secret": "shared"}})
body = b'{"deskly_case": {"ref": "D-1", "headline": "Down", "story": "It fails"}}'
signed = {"X-Deskly-Signature": "sha256=" + hmac.digest(b"shared", body, "sha256").hex()}
requests = (signed, {"X-Webhook-Token": "shared"})
Path("export.json").write_bytes(b"[" + body + b"]")
Path("export.csv").write_text("Deskly ref,Story,Comment\\nD-1,It fails,Seen\\n")

def shown(events):
    return [[event.ticket_id, event.body, event.presumed_internal] for event in events]

def channel(number):
    return of_request(body, {"X-Deskly-Delivery": number}, datetime.now(UTC)).channel

print(json.dumps({
    "kinds": Webhook.model_json_schema()["properties"]["kind"]["enum"][-2:],
    "verified": [verify(settings.webhooks["acme"].kind, "shared", headers, body) for headers in requests],
    "is the same delivery": [channel(b"1") == channel(b"1"), channel(b"1") == channel(b"2")],
    "message": shown(read_message(body, settings.read, position="here")),
    "json": shown(read_paths(["export.json"], settings.read)),
    "csv": shown(read_paths(["export.csv"], settings.read)),
}))
"""


def test_a_new_helpdesk_is_known_to_the_settings_the_webhook_kafka_and_the_file_readers(tmp_path):
    result = run_extended(
        tmp_path, "intake/helpdesks/deskly.py", DESKLY, listed_after=registry.HELPDESKS[-1], script=USE
    )
    assert result == {
        "kinds": ["deskly", "token"],
        "verified": [True, False],
        "is the same delivery": [True, False],
        "message": [["D-1", "It fails", None]],
        "json": [["D-1", "It fails", None]],
        "csv": [["D-1", "It fails", None], ["D-1", "Seen", True]],
    }


def test_no_helpdesk_is_left_out_of_the_list():
    modules = Path(registry.__file__).parent.glob("*.py")
    assert {path.stem for path in modules if "\nHELPDESK = " in path.read_text()} == set(registry.HELPDESKS)
