"""A language's traces are one file and one name in a list."""

from support.extending import run_extended
from ticketseg.analysis.errors.languages.registry import LANGUAGES

RUBY = r'''
"""Ruby, which prints the exception on the line of the innermost frame."""

import re
from collections.abc import Iterator

from ..traces import Frame, Thrown, Trace, file_name

_HEAD = re.compile(r"(\S{1,300}\.rb):(\d{1,9}):in '([^']{1,200})': (.{0,500}) \(([\w:]{1,99})\)")


def parse(text: str) -> Iterator[Trace]:
    for head in _HEAD.finditer(text):
        file, line, function, message, exception = head.groups()
        frame = Frame(function, file, int(line), identity=f"{file_name(file)}:{function}")
        yield Trace("ruby", (Thrown(exception, message, (frame,)),), *head.span())
'''
USE = """
import json
from ticketseg.analysis.errors.fingerprints import find_faults, fingerprint
from ticketseg.schemas.spans import Label, Span

text = "/srv/shop/orders.rb:12:in 'total': no price for tea (KeyError)"
fault = fingerprint(text)
same = fingerprint("/home/kim/orders.rb:40:in 'total': no price for a mug (KeyError)")
other = fingerprint(text.replace("total", "refund"))
(sighting,) = find_faults([Span(0, len(text), Label.OUTPUT, 1.0, False, text)])
grouped = [each.fingerprint == fault.fingerprint for each in (same, other, sighting.fault)]
print(json.dumps([fault.language, fault.title, grouped]))
"""


def test_a_new_languages_traces_are_titled_and_grouped_by_their_frames(tmp_path):
    result = run_extended(tmp_path, "analysis/errors/languages/ruby.py", RUBY, listed_after=LANGUAGES[-1], script=USE)
    assert result == ["ruby", "KeyError: no price for tea in total", [True, False, True]]
