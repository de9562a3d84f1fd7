"""Does to labelled text what helpdesks and mail programs do to tickets."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from ...schemas.spans import Label, Mark
from .examples import Example

BODY_MARK = "{body}"
_MAX_LINE_CHARS = 300
_MAX_LINES = 60
_MAX_WHOLE_CHARS = 8000
_MAX_FLATTENED_CHARS = 1500


class Stretch(NamedTuple):
    """Prose has no label."""

    text: str
    label: Label | None


Stretches = list[Stretch]


def augment(
    example: Example,
    random: Random,
    *,
    strength: float,
    max_chars: int,
    frames: Sequence[Example] = (),
    whole: float = 0,
    flattened: float = 0,
) -> Example:
    """With the chance `strength`, the layout is changed. `frames` are e-mails with `{body}` in place of a message.

    `whole` is the chance that long blocks keep their middles, and `flattened` that a short text loses its line breaks.
    """
    stretches = _stretches(example)
    if not (len(example.text) <= _MAX_WHOLE_CHARS and random.random() < whole):
        stretches = _excerpt([_shortened(stretch, random, max_chars) for stretch in stretches], random, max_chars)
    if len(example.text) <= _MAX_FLATTENED_CHARS and random.random() < flattened:
        return _example(example.id, _line_breaks_lost(stretches, random))
    if random.random() < strength:
        for chance, change in _CHANGES:
            if random.random() < chance:
                stretches = change(stretches, random)
        if frames and random.random() < 0.25:
            stretches = _framed(stretches, random, random.choice(frames))
    return _example(example.id, stretches)


def _stretches(example: Example) -> Stretches:
    stretches: Stretches = []
    position = 0
    for start, end, label in example.spans:
        inner = example.text[start:end]
        if inner.strip():
            start += len(inner) - len(inner.lstrip())
            stretches += [Stretch(example.text[position:start], None), Stretch(inner.strip(), label)]
            position = start + len(inner.strip())
    return [*stretches, Stretch(example.text[position:], None)]


def _example(key: str, stretches: Stretches) -> Example:
    text = ""
    spans: list[Mark] = []
    for stretch in stretches:
        if stretch.label:
            spans.append(Mark(len(text), len(text) + len(stretch.text), stretch.label))
        text += stretch.text
    return Example(key, text, tuple(spans))


def _shortened(stretch: Stretch, random: Random, max_chars: int) -> Stretch:
    """Leaves out the middle of a long block, which costs much and teaches little."""
    lines = stretch.text.split("\n")
    if stretch.label:
        lines = [line[:_MAX_LINE_CHARS] for line in lines]
    kept = random.choice((6, 8, 12, 16, 30)) if stretch.label else _MAX_LINES
    if stretch.label:
        kept = min(kept, max(4, max_chars * len(lines) // (3 * len(stretch.text))))
    if len(lines) > kept:
        head = random.randint(2, kept - 2)
        lines = lines[:head] + lines[head - kept :]
    return stretch._replace(text="\n".join(lines)[: 2 * max_chars])


def _excerpt(stretches: Stretches, random: Random, max_chars: int) -> Stretches:
    """Drops spans from either end, each with the prose beyond it, until the text is short enough."""
    first, last = 0, len(stretches)
    chars = sum(len(stretch.text) for stretch in stretches)
    lines = sum(stretch.text.count("\n") for stretch in stretches)
    share_from_front = random.random()
    while last - first > 3 and (chars > max_chars or lines > 1.3 * _MAX_LINES):
        from_front = random.random() < share_from_front
        for stretch in stretches[first : first + 2] if from_front else stretches[last - 2 : last]:
            chars, lines = chars - len(stretch.text), lines - stretch.text.count("\n")
        first, last = (first + 2, last) if from_front else (first, last - 2)
    return stretches[first:last]


def _in_prose(stretches: Stretches, change: Callable[[str], str]) -> Stretches:
    return [stretch if stretch.label else Stretch(change(stretch.text), None) for stretch in stretches]


def _everywhere(stretches: Stretches, change: Callable[[str], str]) -> Stretches:
    return [stretch._replace(text=change(stretch.text)) for stretch in stretches]


def _blank_lines_changed(stretches: Stretches, random: Random) -> Stretches:
    pattern, breaks = random.choice([(r"\n\s*\n", "\n"), (r"\n\s*\n", "\n\n"), (r"\n\s*\n", "\n\n"), (r"\n+", "\n\n")])
    change = _everywhere if random.random() < 0.3 else _in_prose
    return change(stretches, lambda text: re.sub(pattern, breaks, text))


def _line_breaks_lost(stretches: Stretches, random: Random) -> Stretches:
    joint = random.choice(("", "", " "))
    return _everywhere(stretches, lambda text: re.sub(r"\n\s*", joint, text))


def _indentation_lost(stretches: Stretches, _: Random) -> Stretches:
    return _everywhere(stretches, lambda text: re.sub(r"(?<=\s)[ \t]+", "", text))


def _colons_lost(stretches: Stretches, random: Random) -> Stretches:
    ending = random.choice(("", "."))
    return _in_prose(stretches, lambda text: re.sub(r":(?=[ \t]*\n\s*$)", ending, text))


def _pasted_mid_sentence(stretches: Stretches, random: Random) -> Stretches:
    """Pulls short commands, errors and paths up into the sentence that leads to them."""
    changed = list(stretches)
    for place in range(1, len(changed) - 1, 2):
        before, span, after = changed[place - 1 : place + 2]
        short = "\n" not in span.text and len(span.text) < 140 and span.label in (Label.CODE, Label.ERROR)
        if (
            short
            and before.text.strip()
            and "\n" in before.text[-4:]
            and (after.text.strip() or place + 2 == len(changed))
        ):
            opening, closing = random.choice([("", ""), ("", ""), ('"', '"'), ("'", "'"), ("“", "”"), ("`", "`")])
            lead_in = before.text.rstrip().rstrip(random.choice((":", "")))
            rest = after.text.lstrip()
            joint = " " if rest[:1].islower() else random.choice((". ", "\n", "\n\n"))
            changed[place - 1] = Stretch(f"{lead_in} {opening}", None)
            changed[place + 1] = Stretch(closing + joint + rest, None)
    return changed


def _in_another_language(stretches: Stretches, random: Random) -> Stretches:
    """Swaps letters in the prose, so that only its shape says what it is."""
    vowels, consonants = "aeiou", "bcdfghklmnprstvz"
    swapped = "".join(random.sample(vowels + "äéó", 5) + random.sample(consonants, 16))
    table = str.maketrans(vowels + consonants, swapped)
    # A message of one line is as often in the customer's language as in English.
    swapped_labels = random.choice(((None,), (None, Label.ERROR)))
    return [
        each._replace(text=each.text.translate(table))
        if each.label in swapped_labels and not (each.label and "\n" in each.text)
        else each
        for each in stretches
    ]


def _hard_wrapped(stretches: Stretches, random: Random) -> Stretches:
    """Turns spaces into line breaks, so that all lengths stay."""
    width, blocks_too = random.randint(60, 80), random.random() < 0.4
    too_long = re.compile(rf"(?=[^\n]{{{width + 1}}})([^\n]{{20,{width}}}) |[^\n]+")
    text = too_long.sub(lambda line: f"{line[1]}\n" if line[1] else line[0], "".join(s.text for s in stretches))
    wrapped: Stretches = []
    position = 0
    for stretch in stretches:
        end = position + len(stretch.text)
        is_block = stretch.label and "\n" in text[max(0, position - 1) : position] + stretch.text
        wrapped.append(stretch if is_block and not blocks_too else stretch._replace(text=text[position:end]))
        position = end
    return wrapped


def _quoted(stretches: Stretches, random: Random) -> Stretches:
    """Puts a quote mark before each line from some point on. A block's first mark belongs to the block."""
    mark = random.choice(("> ", "> ", ">", ">> ", "> > "))
    first = random.randrange(0, len(stretches), 2)
    quoted = stretches[:first] + _everywhere(stretches[first:], lambda text: text.replace("\n", "\n" + mark))
    for place in range(first + 1, len(quoted), 2):
        before, span = quoted[place - 1 : place + 1]
        if opening := re.search(r"(?<=\n)[> \t]+$", before.text):
            quoted[place - 1] = Stretch(before.text[: opening.start()], None)
            quoted[place] = span._replace(text=opening[0] + span.text)
    return quoted


def _framed(stretches: Stretches, random: Random, frame: Example) -> Stretches:
    if random.random() < 0.7:
        stretches = _hard_wrapped(stretches, random)
    framed: Stretches = []
    for stretch in _stretches(frame):
        before, mark, after = stretch.text.partition(BODY_MARK)
        framed += [Stretch(before, None), *stretches, Stretch(after, None)] if mark else [stretch]
    return framed


_CHANGES: tuple[tuple[float, Callable[[Stretches, Random], Stretches]], ...] = (
    (0.75, _blank_lines_changed),
    (0.15, _indentation_lost),
    (0.2, _colons_lost),
    (0.2, _pasted_mid_sentence),
    (0.06, _in_another_language),
    (0.15, _hard_wrapped),
    (0.08, _quoted),
)
