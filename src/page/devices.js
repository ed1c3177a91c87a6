// What each device did with its time, and why it idled.
import { stackedBar, swatch } from "./bars.js";
import { button, el, facts, leftOut, section } from "./dom.js";
import { asDuration, counted } from "./format.js";

const MOST_DEVICES_IN_WORDS = 4;
const DEVICE_TIMES = [
  ["compute_ns", "busy", "compute"],
  ["exposed_comm_ns", "comm", "exposed communication"],
  ["exposed_memcpy_ns", "copy", "exposed copies"],
  ["input", "starved.idle", "idle: host waits for input"],
  ["host", "late.idle", "idle: host is busy"],
  ["sync", "blocked.idle", "idle: after a sync"],
  ["queued", "other.idle", "idle: work is queued"],
  ["unobserved", "faint.idle", "idle: not recorded"],
  ["unknown", "faint", "idle: cause unknown"],
];

function deviceParts(device) {
  return DEVICE_TIMES.map(([key, tone, label]) => {
    const ns = device[key] ?? device.idle_ns_by_cause[key];
    return { tone, label, ns, share: ns / device.window_ns };
  }).filter((part) => part.ns > 0);
}

function deviceRow(device, title, isInWords, timeline) {
  const parts = deviceParts(device);
  const [gap] = device.longest_gaps;
  return el(
    ".device",
    el(
      "header",
      el("h3", title),
      el("span.note", `${asDuration(device.window_ns)}, ${counted(device.events, "event")}`),
      gap &&
        button(`Longest gap: ${asDuration(gap.duration_ns)}`, () => timeline.show(gap), ".quiet"),
    ),
    stackedBar(parts),
    isInWords && facts(parts.map(({ tone, label, ns }) => [swatch(tone, label), asDuration(ns)])),
  );
}

export function devicesSection({ report, devices: titles }, timeline) {
  const { devices } = report;
  const isInWords = devices.length <= MOST_DEVICES_IN_WORDS;
  return devices.length > 0 && section(
    "devices",
    "Devices",
    "From each device's first work to its last. Exposed time has no compute beside it.",
    !isInWords && el(".legend", DEVICE_TIMES.map(([, tone, label]) => swatch(tone, label))),
    el(
      isInWords ? "" : ".many",
      devices.map((device, i) => deviceRow(device, titles[i].title, isInWords, timeline)),
    ),
    leftOut(report, "devices"),
  );
}
