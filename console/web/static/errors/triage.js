// What is to become of an error group: its state, its muting, its name, its issue and its note.

import { get } from "../frame/api.js";
import { changed } from "../frame/data.js";
import { ask } from "../frame/dialogs.js";
import { h, toast } from "../frame/dom.js";
import { BusyButton, card, dateAndTime, facts, field, outsideLink, select, ticketLink, ticketName, when } from "../frame/widgets.js";
import { sendExactly } from "./changing.js";

const MUTE_ENDS = [["", "Until it is unmuted"], ["1h", "For an hour"], ["1d", "For a day"], ["7d", "For a week"], ["30d", "For 30 days"]];
const STATES = { open: "Open", resolved: "Resolved", regressed: "Regressed" };

async function change(group, fields, done) {
  await sendExactly("PATCH", group.fingerprint, fields);
  await changed();
  toast(done);
}

const resolve = (group) =>
  ask({
    title: "Resolve this error",
    action: "Resolve",
    content: [
      field("First version with the fix (optional)", h("input", { name: "resolved_in", maxlength: 100, placeholder: "2.4.1", autocomplete: "off" })),
      h("p.soft", "A ticket that reports it from now on makes it regressed and raises an alert, unless it only quotes the error or is on an older version."),
    ],
    onsubmit: (form) => change(group, { state: "resolved", resolved_in: form.get("resolved_in") }, "Resolved."),
  });

const mute = (group) =>
  ask({
    title: "Mute this error",
    action: "Mute",
    content: [
      select("until", "How long", MUTE_ENDS, ""),
      h("label.row", h("input", { type: "checkbox", name: "spike" }), "Unmute it if it spikes"),
      h("p.soft", "A muted error goes on counting tickets. It raises no alert, and is listed apart."),
    ],
    onsubmit: (form) => change(group, { muted: true, muted_until: form.get("until") || null, muted_until_spike: form.has("spike") }, "Muted."),
  });

/** Sends only what was edited, as each text remembers the sources that it was written for. */
function textSaver(group, done) {
  let seen = group;
  return async (form) => {
    const edits = [...form].filter(([name, value]) => value.replaceAll("\r\n", "\n") !== (group[name] ?? ""));
    if (!edits.length) return;
    const [before, now] = [seen, (seen = await get(`errors/${group.fingerprint}`, { trend_days: 1 }))];
    const theirs = now.fingerprint === group.fingerprint && edits.find(([name]) => now[name] !== before[name]);
    if (theirs) throw new Error(`Not saved: someone else has changed this to “${now[theirs[0]] ?? ""}” meanwhile. Save again to replace it.`);
    await change(group, Object.fromEntries(edits), done);
  };
}

const rename = (group) =>
  ask({
    title: "Rename this error",
    action: "Rename",
    content: [
      h("input", { name: "name", defaultValue: group.name ?? "", maxlength: 200, "aria-label": "Name", autocomplete: "off" }),
      h("p.soft", "A name stays when the tickets are erased, so use your own words. Leave it empty for the error's own title."),
    ],
    onsubmit: textSaver(group, "Renamed."),
  });

const annotate = (group) =>
  ask({
    title: "Issue and note",
    action: "Save",
    content: [
      field("Engineering issue", h("input", { name: "issue_url", type: "url", defaultValue: group.issue_url ?? "", maxlength: 2000, placeholder: "https://" })),
      field("Note, such as the workaround", h("textarea", { name: "note", defaultValue: group.note ?? "", maxlength: 2000 })),
      h("p.soft", "Everyone who sees this error can read them, and they stay when its tickets are erased."),
    ],
    onsubmit: textSaver(group, "Saved."),
  });

export const triageTools = (group) => [
  group.state !== "resolved" && h("button.primary", { onclick: () => resolve(group) }, "Resolve…"),
  group.state !== "open" && h(BusyButton, { onclick: () => change(group, { state: "open" }, "Reopened.") }, "Reopen"),
  group.muted ? h(BusyButton, { onclick: () => change(group, { muted: false }, "Unmuted.") }, "Unmute") : h("button", { onclick: () => mute(group) }, "Mute…"),
  h("button", { onclick: () => rename(group) }, "Rename…"),
];

export function statusCard(group) {
  const ends = [group.muted_until && `until ${dateAndTime(group.muted_until)}`, group.muted_until_spike && "until it spikes"];
  const edit = group.may_change && h("button.quiet.end", { onclick: () => annotate(group) }, "Issue and note…");
  return card(
    [h("h2", "Status"), edit],
    facts([
      ["State", STATES[group.state]],
      ["Resolved", group.resolved_at && [when(group.resolved_at), group.resolved_in && `, in ${group.resolved_in}`]],
      ["Came back", group.regressed_by && [when(group.regressed_at), ", in ", h("a.link", { href: ticketLink(group.regressed_by) }, ticketName(group.regressed_by))]],
      ["Muted", group.muted && (ends.filter(Boolean).join(" or ") || "until it is unmuted")],
      ["Generic", group.generic && "Any fault could show this message, so it is listed last. A mere banner raises no alert."],
      ["Internal", group.internal_only && "Only internal notes show this error. Customers may not have seen it."],
      ["Issue", outsideLink("a.link", group.issue_url, group.issue_url)],
      ["Note", group.note && h("p.note", group.note)],
    ]),
  );
}
