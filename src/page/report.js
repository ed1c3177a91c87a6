// The page of `sreel report`: the answer first, then what backs it, then what there is to look up.
import { countersSection, decodeCounters } from "./counters.js";
import { devicesSection } from "./devices.js";
import { button, el } from "./dom.js";
import { decodingSection, figureSections, nodesSection, problemsSection } from "./figures.js";
import { findingsSection } from "./findings.js";
import { flameSection } from "./flame.js";
import { asDuration, asRatio, counted } from "./format.js";
import { cautionBox, showFrame, tile, traceTitle, trustTile, verdictCard } from "./frame.js";
import { namesSection } from "./names.js";
import { pipelineSection } from "./pipeline.js";
import { ranksSection } from "./ranks.js";
import { resourcesSection } from "./resources.js";
import { stepsSection } from "./steps.js";
import { Timeline } from "./timeline/timeline.js";

/** A verdict that comes from a finding is its message, gain and advice, which each get a place. */
function reportHero({ report, verdict_speedup }, lead, timeline) {
  const cautions = report.problems.filter((problem) => problem.caution);
  const gain = verdict_speedup
    ? tile(".gain", "Possible gain", asRatio(verdict_speedup), "at most, if this is fixed")
    : tile(".gain.none", "Possible gain", "None found", "No one fix is seen to gain much.");
  const below = [
    lead?.advice && el("p.remedy", el("b", "Try: "), lead.advice),
    cautions.map((problem) => cautionBox(problem.caution)),
    lead && el("p", button("Show the evidence", () => timeline.showFinding(lead), ".primary")),
  ];
  return verdictCard(lead?.message ?? report.verdict, below, [
    gain,
    trustTile(cautions.length, report.problems.length),
  ]);
}

/** Of a large job, the parts that are made of spans have only a few ranks. */
function ofShownRanks({ shown_ranks, shown_ranks_left_out }, part) {
  if (part && shown_ranks_left_out > 0) {
    const ranks = `${shown_ranks.length > 1 ? "ranks" : "rank"} ${shown_ranks.join(", ")}`;
    const note = `Only ${ranks}, and not the ${counted(shown_ranks_left_out, "other")}.`;
    part.querySelector("header").append(el("p.note.left-out.shown-ranks", note));
  }
  return part;
}

export function showReport(data) {
  const counters = decodeCounters(data.counters);
  const timeline = new Timeline(data, counters);
  const lead = data.is_decided ? data.report.findings[0] : null;
  const size = data.shown_ranks_left_out > 0
    ? counted(data.shown_ranks.length + data.shown_ranks_left_out, "rank")
    : counted(data.spans, "span");
  const subtitle = `${asDuration(data.report.duration_ns)}, ${size}`;
  showFrame(
    traceTitle(data.source.first ?? "Report", data.source.count),
    subtitle,
    reportHero(data, lead, timeline),
    [
      pipelineSection(data),
      devicesSection(data, timeline),
      ranksSection(data.report),
      decodingSection(data.report),
      nodesSection(data.report),
      findingsSection(data.report, timeline),
      ofShownRanks(data, timeline.section),
      stepsSection(data, timeline),
      resourcesSection(data, counters, timeline),
      ofShownRanks(data, countersSection(data, counters, timeline)),
      ofShownRanks(data, namesSection(data, timeline)),
      ofShownRanks(data, flameSection(data)),
      figureSections(data.report),
      problemsSection(data.report),
    ],
  );
  if (lead) timeline.aimAt(lead);
}
