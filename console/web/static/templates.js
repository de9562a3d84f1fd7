// The templates of the log lines in tickets.

import { h, link } from "./dom.js";
import { choices, count, filters, heading, input, paged, when } from "./widgets.js";

const ORDERS = [["tickets", "Most tickets"], ["first-seen", "Newest"], ["last-seen", "Last seen"]];
const VARIABLE = /(<\*>)/;
const SEARCH_WORDS = 8;

function templateItem({ template, ticket_count, line_count, last_seen }) {
  const pieces = template.split(VARIABLE);
  const words = pieces.filter((_, index) => index % 2 === 0).join(" ").match(/[A-Za-z0-9]{3,40}/g) ?? [];
  const href = link("search", { search: words.slice(0, SEARCH_WORDS).join(" ") });
  const text = pieces.map((piece, index) => (index % 2 ? h("span.wildcard", piece) : piece));
  return h(
    "li.entry",
    h("div", h("a.title.mono.lines", { href }, text), h("p.soft.small", "last seen ", when(last_seen))),
    count(line_count, "line"),
    count(ticket_count, "ticket"),
  );
}

export async function templates(fields) {
  return [
    heading("Log lines", "What the logs in tickets say, with the varying parts left out.", choices("templates", fields, "order", ORDERS)),
    filters("templates", { order: fields.order }, input("input.grow", "search", "Words in the line", fields)),
    h(".card", await paged("templates", fields, templateItem, "No log line matches.")),
  ];
}
