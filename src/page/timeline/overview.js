// Around the canvas: where the view lies in the run, how much detail it has, and how to get more.
import { button, el, fill, styled } from "../dom.js";
import { asDuration } from "../format.js";

function stretch(element, { from, to }, durationNs) {
  const percent = (ns) => `${100 * ns / durationNs}%`;
  return styled(element, { left: percent(from), width: percent(Math.min(to, durationNs) - from) });
}

/** The whole run as a strip. Pressing or dragging on it moves the view. */
export function makeOverview(model, view) {
  const thumb = el("i.thumb");
  const detail = model.hasBlocks ? model.detail : [];
  const strip = el(
    model.hasBlocks ? ".overview.merged" : ".overview",
    detail.map((window) => stretch(el("i.detail"), window, view.durationNs)),
    thumb,
  );
  strip.onpointerdown = strip.onpointermove = (event) => {
    if (event.buttons !== 1) return;
    const ns = view.durationNs * event.offsetX / strip.clientWidth;
    view.look(ns - view.length / 2, ns + view.length / 2);
  };
  const status = el("span.status");
  const jumps = detail.map(({ from, to }) =>
    button(`Full detail at ${asDuration(from)}`, () => view.look(from, to), ".quiet")
  );

  function levelOfDetail() {
    if (!model.hasBlocks) return "Full detail.";
    if (detail.some(({ from, to }) => from <= view.from + 1 && view.to - 1 <= to)) {
      return "Full detail here; elsewhere, short spans are merged.";
    }
    return "Aggregated: short spans are merged into blocks, but for the solid parts of the strip.";
  }

  function update() {
    stretch(thumb, view, view.durationNs);
    const place = `${asDuration(view.length)} of ${asDuration(view.durationNs)}`;
    fill(status, el("b", place), `. ${levelOfDetail()}`);
  }
  return { element: el("", el("p.note.whereabouts", status, jumps), strip), update };
}

/** The command that exports what is in view. */
export function makeCommand({ words, count, from_ns }, view) {
  const traces = count > 0 && count === words.length ? words.join(" ") : "TRACE...";
  const code = el("code.command");
  const flag = (name, ns) => ` --${name} ${Number(((from_ns + ns) / 1e6).toFixed(6))}ms`;
  function update() {
    const window = flag("from", Math.floor(view.from)) + flag("to", Math.ceil(view.to));
    fill(code, `sreel convert ${traces}${window} -o view.pftrace`);
  }
  const lead = "For a deep dive, export this view and open it in Perfetto (ui.perfetto.dev):";
  return { element: el("", el("p.note", lead), code), update };
}
