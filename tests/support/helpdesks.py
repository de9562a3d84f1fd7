"""One invented ticket with a traceback, as each helpdesk, envelope and file would deliver it."""

import base64
import csv
import gzip
import hmac
import html
import io
import json
from email.message import EmailMessage

from openpyxl import Workbook

from ticketseg.intake.events import to_items
from ticketseg.intake.options import ReadOptions
from ticketseg.intake.prepare import prepare
from ticketseg.intake.readers.files import read_paths
from ticketseg.intake.readers.messages import read_message
from ticketseg.intake.runs import Run
from ticketseg.schemas.events import TicketEvent

SUBJECT = "Nightly import fails"
LEAD = "The nightly import has failed since Monday. This is what it prints:"
TRACE = """Traceback (most recent call last):
  File "/srv/ledger/__main__.py", line 12, in <module>
    run(*args, **options)
  File "/srv/ledger/importer/__init__.py", line 88, in run
    total = rows[0]["amount"] * rate
KeyError: 'amount'"""
TAIL = "Could you have a look at it today?"
CREATED, UPDATED = "2026-03-05T09:00:00Z", "2026-03-05T09:30:00Z"

TEXT = f"{LEAD}\n\n{TRACE}\n\n{TAIL}"
MARKDOWN = f"{LEAD}\n\n```python\n{TRACE}\n```\n\n{TAIL}".replace("\n", "\r\n")
HTML = f"<p>{LEAD}</p>\n<pre><code>{html.escape(TRACE)}\n</code></pre>\n<p>{TAIL}</p>"
HTML_LINES = "".join(f"<div>{html.escape(line).replace('  ', '&nbsp; ') or '<br>'}</div>" for line in TEXT.split("\n"))
WIKI = f"{LEAD}\n\n{{code:python}}\n{TRACE}\n{{code}}\n\n{TAIL}".replace("\n", "\r\n")


def adf_node(kind, *content):
    children = [{"type": "text", "text": child} if isinstance(child, str) else child for child in content]
    return {"type": kind, "content": children}


ADF = adf_node("doc", adf_node("paragraph", LEAD), adf_node("codeBlock", TRACE), adf_node("paragraph", TAIL))
CANONICAL = {"ticket_id": "7", "subject": SUBJECT, "body": TEXT}
ROW = {"id": 7, "title": SUBJECT, "description": TEXT, "status": "open"}


def zendesk(action="created", event=None, time=UPDATED, **detail):
    ticket = {"id": "7", "subject": SUBJECT, "description": TEXT, "status": "OPEN", "tags": ["import"]}
    return {
        "type": f"zen:event-type:ticket.{action}",
        "account_id": 1,
        "id": "0b0c",
        "time": time,
        "subject": "zen:ticket:7",
        "detail": {**ticket, "created_at": CREATED, "updated_at": UPDATED, "organization_id": "31", **detail},
        "event": event or {},
    }


def jira_issue(description=WIKI, **fields):
    return {
        "id": "7",
        "key": "OPS-12",
        "self": "https://jira.example/rest/api/2/issue/7",
        "fields": {
            "summary": SUBJECT,
            "description": description,
            "created": "2026-03-05T14:30:00.000+0530",
            "updated": "2026-03-05T15:00:00.000+0530",
            "status": {"name": "Offen", "statusCategory": {"key": "new"}},
            "labels": ["import"],
            "project": {"key": "OPS"},
            **fields,
        },
    }


def jira(event="jira:issue_created", **fields):
    return {"webhookEvent": event, "timestamp": 1772703000000, "issue": jira_issue(**fields)}


def jira_comment(event="comment_created", timestamp=1772703000000, **comment):
    time = "2026-03-05T14:45:17.153+0530"
    return {
        "webhookEvent": event,
        "timestamp": timestamp,
        "issue": {"id": "7", "key": "OPS-12", "fields": {"summary": SUBJECT}},
        "comment": {"id": "501", "body": "Seen here; twice", "created": time, "updated": time, **comment},
    }


def github(action="opened", **extra):
    issue = {"id": 7, "number": 12, "title": SUBJECT, "body": MARKDOWN, "state": "open", "updated_at": UPDATED}
    return {"action": action, "issue": issue, "repository": {"full_name": "acme/ledger"}, "sender": {}, **extra}


def servicenow(**fields):
    row = {"sys_id": "7", "number": "INC0010001", "short_description": SUBJECT, "description": TEXT, "state": "2"}
    return {**row, "sys_updated_on": "2026-03-05 09:30:00", **fields}


def freshdesk(**fields):
    ticket = {"ticket_id": "7", "ticket_subject": SUBJECT, "ticket_description": HTML_LINES, "ticket_status": "Open"}
    return {"freshdesk_webhook": {"triggered_event": "{ticket_action:created}", **ticket, **fields}}


def zammad(state="open", **article):
    return {
        "ticket": {"id": 7, "number": "81001", "title": SUBJECT, "state": state, "article_ids": [104, 105]},
        "article": {"id": 104, "body": HTML_LINES, "content_type": "text/html", "sender": "Customer", **article},
    }


def cloud_event(kind="com.acme.ticket.created", **fields):
    return {"specversion": "1.0", "type": kind, "source": "/desk", "id": "e1", "time": UPDATED, **fields}


def debezium(op="c", before=None, after=None):
    return {"op": op, "before": before, "after": after, "source": {"ts_ms": 1772703000000}, "ts_ms": 1999999999999}


def signed(kind, body, secret):
    def digest(algorithm, content=body):
        return hmac.digest(secret.encode(), content, algorithm)

    return {
        "zendesk": {
            "X-Zendesk-Webhook-Signature": base64.b64encode(digest("sha256", b"now" + body)).decode(),
            "X-Zendesk-Webhook-Signature-Timestamp": "now",
        },
        "github": {"X-Hub-Signature-256": f"sha256={digest('sha256').hex()}"},
        "jira": {"X-Hub-Signature": f"sha256={digest('sha256').hex()}"},
        "zammad": {"X-Hub-Signature": f"sha1={digest('sha1').hex()}"},
    }.get(kind, {"Authorization": f"Bearer {secret}"})


def encoded(value):
    return json.dumps(value).encode()


def table(*rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode()


def workbook(*sheets):
    book, content = Workbook(), io.BytesIO()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def mail(body=TEXT, subtype="plain", **headers):
    message = EmailMessage()
    usual = {"From": "kim@example.com", "Subject": SUBJECT, "Message_ID": "<7@example.com>"}
    for name, value in {**usual, "Date": "Thu, 5 Mar 2026 10:00:00 +0100", **headers}.items():
        message[name.replace("_", "-")] = value
    message.set_content(body, subtype=subtype, cte="quoted-printable")
    return message


def mbox(*messages):
    return b"".join(b"From kim@example.com Thu Mar  5 09:00:00 2026\n" + bytes(each) + b"\n" for each in messages)


MESSAGES = {
    "canonical": CANONICAL,
    "zendesk": zendesk(),
    "zendesk-api": {"ticket": {"id": 7, "subject": SUBJECT, "description": TEXT, "via": {"channel": "web"}}},
    "jira": jira(),
    "jira-adf": jira(description=ADF),
    "github": github(),
    "servicenow": {"result": servicenow()},
    "freshdesk": freshdesk(),
    "freshdesk-api": {"id": 7, "subject": SUBJECT, "description": HTML, "description_text": "flat", "status": 2},
    "zammad": zammad(),
    "cloudevent": cloud_event(data=CANONICAL),
    "cloudevent-base64": cloud_event(data_base64=base64.b64encode(encoded(jira())).decode()),
    "debezium": debezium(after=ROW),
    "debezium-flat": {**ROW, "__op": "u", "__deleted": "false"},
    "connect": {"schema": {"type": "struct"}, "payload": debezium(after=ROW)},
}
_EXPORT = (("Ticket ID", "Subject", "Description"), (7, SUBJECT, TEXT))
FILES = {
    **{f"{name}.json": encoded(message) for name, message in MESSAGES.items()},
    "lines.jsonl.gz": gzip.compress(encoded(CANONICAL) + b"\n"),
    "array.json": json.dumps([CANONICAL], indent=2).encode(),
    "page.json": encoded({"total": 1, "issues": [jira_issue()]}),
    "export.csv": table(*_EXPORT),
    "export.tsv": table(*_EXPORT, delimiter="\t"),
    "export.xlsx": workbook(_EXPORT),
    "jira.csv": table(("Summary", "Issue key", "Issue id", "Description"), (SUBJECT, "OPS-12", 7, WIKI)),
    "plain.eml": bytes(mail()).replace(b"\n", b"\r\n"),
    "html.eml": bytes(mail(HTML, "html")),
    "thread.mbox": mbox(mail()),
    "ticket.txt": TEXT.encode(),
    "ticket.md": MARKDOWN.encode(),
    "ticket.html": HTML.encode(),
}


def _prepared(items, options):
    return [prepare(item, options) if isinstance(item, TicketEvent) else item for item in items]


def from_message(value, key=None, headers=None, **options):
    """Updates, refusals and skips."""
    options = ReadOptions(**options)
    value = value if value is None or isinstance(value, bytes) else encoded(value)
    items = []
    for one in read_message(value, options, position="here", key=key, headers=headers or {}):
        items += to_items(iter(one.changes), options, "here") if isinstance(one, Run) else [one]
    return _prepared(items, options)


def parts(updates):
    """By part id, the last update that has a body."""
    return {update.part_id: update for update in updates if getattr(update, "body", None)}


def privacy(update):
    if "internal" in update.part_fields:
        return "internal" if update.part_fields["internal"] else "public"
    return {True: "presumed internal", False: "presumed public", None: None}[update.presumed_internal]


def from_file(folder, name, content, **options):
    options = ReadOptions(**options)
    (folder / name).write_bytes(content)
    return _prepared(read_paths([str(folder / name)], options), options)
