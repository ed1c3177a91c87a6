// Where to look for a finding's evidence: the time, and the place among the tracks.
import { lastAtOrBefore } from "./rows.js";

const TURNS_IN_A_CLOSE_UP = 12;

/** Evidence may be most of the run, which is a blur. A few turns of its loop show the pattern. */
function reachOfPattern({ rule, duration_ns }, report) {
  const turnNs = report.steps.p50_ns || Math.max(0, ...report.stages.map((stage) => stage.p50_ns));
  const isPattern = turnNs > 0 && rule !== "outliers" && duration_ns > report.duration_ns / 4;
  return isPattern ? TURNS_IN_A_CLOSE_UP * turnNs / 2 : Infinity;
}

function reachOfDetail(ns, { detail, hasBlocks }) {
  const around = hasBlocks && detail.find(({ from, to }) => from <= ns && ns < to);
  return around ? Math.min(ns - around.from, around.to - ns) : Infinity;
}

/** The middle of the evidence, unless all of it can be seen as well. */
export function closeUpOf(finding, report, model) {
  if (finding.rule === "memory-growth") return null; // a trend shows only over all of it
  const middle = finding.start_ns + finding.duration_ns / 2;
  const reach = Math.min(reachOfPattern(finding, report), reachOfDetail(middle, model));
  return reach < finding.duration_ns / 4 ? { from: middle - reach, to: middle + reach } : null;
}

function riseDuring({ start_ns, duration_ns }, { times, lows }) {
  const at = (ns) => lows[lastAtOrBefore(times, ns)] ?? 0;
  return at(start_ns + duration_ns) - at(start_ns);
}

/** Of the processes' samples that a rule on resources has read, those that fit its evidence best. */
function counterOf(finding, bands) {
  const { rule, subject, evidence } = finding;
  const having = (...keys) => bands.filter((band) => keys.includes(band.sampled?.key));
  if (rule === "throttling") return having("throttled_ns").sort((a, b) => b.most - a.most)[0];
  if (rule !== "memory-growth") return null;
  const keys = subject === "memory" ? ["anonymous_bytes"] : ["device_bytes", "all_devices_bytes"];
  const misfit = (band) => Math.abs(riseDuring(finding, band) - evidence.growth_bytes);
  return having(...keys).sort((a, b) => misfit(a) - misfit(b))[0];
}

/** The first track of "rank 1", "device 0" or "device 0 of rank 1". */
function trackOf({ subject }, bands) {
  const [, device, rank] = /^(device \d+)?(?: of )?(rank \d+)?$/.exec(subject) ?? [];
  return (device || rank) &&
    bands.find(({ track }) =>
      track && (!device || track.title.startsWith(`${device} `)) &&
      (!rank || track.process.startsWith(`${rank},`))
    );
}

/** The first row with the subject's name; of a starved loop, with its steps or else its waits. */
function rowOf({ rule, subject }, { rows, looks }) {
  const having = (field, value) =>
    rows.find((row) => row.looks.some((look) => looks[look][field] === value));
  return rule === "input-starved"
    ? having("kind", "step") ?? having("kind", "wait-input")
    : having("folded", subject);
}

/** A `band`, or a `row`, or neither. */
export function placeOf(finding, model, bands) {
  const band = counterOf(finding, bands) || trackOf(finding, bands);
  return band ? { band } : { row: rowOf(finding, model) };
}
