// Text with its spans. The API counts code points and JavaScript UTF-16 units, so text is handled as an array of the former.

import { h } from "./dom.js";

export const LABELS = {
  error: "Error",
  code: "Code",
  output: "Output",
  file_content: "File content",
  path_url: "Path or URL",
  semi_structured: "Key-value list",
};

const CHARS_PER_LINE = 130;
const isIndent = (character) => character === " " || character === "\t" || character === "\r";

export const labelBadges = (counts) =>
  Object.keys(LABELS)
    .filter((label) => counts[label])
    .map((label) => h("span.badge", { "data-label": label }, `${LABELS[label]}${counts[label] > 1 ? ` ${counts[label]}` : ""}`));

function caption({ label, is_log, quoted, confidence, corrected }) {
  const sure = corrected ? "corrected" : confidence !== undefined && `${Math.round(100 * confidence)}%`;
  return [LABELS[label], is_log && "log", quoted && "quoted", sure].filter(Boolean).join(" · ");
}

function mark(span, isBlock, content) {
  const attributes = { "data-label": span.label, "data-caption": caption(span), title: !isBlock && caption(span) };
  return h(isBlock ? "mark.block" : "mark", attributes, content);
}

/** Nodes that together hold exactly the text. A span on lines of its own is a block, with its indentation. */
export function marked(text, spans) {
  const characters = [...text];
  const piece = (start, end) => characters.slice(start, end).join("");
  const nodes = [];
  let position = 0;
  for (const span of spans) {
    let { start, end } = span;
    while (start > position && isIndent(characters[start - 1])) start--;
    while (isIndent(characters[end])) end++;
    const isBlock = (characters[start - 1] ?? "\n") === "\n" && (characters[end] ?? "\n") === "\n";
    if (!isBlock) ({ start, end } = span);
    nodes.push(piece(position, start), mark(span, isBlock, piece(start, end)));
    position = end;
  }
  return [...nodes, piece(position)];
}

/** A few lines of a span, around the first of the words, which stand out. */
export function excerpt(span, words = [], lines = 7) {
  const chars = lines * CHARS_PER_LINE;
  const literals = words.map((word) => word.replace(/^\*+|\*+$/g, "").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).filter(Boolean);
  const pattern = new RegExp(`(${literals.join("|") || "(?!)"})`, "i");
  const found = Math.max(0, span.text.search(pattern));
  const isEarly = found < chars / 2 && span.text.slice(0, found).split("\n").length <= lines;
  const start = isEarly ? 0 : Math.max(span.text.lastIndexOf("\n", found) + 1, found - 100);
  const shown = span.text.slice(start, start + chars).split("\n", lines).join("\n");
  const pieces = shown.split(pattern).map((piece, index) => (index % 2 ? h("b", piece) : piece));
  return h(".text.excerpt", mark(span, true, [start > 0 && "… ", pieces, start + shown.length < span.text.length && " …"]));
}
