"""GitHub: the webhooks `issues` and `issue_comment`, and issues from the API."""

from ...schemas.errors import BadInputError
from ..changes import Change, Changes, Ignored, author_role, copied, deletion, present, times_of
from ..options import ReadOptions
from ..values.json_values import Record, at, object_at, objects, text_at
from .registry import Helpdesk
from .signatures import hex_signature

_STAFF = ("OWNER", "MEMBER", "COLLABORATOR")


def recognises(record: Record) -> bool:
    return (
        ("action" in record and at(record, "issue", "number") is not None)
        or (isinstance(record.get("sender"), dict) and ("repository" in record or "installation" in record))
        or ("zen" in record and "hook_id" in record)
        or ("html_url" in record and ("issue_url" in record or ("number" in record and "title" in record)))
    )


def read(record: Record, _options: ReadOptions) -> Changes:
    if "issue_url" in record:
        raise BadInputError("a comment from GitHub's API lacks its issue's id; send `issue_comment` webhooks")
    issue = record if "html_url" in record else object_at(record, "issue")
    comment, action = object_at(record, "comment"), record.get("action")
    if not issue:
        yield Ignored("a GitHub event that is not about an issue")
    elif "pull_request" in issue:
        yield Ignored("a pull request")
    elif comment and comment.get("id") is None:
        raise BadInputError("a GitHub comment has no id")
    elif action == "deleted":
        yield deletion(issue.get("id"), (comment or issue).get("updated_at"), comment.get("id"))
    elif action == "transferred" and (moved := object_at(record, "changes", "new_issue")):
        yield _issue(moved, text_at(record, "changes", "new_repository", "full_name"))
        if moved.get("id") != issue.get("id"):
            yield deletion(issue.get("id"), issue.get("updated_at"))
    else:
        yield _issue(issue, text_at(record, "repository", "full_name"))
        if comment:
            yield _post(comment) | present(ticket_id=issue.get("id"), part_id=comment["id"])


def _issue(issue: Record, repository: str | None) -> Change:
    repository = repository or (text_at(issue, "repository_url") or "").partition("/repos/")[2]
    attributes = present(
        repository=repository or None, type=text_at(issue, "type", "name"), milestone=at(issue, "milestone", "title")
    )
    fields = present(
        ticket_id=issue.get("id"),
        ticket_key=f"{repository}#{issue.get('number')}",
        status=issue.get("state"),
        url=issue.get("html_url"),
        tags=[label.get("name") for label in objects(issue["labels"])] if "labels" in issue else None,
        attributes=attributes or None,
    )
    return _post(issue) | copied(issue, subject="title") | fields


def _post(post: Record) -> Change:
    association = text_at(post, "author_association")
    role = author_role(association and association in _STAFF)
    return copied(post, body="body") | times_of(post) | present(body_format="markdown", author_role=role)


HELPDESK = Helpdesk(
    recognises=recognises,
    read=read,
    check_signature=hex_signature("x-hub-signature-256", "sha256"),
    delivery_header="x-github-delivery",
)
