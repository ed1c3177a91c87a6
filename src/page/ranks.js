// The ranks side by side: who comes late to the collectives, and what their devices do.
import { shareBar, stackedBar } from "./bars.js";
import { el, leftOut, section } from "./dom.js";
import { asCount, asDuration } from "./format.js";
import { column, table } from "./table.js";

export function ranksSection(report) {
  if (report.ranks.length < 2) return null;
  const stragglers = report.findings.filter(({ rule }) => rule === "straggler");
  const latest = Math.max(...report.ranks.map((rank) => rank.late_ns), 1);
  const rows = report.ranks.map((rank) => {
    const devices = report.devices.filter((each) => rank.rank !== null && each.rank === rank.rank);
    const total = (key) => devices.reduce((sum, device) => sum + device[key], 0);
    const share = (key) => total("window_ns") > 0 ? total(key) / total("window_ns") : null;
    return {
      ...rank,
      number: rank.rank ?? rank.pid,
      name: rank.rank === null ? `process ${rank.pid}` : `rank ${rank.rank}`,
      compute: share("compute_ns"),
      exposed: share("exposed_comm_ns"),
      idle: share("idle_ns"),
    };
  });
  const showName = (_, { name }) => [
    name,
    stragglers.some(({ subject }) => subject === name) && el("span.badge", "Straggler"),
  ];
  const showLate = (ns) =>
    el(
      ".share",
      stackedBar([{ tone: "late", label: "of the latest", share: ns / latest }], false),
      asDuration(ns),
    );
  const columns = [
    column("rank", "number", showName, ".text"),
    column("late by", "late_ns", showLate),
    column("late to", "late", asCount),
    column("matched", "matched", asCount),
    column("collectives", "collectives", asCount),
    column("compute", "compute", (share) => shareBar(share)),
    column("exposed communication", "exposed", (share) => shareBar(share, "comm")),
    column("idle", "idle", (share) => shareBar(share, "other.idle")),
  ];
  const lead =
    "A rank is late by the time from the median rank's arrival at a collective to its own.";
  return section(
    "ranks",
    "Ranks",
    lead,
    table(columns, rows, { first: 16 }),
    leftOut(report, "ranks"),
  );
}
