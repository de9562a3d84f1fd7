"""Which errors are one fault. Each case lists its groups, and each text stands for a ticket."""

import pytest

from support.grouping import grouped
from ticketseg.analysis.errors.fingerprints import fingerprint

GUARD = "\n\tat shop.Guard.fail(Guard.java:3)"
CART = "\n\tat shop.Cart.add(Cart.java:3)"
PYTHON = 'Traceback (most recent call last):\n  File "/app/seats.py", line 3, in take\n    raise QuotaError(reason)'
RUN_TOGETHER = [("", ""), ("[DEBUG] ", " [ERROR] Build ended early"), ("", " [INFO] Removing the staging folder")]
STACK = "#0  0x00005611f0a2c4e1 in Cart::drop (this=0x0) at cart.cc:30\n#1  0x00005611f0a2d113 in main () at a.cc:8"
STATE = "shop.StateException: Invalid event:"

CASES = {
    "constants through one function": [
        [f"{STATE} TASK_KILL at DONE{GUARD}", "Invalid event: TASK_KILL at DONE"],
        *([f"{STATE} {event} at NEW{GUARD}"] for event in ("START", "STOP", "PAUSE", "EXPIRE", "RETRY", "JOIN")),
    ],
    "own words through one function": [
        [f"shop.JobException: No space on /data{GUARD}", f"shop.JobException: No space on /mnt/a{GUARD}"],
        [f"shop.JobException: Licence has expired{GUARD}"],
    ],
    "more or less pasted": [
        [
            f"shop.ExportException: worksheet name exceeds the limit of 31 characters{GUARD}",
            "worksheet name exceeds the limit of 31 characters",
            "Nightly export stopped: worksheet name exceeds the limit of 31 characters",
            "2026-03-01 09:00:00 ERROR [main] shop.Api - worksheet name exceeds the limit",
        ]
    ],
    "the start of two": [
        ["the invoice cannot be posted"],
        ["the invoice cannot be posted twice"],
        ["the invoice cannot be posted today"],
    ],
    "a code in any language": [
        ["ORA-00001: unique constraint (A.B_PK) violated", "Fehler: ORA-00001: Unique Constraint (C.D_PK) verletzt"],
        ["ORA-01555: snapshot too old"],
    ],
    "a sentence that a narrow window broke": [
        ["The driver could\nnot be installed on this computer", "The driver could not be installed on this compu..."]
    ],
    "file names with spaces": [
        [f"Cannot sync {name} as its path is too long" for name in ("Holiday plan 2026.xlsx", "notes.docx")]
    ],
    "a sanitizer's finding in two functions": [
        [f"==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x6\n    #0 0x4f in {function} /a/b.c:3:1"]
        for function in ("draw_mesh", "save_scene")
    ],
    "a structured record's own field for the error": [
        ['level=error msg="sync failed" err="token was revoked"', '{"msg":"sync failed","error":"token was revoked"}'],
        ['level=error msg="sync failed" err="mailbox is full"'],
    ],
    "a code in brackets at the end": [
        ["Your basket could not be saved (SHOP-4102)", "Dein Warenkorb wurde nicht gespeichert (SHOP-4102)."],
        ["Your basket could not be saved (SHOP-4700)"],
        [f"The invoice could not be posted to the ledger (INV-{number})" for number in (1001, 1002)],
    ],
    "nginx's visitors": [
        [
            f'2026/03/01 09:00:00 [error] 7#7: *4 upstream timed out while reading, client: {who}, request: "{what}"'
            for who, what in (("10.0.0.1, server: a.example", "GET / HTTP/1.1"), ("::1, server: _", "PUT /a HTTP/2.0"))
        ]
    ],
    "one character or several": [
        [
            f"UnicodeEncodeError: 'ascii' codec can't encode {what}: ordinal not in range(128)"
            for what in (
                r"character '\xfc' in position 1",
                r"character '\u0142' in position 9",
                "characters in position 2-5",
            )
        ]
    ],
    "an exception above its traceback": [
        [f"[ERROR] QuotaError: seats are used up\n{PYTHON}", f"{PYTHON}\nshop.QuotaError: seats are used up"],
        [f"[ERROR] QuotaError: the trial has ended\n{PYTHON}"],
    ],
    "small words and spellings": [
        ["Your connection is not secure", "connection not secure", "The conection isn't secure"],
        ["Your connection is secure but slow"],
        ["The parcel label was not recognised", "parcel label is not recognized"],
        ["Unable to renew the season ticket", "cant renew my season ticket"],
    ],
    "different words with the same consonants": [[f"The payroll export has {word}"] for word in ("failed", "fields")],
    "a cause after a warning that the program gets over": [
        [
            f"{lead}count: the snapshot folder is out of date"
            for lead in (
                "",
                "2026-03-01 09:00:00 WARN Loader: Unable to load the native library... using builtin code\n",
            )
        ]
    ],
    "small words that matter": [
        [f"The photos cannot be copied {way} the memory card"] for way in ("to", "from", "before")
    ],
    "anything before a known message": [
        [
            f"{lead}the seat map has not been published yet"
            for lead in ("", "Booking failed and then ", "FailedSync 45s planner-3 ", "oops something went wrong ")
        ]
    ],
    "a word before a message that tells faults apart": [
        [f"{which} certificate has been revoked by its issuer"] for which in ("The", "Client", "Server")
    ],
    "a name that looks like words": [
        [f"The voucher for {what} cannot be redeemed before its start date" for what in ("Cinemaxx", "garden tools")],
        ["The voucher for expired goods cannot be redeemed before its start date"],
        [f"Deploy key was revoked on project {name}" for name in ("plum-dev", "oak-analytics")],
    ],
    "a message that keeps coming, and one that goes on from it": [
        ["The invoice cannot be posted because the account is blocked"] * 2,
        ["The invoice cannot be posted because the account is blocked for foreign currency"] * 2,
    ],
    "advice and consequences without a full stop": [
        [f"Failed to reserve the delivery slot{rest}" for rest in ("", " please try later", "; retrying with backoff")]
    ],
    "missing classes with the same details": [
        [f'ClassNotFoundException: Did not find class "a.b.{name}" on path: PathList[[zip file /a.apk],folders=/lib]']
        for name in ("Cart", "Tax")
    ],
    "things that cannot be found": [[f"Unable to find {name}"] for name in ("Gradle", "Rosetta", "Xcode", "iTunes")],
    "a message that ends in the middle of a word": [
        [f"Your viewing card is not paired {rest}" for rest in ("with this box", "wi", "with th")]
    ],
    "a long statement in quotes": [
        [
            f"The filter '{query}' could not be translated to SQL. Either rewrite it or load all rows."
            for query in (
                "a.b",
                "Set<Cart>()\n    .Where(c => c.Name.Equals('x'))\n    .Count()",
                "c => c.Total > 1 && " * 9,
            )
        ]
    ],
    "one hint for two faults": [
        [f"{fault} Hint: You will need to rewrite or cast the expression"]
        for fault in ("column total is of type money", "function round does not take a text")
    ],
    "a mail server's reply with and without its wrapper": [
        [f"{lead}550 5.7.26 Unauthenticated mail is not accepted" for lead in ("", "Remote server returned: ")]
    ],
    "a code on a line of its own": [
        [f"Sales document 4001 is being processed by user KIM{code}" for code in ("", "\nMessage no. V1042")]
    ],
    "a number and its meaning below a banner": [
        [f"{lead}Response code 91 issuer or switch inoperative" for lead in ("", "Transaction declined\n")],
        ["Transaction declined\nResponse code 57 merchant category barred"],
    ],
    "a full heap": [
        [f"java.lang.OutOfMemoryError: {how}" for how in ("Java heap space", "GC overhead limit exceeded")],
        ["java.lang.OutOfMemoryError: unable to create new native thread"],
    ],
    "names with hyphens": [
        [f"pull access denied for {name}, the repository is private" for name in ("billing-worker", "report-tools")],
        [f"Cannot create the bucket ({name}): its name is taken" for name in ("static-assets", "shop-logs")],
        *([f"The report cannot be opened in {mode}"] for mode in ("read-only", "sign-off")),
    ],
    "a support code above or below its banner": [
        ["Printer error has occurred. Support Code 5100", "Support Code 5100\nPrinter error has occurred."],
        ["Support Code B200\nPrinter error has occurred."],
    ],
    "a linker's cause": [
        [
            f"ld: a.o: multiple definition of `verbose'{rest}"
            for rest in ("", "\ncollect2: error: ld returned 1 exit status")
        ]
    ],
    "missing keys": [[f"{PYTHON}\nKeyError: '{key}'"] for key in ("tax_code", "tax_year")],
    "one recursion that overflows anywhere": [
        [
            f"java.lang.StackOverflowError{top}{CART}{GUARD}{CART}{GUARD}"
            for top in ("", "\n\tat shop.Tax.of(Tax.java:1)")
        ]
    ],
    "a debugger's stack with and without its signal": [[STACK, f"Program received signal SIGSEGV, Segfault.\n{STACK}"]],
    "an appliance's codes": [
        ["Fault E21 Drain pump is blocked", "error e21 ablaufpumpe blockiert"],
        ["Fault E12 Drain pump is blocked"],
    ],
    "a code of Windows that is all a message says": [
        ["Setup failed with error 0x80070005", "0x80070005"],
        ["Setup failed with error 0x80070002"],
    ],
    "a cause after a failed step": [
        [f"{lead}[ERROR] the signing key has expired" for lead in ("", "[ERROR] Failed to export the app archive\n")]
    ],
    "a vague code": [["Cannot open the archive: 0x80004005"], ["Cannot reach the share: 0x80004005"]],
    "a slip in two functions": [
        [f"java.lang.NullPointerException{GUARD}", f'java.lang.NullPointerException: "id" is null{GUARD}'],
        [f"java.lang.NullPointerException{CART}"],
        ["java.lang.NullPointerException"],
    ],
    "a symptom of two faults": [
        ["Cannot send mail: Connection refused"],
        ["Cannot read the cache: Connection refused"],
    ],
    "people and files": [
        ["'Rota 2.xlsx' is locked for editing by Jean de Vries", "'a.pdf' is locked for editing by Okoro"]
    ],
    "names that do not come again": [
        [f"Cannot book the shared space {name} twice" for name in ("Aurora", "Cedar Hall")]
    ],
    "names that do": [[f"Cannot refresh the access token of {name}"] * 2 for name in ("Slack", "Salesforce")],
    "one name that stands out": [
        ['coupon "spring" has run out'] * 4 + ['CartError: coupon "spring" has run out'],
        [f'CartError: coupon "{name}" has run out' for name in ("a", "b", "c", "d", "e")],
    ],
    "missing tables and columns": [
        [f"Table '{schema}.invoices' doesn't exist" for schema in ("acme", "globex")],
        *([f"Table 'acme.{name}' doesn't exist"] for name in ("carts", "taxes", "stock")),
        *([f"column {name} does not exist"] for name in ("carts.total", "orders.total", "users.locale")),
        *([f"Table not found: {name}"] for name in ("sales_eu", "sales_us", "stock_eu")),
    ],
    "missing variables": [
        *([f"NameError: name '{name}' is not defined"] for name in ("cart", "tax", "total")),
        *([f"Can't find variable: {name}"] for name in ("taxRate", "cartView", "orderId")),
    ],
    "missing libraries": [
        [f"dyld: Library not loaded: /opt/{folder}/{name}.dylib\n  Reason: image not found" for folder in "ab"]
        for name in ("libssl", "libpng")
    ],
    "causes below one message": [
        [f"Failed to generate the package metadata for `shop`\n  {link} {cause}" for link in ("Caused by:", "╰─▶")]
        for cause in ("the signing key has expired", "the index is locked by another process")
    ],
    "a tag before a subject": [
        [f"{tag}Cannot remove the seat as no matching booking was found" for tag in ("", "[Shop Bug] ")]
    ],
    "a stop code with and without its label": [["Stop code: CRITICAL_PROCESS_DIED", "CRITICAL_PROCESS_DIED"]],
    "a message below its exception": [
        [f"java.io.IOException:{gap}The layout of the journal is too old{GUARD}" for gap in (" ", " \n")],
        [f"java.io.IOException: \nThe journal is locked by another process{GUARD}"],
    ],
    "a cause after a compiler's warnings, a logged value or an exit status": [
        [
            f"{lead}[ERROR] the signing key has expired"
            for lead in (
                "",
                "[ERROR] a/Cart.java:3: warning: total() has been deprecated\n",
                "[ERROR] SHOP PROXY: shop.Module@4051daa8\n",
                "[ERROR] Packaging of the bundle failed with exit code 2\n",
            )
        ]
    ],
    "missing files of a program": [
        [f"Error: Cannot find module '{path}'" for path in paths]
        for paths in (["./mail.js", "/srv/shop/mail.js"], ["./cart"], ["../tax"], ["/home/ana/pay"])
    ],
    "missing names": [[f"ReferenceError: {name} is not defined"] for name in ("cart", "taxRate", "order_id", "win")],
    "missing selectors": [
        [f"NSInvalidArgumentException: -[{method}]: unrecognized selector sent to instance 0x1a"]
        for method in ("NSNull length", "__NSCFNumber hasPrefix:", "NSNull count", "ShopView reload")
    ],
    "records that lost their line breaks": [
        [f"{lead}TypeError: the seat count is no number{rest}" for lead, rest in RUN_TOGETHER]
    ],
    "missing modules": [[f"ModuleNotFoundError: No module named '{name}'"] for name in ("yaml", "lxml", "psycopg2")],
    "a missing class": [["java.lang.ClassNotFoundException: a.b.Conf", "java.lang.NoClassDefFoundError: a/b/Conf"]],
    "a cause beside a banner": [
        [
            "Internal Server Error\nOSError: disk quota exceeded",
            "OSError: disk quota exceeded\nService is shutting down",
        ],
        ["Internal Server Error\nOSError: licence server is offline"],
        ["500 Internal Server Error", "Internal Server Error\nThe server encountered an internal error."],
    ],
}


@pytest.mark.parametrize("groups", CASES.values(), ids=CASES)
def test_one_fault_is_one_group(groups):
    texts = [text for group in groups for text in group]
    assert [[texts[at] for at in group] for group in grouped(*texts)] == groups


@pytest.mark.parametrize(
    ("text", "generic"),
    [
        ("TypeError: Failed to fetch", True),
        ("Delivery has failed to these recipients or groups:", True),
        ("TypeError: Failed to fetch\n    at loadKey (/srv/player.js:1:40)", True),
        ("Process exited with code 1", True),
        ("[Errno 111] Connection refused", True),
        ("java.lang.NullPointerException", True),
        (f"java.lang.NullPointerException{CART}", False),
        ("Error: ENOENT: no such file or directory, open '/srv/a.json'", True),
        ("clang: error: linker command failed with exit code 1 (use -v to see invocation)", True),
        (
            'Traceback (most recent call last):\n  File "/app/a.py", line 3, in run\n    sys.exit(2)\nSystemExit: 2',
            True,
        ),
        (f"java.io.IOException: Job failed!{CART}", True),
        (f"shop.QueryException: Execution Error, return code 2 from shop.exec.MoveTask{CART}", True),
        ("Error: gradle assemble exited with error code 1", True),
        ("Error: the backup container exited with code 137", False),
        ("Error: signing key has expired, exit code 1", False),
        ("Database connection refused", False),
        ("Error 4012", False),
    ],
)
def test_a_message_that_any_fault_could_show_is_generic(text, generic):
    assert fingerprint(text).generic is generic
