// Tickets by day, as bars.

import { h } from "./dom.js";
import { counted, number } from "./widgets.js";

const DAY_MS = 86_400_000;
const AXIS_MARKS = 4;
const SPARK_DAYS = 30;
const dayFormat = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

const dayOf = ({ last_day, tickets }, index) => dayFormat.format(Date.parse(last_day) - (tickets.length - 1 - index) * DAY_MS);
const total = (values) => values.reduce((sum, value) => sum + value, 0);

/** `urgent` is the part of each bar that is shown in red. */
function bars(selector, trend, top, urgent = []) {
  const bar = (value, index) => {
    const element = h(value ? "i" : "i.zero", { title: `${dayOf(trend, index)}: ${counted(value, "ticket")}` });
    element.style.setProperty("--share", `${(100 * value) / top}%`);
    element.style.setProperty("--urgent", `${(100 * (urgent[index] ?? 0)) / (value || 1)}%`);
    return element;
  };
  const summary = `${counted(total(trend.tickets), "ticket")} in ${trend.tickets.length} days, at most ${Math.max(...trend.tickets)} in a day`;
  return h(selector, { role: "img", "aria-label": summary }, trend.tickets.map(bar));
}

export function sparkline({ last_day, tickets }, tone) {
  const recent = tickets.slice(-SPARK_DAYS);
  return bars(`.bars.spark.${tone}`, { last_day, tickets: recent }, Math.max(2, ...recent));
}

/** The sum of the groups' trends, with the share of those that are spiking in red. */
export function chart(groups) {
  const { last_day, tickets } = groups[0].trend;
  const sum = (some) => tickets.map((_, day) => total(some.map((group) => group.trend.tickets[day])));
  const trend = { last_day, tickets: sum(groups) };
  const half = Math.max(1, ...trend.tickets) / 2;
  const step = 10 ** Math.max(0, Math.floor(Math.log10(half / 2)));
  const middle = Math.ceil(half / step) * step;
  const marks = Array.from({ length: AXIS_MARKS }, (_, mark) => Math.round((mark * (tickets.length - 1)) / (AXIS_MARKS - 1)));
  return h(
    ".chart.padded",
    h(".scale", { "aria-hidden": "true" }, [2 * middle, middle, 0].map((value) => h("span", number(value)))),
    bars(".bars", trend, 2 * middle, sum(groups.filter((group) => group.spike))),
    h(".axis", marks.map((index) => h("span", dayOf(trend, index)))),
  );
}
