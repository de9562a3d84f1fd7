"""What helpdesks and people call their columns, in lower case and without spaces or punctuation."""

from ...parts.text_fields import ENVIRONMENT_PART, FIELD_PREFIX, RESOLUTION_PART

# For each field, its names from the surest to the least sure. Names that `|` joins are equally sure.
NAMES = {
    "ticket_id": "ticketid|issueid|vorgangsid sysid id caseid|requestid|incidentid",
    "ticket_key": "ticketkey|issuekey|vorgangsschlüssel ticketnumber|ticketno|ticketnr|ticketnummer|issuenumber "
    "casenumber|incidentnumber key number nummer ticket #",
    "part_id": "partid commentid",
    "subject": "subject|ticketsubject summary title shortdescription betreff|zusammenfassung|titel",
    "body": "description|body|ticketdescription|issuedescription|ticketbody|beschreibung "
    "text|message|content|details|commentbody|descriptiontext|bodytext",
    "body_format": "bodyformat format",
    "created_at": "createdat created createdtime|createddate|createdon|datecreated|creationdate|syscreatedon "
    "openedat|opened|requested|erstellt date",
    "updated_at": "updatedat updated sysupdatedon lastupdated|lastupdatetime|updatedon|updateddate|updatedtime "
    "lastmodified|modified|modifiedat|latestupdate|aktualisiert",
    "status": "statuscategory status ticketstatus state",
    "url": "url ticketurl link",
    "author_role": "authorrole",
    "deleted": "deleted isdeleted",
    "attachments": "attachments",
}
REPEATABLE = {
    **dict.fromkeys(("tags", "tag", "labels", "label", "stichwörter"), "tags"),
    **dict.fromkeys(("comment", "comments", "additionalcomments", "commentsandworknotes", "kommentar"), "replies"),
    **dict.fromkeys(("answers", "replies"), "replies"),
    **dict.fromkeys(("worknotes", "internalnotes"), "notes"),
    **dict.fromkeys(("answer", "reply", "response", "responses", "agentresponse", "agentreply"), "responses"),
    **dict.fromkeys(("conversations", "messages", "publiccomment", "publiccomments"), "responses"),
    **dict.fromkeys(("internalnote", "privatenote", "privatenotes", "worknote", "arbeitsnotizen"), "private_notes"),
    **dict.fromkeys(("internalcomment", "internalcomments", "privatecomment", "privatecomments"), "private_notes"),
    **dict.fromkeys(("note", "notes", "agentnotes", "staffnotes"), "remarks"),
}
PRIVACY = {
    **dict.fromkeys(("internal", "isinternal", "private", "isprivate", "confidential", "intern"), "private"),
    **dict.fromkeys(("public", "ispublic", "jsdpublic", "customervisible", "visibletocustomer"), "public"),
    **dict.fromkeys(("visibility", "commentvisibility", "privacy"), "audience"),
    **dict.fromkeys(("internalnote", "privatenote", "internalcomment", "privatecomment"), "note"),  # a flag, or text
    **dict.fromkeys(("type", "kind", "commenttype", "posttype"), "type"),
}
_REPORTED_FIELDS = {
    ENVIRONMENT_PART: "environment umgebung",
    f"{FIELD_PREFIX}steps": "stepstoreproduce reprosteps reproductionsteps howtoreproduce steps",
    f"{FIELD_PREFIX}expected": "expectedresult expectedresults expectedbehavior expectedbehaviour",
    f"{FIELD_PREFIX}actual": "actualresult actualresults actualbehavior actualbehaviour",
    f"{FIELD_PREFIX}error": "errormessage errordetails stacktrace traceback errorlog log logs",
    f"{FIELD_PREFIX}details": "details additionalinformation additionalinfo additionaldetails systeminfo",
}
STAFF_FIELDS = {
    f"{FIELD_PREFIX}cause": "cause causenotes rootcause probablecause",
    f"{FIELD_PREFIX}fix": "fixnotes",
    f"{FIELD_PREFIX}workaround": "workaround",
    f"{FIELD_PREFIX}impact": "businessimpact riskimpactanalysis riskandimpactanalysis",
    f"{FIELD_PREFIX}plan": "justification implementationplan backoutplan testplan",
    f"{FIELD_PREFIX}review": "lessonslearned actionstaken",
}
"""The parts of fields that agents fill in, with their columns' names."""
_RESOLUTION_NAMES = (
    "closenotes closingnotes closurenotes resolutionnotes resolutionnote resolutiondetails resolutionsummary "
    "resolutioncomment resolutiondescription resolution solution lösung lösungshinweise"
)
TEXTS = {
    name: part_id
    for part_id, names in {**_REPORTED_FIELDS, **STAFF_FIELDS, RESOLUTION_PART: _RESOLUTION_NAMES}.items()
    for name in names.split()
}
RESOLVED_AT = ("resolvedat", "resolved", "resolvedtime", "resolutiondate", "solvedat", "closedat", "closed")
ATTRIBUTES = {
    **{name: name for name in ("product", "project", "type", "priority", "severity", "category", "subcategory")},
    **{name: name for name in ("customer", "organization", "company", "brand", "group", "resolution", "version")},
    **dict.fromkeys(("component", "components"), "components"),
    "projectkey": "project",
    "lösung": "resolution",
    "issuetype": "type",
    "tickettype": "type",
    "assignmentgroup": "group",
}
