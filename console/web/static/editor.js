// Correcting a part's spans: select text with the mouse or the keyboard, and choose its label.

import { remove, send } from "./api.js";
import { fill, h, toast } from "./dom.js";
import { LABELS, marked } from "./spans.js";

const PROSE = "prose";
const CHOICES = [[PROSE, "Prose"], ...Object.entries(LABELS)];

/** `done` is called with the part's correction, which is null if it has none. */
export function editor(ticket, part, done) {
  const name = { source: ticket.source, ticket_id: ticket.ticket_id, part_id: part.part_id };
  const characters = [...part.text];
  let spans = (part.correction ?? part.spans).map(({ start, end, label }) => ({ start, end, label }));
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
    const saved = await send("PUT", "corrections", { ...name, text_version: part.text_version, spans });
    toast("Saved as training data.");
    done(saved);
  }

  async function forget() {
    await remove("corrections", name);
    done(null);
  }

  const choice = ([label, title], key) =>
    h("button", { "data-label": label, onmousedown: (event) => event.preventDefault(), onclick: () => apply(label) }, h("kbd", key), title);
  const tools = h(
    ".row.tools",
    CHOICES.map(choice),
    h(
      ".row.end",
      part.correction && h("button", { onclick: forget }, "Drop correction"),
      h("button", { onclick: () => done(part.correction) }, "Cancel"),
      h("button.primary", { onclick: save }, "Save"),
    ),
    h("p.soft.small", "Select text, or put the cursor in a span, and choose its label. The whole part becomes training data."),
  );
  return [tools, text];
}

/** The spans after `range` has taken its stretch from the others. */
function relabelled(spans, range, characters) {
  const rests = spans.flatMap((span) => [
    { ...span, end: Math.min(span.end, range.start) },
    { ...span, start: Math.max(span.start, range.end) },
  ]);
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
