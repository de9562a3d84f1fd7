"""The crash reports of Windows: the event log's `Application Error`, and the dialog's `Problem signature`."""

import re
from collections.abc import Iterator

from ..traces import Frame, Thrown, Trace, sections

_FILE = r"[\w.+ -]{1,80}?\.(?:exe|dll|ocx|sys|node)"
_HEAD = re.compile(rf"(?:Faulting\sapplication\sname|Application\sName):\s{{1,12}}(?P<program>(?i:{_FILE}))")
_MODULE = re.compile(rf"(?i)Fault(?:ing)?\smodule\sname:\s{{1,12}}(?P<module>unknown|StackHash|{_FILE})")
_CODE = re.compile(r"(?i)Exception\scode:\s{1,12}(?:0x)?(?P<code>[0-9a-f]{8})")
_NAMES = {
    "c0000005": "EXCEPTION_ACCESS_VIOLATION",
    "c000001d": "EXCEPTION_ILLEGAL_INSTRUCTION",
    "c00000fd": "EXCEPTION_STACK_OVERFLOW",
}
_SYSTEM_MODULES = frozenset(["", "ntdll.dll", "kernelbase.dll", "kernel32.dll", "ucrtbase.dll", "msvcrt.dll"])


def parse(text: str) -> Iterator[Trace]:
    """There is no stack, so the one frame is the program, its module and the exception's code together."""
    if "xception" not in text or "ame:" not in text:
        return
    for head, end in sections(_HEAD, text):
        faulting, thrown = _MODULE.search(text, head.end(), end), _CODE.search(text, head.end(), end)
        if faulting and thrown:
            program, code = head["program"].lower(), thrown["code"].lower()
            module = faulting["module"].lower() if "." in faulting["module"] else ""
            place = " ".join(filter(None, [program, module, code]))
            frame = Frame(program if module in _SYSTEM_MODULES else module, identity=place)
            chain = (Thrown(_NAMES.get(code, "APPCRASH"), "", (frame,)),)
            yield Trace("native", chain, head.start(), max(faulting.end(), thrown.end()))
