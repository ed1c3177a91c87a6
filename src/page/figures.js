// The report's plain lists.
import { durationBar, shareBar } from "./bars.js";
import { el, leftOut, nameLabel, section } from "./dom.js";
import { asCount, asDuration } from "./format.js";
import { column, table } from "./table.js";

function opName(name, { kind }) {
  return nameLabel(kind === "graph" ? `${name} (a graph)` : name);
}

export function figureSections(report) {
  const list = (key, title, lead, columns, rows = report[key]) =>
    rows.length > 0 && section(key, title, lead, table(columns, rows), leftOut(report, key));
  const name = column("name", "name", nameLabel, ".text.wide");
  const share = column("share", "share", (value) => shareBar(value));
  const calls = column("calls", "calls", asCount);
  const ops = report.ops.map((op) => ({ ...op, name: op.name ?? "(no launch in the trace)" }));
  return [
    list("ops", "Operators", "Device time, by the span that launched it.", [
      { ...name, show: opName },
      calls,
      column("events", "events", asCount),
      column("device time", "device_ns", (ns) => durationBar(ns, ops[0].device_ns)),
    ], ops),
    list("syncs", "Syncs", "The host's waits for a device.", [
      name,
      column("in", "op", nameLabel, ".text.wide"),
      calls,
      column("blocked", "total_ns", asDuration),
    ]),
    list("nodes", "Nodes", "The model's time, by node.", [
      name,
      share,
      column("type", "op_type", nameLabel, ".text"),
      column("on", "placement", String, ".text"),
      calls,
      column("p50", "p50_ns", asDuration),
    ]),
    list("op_types", "Op types", null, [name, share, column("nodes", "nodes", asCount)]),
    list("open_at_end", "Still open", "What each thread was in when the trace ended.", [
      name,
      column("thread", "thread", nameLabel, ".text.wide"),
      column("pid", "pid", (pid, { rank }) => rank === null ? `${pid}` : `${pid} (rank ${rank})`),
      column("for", "duration_ns", asDuration),
    ]),
  ];
}

export function problemsSection(result) {
  const items = result.problems.map(({ kind, count, message }) =>
    el(
      "li",
      el("code", kind),
      " ",
      message,
      count > 1 && el("span.note", ` (${asCount(count)} in all)`),
    )
  );
  return items.length > 0 && section(
    "problems",
    "Problems",
    "What was lost, repaired or skipped, and other reasons for doubt.",
    el("ul", items),
    leftOut(result, "problems"),
  );
}
