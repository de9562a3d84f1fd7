// Correcting a part's spans: select text with the mouse or the keyboard, and choose its label.

import { remove, send } from "./api.js";
import { fill, h, toast } from "./dom.js";
import { LABELS, marked } from "./spans.js";

const QUOTED_CHARS = 80;
const PROSE = "prose";
const CHOICES = [[PROSE, "Prose"], ...Object.entries(LABELS)];

/** `reread` gives a part as it is now, and `done` is called with that. */
export function editor(ticket, part, reread, done) {
  const name = { source: ticket.source, ticket_id: ticket.ticket_id, part_id: part.part_id };
  const characters = [...part.text];
  let spans = marksOf(part);
  let selected = null;

  // Editable only so that it has a caret: every change to the text is refused.
  const text = h(".text", {
    contenteditable: "true",
    spellcheck: "false",
    inputmode: "none",
    role: "textbox",
    "aria-multiline": "true",
    "aria-label": "Text to label",
    onbeforeinput(event) {
      event.preventDefault();
      if (event.inputType === "insertText" && /^[0-6]$/.test(event.data)) apply(CHOICES[event.data][0]);
    },
    oncompositionend: () => fill(text, marked(part.text, spans)),
    onblur: noteSelection,
  }, marked(part.text, spans));

  function noteSelection() {
    selected = selectionIn(text) ?? selected;
  }

  function apply(label) {
    noteSelection();
    const isCaret = selected && selected.start === selected.end;
    const range = isCaret ? spans.find(({ start, end }) => start <= selected.start && selected.start <= end) : selected;
    if (!range) return toast("Select some text first, or put the cursor in a span.");
    spans = relabelled(spans, { ...range, label }, characters);
    fill(text, marked(part.text, spans)).focus({ preventScroll: true });
    placeCaret(text, characters.slice(0, range.end).join("").length);
  }

  async function save() {
    await write((version) => send("PUT", "corrections", { ...name, ...version, text_version: part.text_version, spans }));
  }

  async function drop() {
    await write((version) => remove("corrections", { ...name, ...version }));
  }

  async function write(request) {
    try {
      await request({ correction_version: part.correction_version });
    } catch (error) {
      const now = error.status === 409 && (await reread(part));
      if (now?.text_version !== part.text_version) throw error;
      return combineWith(now);
    }
    done(await reread(part));
  }

  /** Someone else was quicker: their changes are listed, and ours are put on top of them for another look. */
  function combineWith(now) {
    const [theirs, ours] = [marksOf(now), spans].map((marks) => changes(marksOf(part), marks));
    spans = ours.reduce((marks, change) => relabelled(marks, change, characters), marksOf(now));
    part = now;
    const item = (change) => {
      const words = characters.slice(change.start, change.end);
      const quote = words.slice(0, QUOTED_CHARS).join("") + (words.length > QUOTED_CHARS ? "…" : "");
      const overlaps = ours.filter(({ start, end }) => start < change.end && change.start < end);
      const isOverruled = overlaps.length > 0 && !overlaps.some((own) => isSame(own, change));
      return h("li", h("q", quote.trim() || quote), ` is now ${LABELS[change.label] ?? "Prose"}`, isOverruled && h("b", " (your change takes its place)"));
    };
    fill(
      conflict,
      h("b", `Not saved: someone else ${now.correction ? "corrected this part" : "dropped this correction"} meanwhile.`),
      h("ul", theirs.map(item)),
      h("p", "The text below now has their changes and yours. Save to keep both, or cancel to keep only theirs."),
    ).hidden = false;
    dropButton.hidden = !now.correction;
    fill(text, marked(part.text, spans));
    conflict.scrollIntoView({ block: "center" });
  }

  const choice = ([label, title], key) =>
    h("button", { "data-label": label, onmousedown: (event) => event.preventDefault(), onclick: () => apply(label) }, h("kbd", key), title);
  const conflict = h(".conflict", { role: "alert", hidden: true });
  const dropButton = h("button", { onclick: drop, hidden: !part.correction }, "Drop correction");
  const tools = h(
    ".row.tools",
    CHOICES.map(choice),
    h(".row.end", dropButton, h("button", { onclick: () => done(part) }, "Cancel"), h("button.primary", { onclick: save }, "Save")),
    h("p.soft.small", "Select text, or put the cursor in a span, and choose its label. These spans replace the model's everywhere."),
  );
  return [tools, conflict, text];
}

const marksOf = (part) => part.spans.map(({ start, end, label }) => ({ start, end, label }));
const isSame = (one, other) => one.start === other.start && one.end === other.end && one.label === other.label;
const holds = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;

/** The stretches that `relabelled` needs to make `after` of `before`. */
function changes(before, after) {
  const onlyIn = (marks, others) => marks.filter((mark) => !others.some((other) => isSame(mark, other)));
  const [gone, added] = [onlyIn(before, after), onlyIn(after, before)];
  const freed = added.reduce(without, gone);
  const shortened = gone.filter((mark) => freed.some((stretch) => holds(mark, stretch)));
  const isRest = (mark) => shortened.some((old) => old.label === mark.label && holds(old, mark));
  return [...freed.map((stretch) => ({ ...stretch, label: PROSE })), ...added.filter((mark) => !isRest(mark))];
}

/** What is left of the spans outside `range`. */
const without = (spans, range) =>
  spans
    .flatMap((span) => [{ ...span, end: Math.min(span.end, range.start) }, { ...span, start: Math.max(span.start, range.end) }])
    .filter(({ start, end }) => start < end);

/** The spans after `range` has taken its stretch from the others. A full stop or a quote that is left over is no span. */
function relabelled(spans, range, characters) {
  const hasWords = ({ start, end }) => /[\p{L}\p{N}]/u.test(characters.slice(start, end).join(""));
  const rests = without(spans, range).filter((rest) => hasWords(rest) || spans.some((span) => isSame(span, rest)));
  const trimmed = ({ start, end, label }) => {
    while (start < end && !characters[start].trim()) start++;
    while (start < end && !characters[end - 1].trim()) end--;
    return { start, end, label };
  };
  return [...rests, range]
    .map(trimmed)
    .filter(({ start, end, label }) => start < end && label !== PROSE)
    .sort((one, other) => one.start - other.start);
}

/** In code points. Null if the selection lies elsewhere. */
function selectionIn(element) {
  const range = getSelection().rangeCount ? getSelection().getRangeAt(0) : null;
  if (!range || !element.contains(range.commonAncestorContainer)) return null;
  const before = new Range();
  before.setStart(element, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const start = [...before.toString()].length;
  return { start, end: start + [...range.toString()].length };
}

function placeCaret(element, utf16Offset) {
  const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (nodes.nextNode() && utf16Offset > nodes.currentNode.length) utf16Offset -= nodes.currentNode.length;
  getSelection().collapse(nodes.currentNode, utf16Offset);
}
