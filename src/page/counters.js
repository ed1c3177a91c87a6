// Counters over time: the recorder's samples of memory and disk, queue depths, and any other.
import { addTooltip, colour, makeCanvas } from "./canvas.js";
import { el, leftOut, nameLabel, section } from "./dom.js";
import { asCount, asDuration, asNumber, asPercent, asSize, readUnit } from "./format.js";
import { lastAtOrBefore } from "./timeline/rows.js";

/** The recorder's own. Those with `perNs` are running totals, and are shown as rates. */
function knownCounter(name) {
  const throughput = { perNs: 1e9, format: (bytes) => `${asSize(bytes)}/s` };
  const frequency = { perNs: 1e9, format: (count) => `${asNumber(count)}/s` };
  const share = { perNs: 1, format: asPercent };
  const amount = { perNs: 0, format: asSize };
  return new Map(Object.entries({
    "sreel.resident_bytes": { title: "Resident memory", ...amount },
    "sreel.anonymous_bytes": { title: "Anonymous memory", ...amount },
    "sreel.proportional_bytes": { title: "Proportional memory", ...amount },
    "sreel.device_bytes": { title: "Device memory", ...amount },
    "sreel.all_devices_bytes": { title: "Device memory, of all processes", ...amount },
    "sreel.read_bytes": { title: "Disk reads", ...throughput },
    "sreel.written_bytes": { title: "Disk writes", ...throughput },
    "sreel.minor_faults": { title: "Minor faults", ...frequency },
    "sreel.major_faults": { title: "Major faults", ...frequency },
    "sreel.io_wait_ns": { title: "Waiting for the disk", ...share },
    "sreel.run_queue_ns": { title: "Waiting for a core", ...share },
    "sreel.throttled_ns": { title: "Throttled", ...share },
  })).get(name);
}

function decodeCounter(counter) {
  const field = (offset) =>
    Float64Array.from(
      { length: counter.points.length / 4 },
      (_, i) => counter.points[4 * i + offset] ?? NaN,
    );
  let [times, values, lows, highs] = [0, 1, 2, 3].map(field);
  for (let i = 1; i < times.length; i++) times[i] += times[i - 1];
  const known = knownCounter(counter.name);
  if (known?.perNs) {
    const totals = lows;
    const rate = (i) =>
      known.perNs * (totals[i + 1] - totals[i]) / Math.max(times[i + 1] - times[i], 1);
    values = lows = highs = totals.map((_, i) => rate(i));
  }
  const most = highs.reduce((all, value) => value > all ? value : all, -Infinity);
  return {
    ...counter,
    title: known?.title ?? counter.name,
    format: known?.format ?? readUnit(counter.name).format,
    times,
    values,
    lows,
    highs,
    most,
    floor: lows.reduce((all, value) => value < all ? value : all, 0),
    ceiling: Math.max(most, counter.capacity, 0),
  };
}

export function decodeCounters(counters) {
  return counters.map(decodeCounter).filter((counter) => Number.isFinite(counter.most));
}

/** Column by column: solid up to the least value in it, and pale up to the most. */
export function paintCounter(context, counter, { from, to }, top, width, height) {
  const { times, values, lows, highs, floor, ceiling } = counter;
  const toY = (value) => top + height * (ceiling - value) / (ceiling - floor || 1);
  const zero = ceiling > floor ? toY(0) : top + height;
  let next = lastAtOrBefore(times, from) + 1;
  context.fillStyle = colour(counter.is_queue ? "copy" : "comm");
  for (let x = 0; x < width; x++) {
    const [start, end] = [x, x + 1].map((edge) => from + (to - from) * edge / width);
    // Of a point that stands for several samples, only the range is known.
    const held = start > times.at(-1) ? [values, values] : [lows, highs];
    let [low, high] = held.map((field) => field[next - 1] ?? NaN);
    for (; next < times.length && times[next] < end; next++) {
      if (!(low <= lows[next])) low = lows[next];
      if (!(high >= highs[next])) high = highs[next];
    }
    if (ceiling === floor && low === 0) context.fillRect(x, zero - 1, 1, 1);
    if (ceiling === floor) continue;
    context.globalAlpha = 0.4;
    context.fillRect(x, toY(high), 1, zero - toY(high));
    context.fillRect(x, toY(low), 1, zero - toY(low));
    context.globalAlpha = 1;
    context.fillRect(x, Math.min(toY(high), top + height - 1), 1, 1);
  }
}

export function describeCounter(counter, ns) {
  const i = lastAtOrBefore(counter.times, ns);
  const [low, high] = [counter.lows[i], counter.highs[i]];
  if (!Number.isFinite(low)) return null;
  const range = low === high ? [low] : [low, high];
  return [range.map(counter.format).join(" to "), counter.title, counter.process];
}

function counterChart(counter, durationNs, showsProcess, timeline) {
  const whole = { from: 0, to: durationNs };
  const { canvas } = makeCanvas(
    ".counter",
    counter.title,
    (context, width, height) => paintCounter(context, counter, whole, 0, width, height),
  );
  const timeAt = (x) => durationNs * x / canvas.clientWidth;
  addTooltip(canvas, (x) => describeCounter(counter, timeAt(x)));
  canvas.onclick = ({ offsetX }) =>
    timeline.show({ start_ns: timeAt(offsetX - 5), duration_ns: timeAt(10) });
  const capacity = counter.capacity > 0 ? ` of ${asCount(counter.capacity)}` : "";
  return el(
    ".chart",
    el(
      "header",
      el("h3", nameLabel(counter.title)),
      el("span.peak", `peak ${counter.format(counter.most)}${capacity}`),
    ),
    canvas,
    el(
      ".axis",
      el("span", "0"),
      showsProcess && nameLabel(counter.process),
      el("span", asDuration(durationNs)),
    ),
  );
}

export function countersSection(data, counters, timeline) {
  const showsProcess = counters.some((counter) => counter.process !== counters[0].process);
  const charts = counters.map((counter) =>
    counterChart(counter, data.report.duration_ns, showsProcess, timeline)
  );
  return counters.length > 0 && section(
    "counters",
    "Counters",
    "Over the whole run. Where samples crowd, the pale part is their range.",
    el(".multiples.small", charts),
    leftOut(data, "counters"),
  );
}
