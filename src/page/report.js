// The page of `sreel report`: the answer first, then what backs it, then what there is to look up.
import { countersSection, decodeCounters } from "./counters.js";
import { devicesSection } from "./devices.js";
import { button, el } from "./dom.js";
import { figureSections, problemsSection } from "./figures.js";
import { findingsSection } from "./findings.js";
import { flameSection } from "./flame.js";
import { asDuration, asRatio, counted } from "./format.js";
import { cautionBox, showFrame, tile, traceTitle, trustTile, verdictCard } from "./frame.js";
import { namesSection } from "./names.js";
import { pipelineSection } from "./pipeline.js";
import { ranksSection } from "./ranks.js";
import { stepsSection } from "./steps.js";
import { Timeline } from "./timeline/timeline.js";

function reportHero({ report, is_decided }, timeline) {
  const lead = is_decided ? report.findings[0] : null;
  const cautions = report.problems.filter((problem) => problem.caution);
  const gain = lead
    ? tile(".gain", "Possible gain", asRatio(lead.max_speedup), "at most, if this is fixed")
    : tile(".gain.none", "Possible gain", "None found", "No one fix is seen to gain much.");
  const below = [
    cautions.map((problem) => cautionBox(problem.caution)),
    lead && el("p", button("Show the evidence", () => timeline.showFinding(lead), ".primary")),
  ];
  return verdictCard(report.verdict, below, [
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
  const size = data.shown_ranks_left_out > 0
    ? counted(data.shown_ranks.length + data.shown_ranks_left_out, "rank")
    : counted(data.spans, "span");
  const subtitle = `${asDuration(data.report.duration_ns)}, ${size}`;
  showFrame(
    traceTitle(data.source.first ?? "Report", data.source.count),
    subtitle,
    reportHero(data, timeline),
    [
      pipelineSection(data),
      devicesSection(data, timeline),
      findingsSection(data.report, timeline),
      ofShownRanks(data, timeline.section),
      stepsSection(data, timeline),
      ranksSection(data.report),
      ofShownRanks(data, countersSection(data, counters, timeline)),
      ofShownRanks(data, namesSection(data, timeline)),
      ofShownRanks(data, flameSection(data)),
      figureSections(data.report),
      problemsSection(data.report),
    ],
  );
}
