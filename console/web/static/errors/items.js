// An error group as a link, as badges and as a row of a list.

import { link } from "../frame/address.js";
import { useGet } from "../frame/data.js";
import { h } from "../frame/dom.js";
import { list } from "../frame/lists.js";
import { badge, card, count, dateAndTime, number, outsideLink, sourceBadge, when, wrappable } from "../frame/widgets.js";
import { sparkline } from "./charts.js";

const PLACEHOLDER = /(<(?:url|path|time|user|id|host|name|n|\*)>)/;
const SHOWN_SOURCES = 2;

/** A title or a template, in which what stands for a varying value is set off. */
export const withPlaceholders = (text) => text.split(PLACEHOLDER).map((piece, index) => (index % 2 ? h("span.wildcard", piece) : wrappable(piece)));

/** `filters` go along to the group's screen. */
export const groupLink = ({ fingerprint, title }, selector, filters = {}) =>
  h(selector, { href: link("error", { fingerprint, ...filters }), title }, withPlaceholders(title));

export const internalMark = ({ internal_only }) => internal_only && badge("internal only", "purple", "Only internal notes show it, and no public text");

export const groupMarks = (group) => [
  group.state === "regressed" && badge("regressed", "red", "It was resolved, and is back"),
  group.state === "resolved" && badge(group.resolved_in ? `resolved in ${group.resolved_in}` : "resolved", "green"),
  group.spike && badge("spiking", "red", group.spike),
  group.is_new && badge("new", "amber", `First seen ${dateAndTime(group.first_seen)}`),
  group.muted && badge(group.muted_until ? `muted until ${dateAndTime(group.muted_until)}` : "muted"),
  group.generic && badge("generic", "", "Any fault could show this message"),
  internalMark(group),
];

export const briefGroupItem = (group, note, filters) =>
  h(
    "li.entry",
    h("div", groupLink(group, "a.title.lines", filters), h(".row.soft.small", groupMarks(group), note && h("span", note))),
    count(group.ticket_count, "ticket"),
  );

/** For a group that was listed with `in_period`. */
export function groupItem(group, filters) {
  const { timeline, tickets_before, sources } = group.in_period;
  const others = sources.length - SHOWN_SOURCES;
  const about = h(
    ".row.soft.small",
    groupMarks(group),
    sources.slice(0, SHOWN_SOURCES).map((source) => sourceBadge({ source })),
    others > 0 && badge(`+${others}`, "", sources.join(", ")),
    h("span", "first seen ", when(group.first_seen), group.last_seen !== group.first_seen && [", last ", when(group.last_seen)]),
    outsideLink("a.link", group.issue_url, "Issue"),
  );
  return h(
    "li.entry",
    h("div", groupLink(group, "a.title.lines", filters), about),
    sparkline(timeline, group.spike || group.state === "regressed" ? "red" : group.is_new ? "amber" : ""),
    tickets_before !== null && change(group.ticket_count, tickets_before),
    count(group.ticket_count, "ticket"),
  );
}

/** Red only where the report calls it rising: by a quarter, and by more than such counts usually differ. */
function change(now, before) {
  const isRising = now >= Math.max(3, 1.25 * before) && now - before >= Math.sqrt(now + before);
  const text = now === before ? "±0" : `${now > before ? "+" : "−"}${number(Math.abs(now - before))}`;
  return h(".count.change", { class: isRising && "up" }, text, h("small", `was ${number(before)}`));
}

/** The groups whose name or title has the words of a search. Nothing, if there are none. */
export function MatchingErrors({ search, filters }) {
  const question = { ...filters, search, include_muted: true };
  const { data, busy } = useGet(search ? "errors" : null, { ...question, limit: 3, trend_days: 1 });
  const more = data?.next_cursor && h("a.link.small.end", { href: link("errors", question) }, "All that match");
  return !busy && data?.items.length > 0 && card([h("h2", "Errors"), more], list(data.items.map((group) => briefGroupItem(group, null, filters))));
}
