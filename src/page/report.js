// The page of `sreel report`: the answer first, then what backs it, then what there is to look up.
import { countersSection, decodeCounters } from "./counters.js";
import { devicesSection } from "./devices.js";
import { button, el } from "./dom.js";
import { figureSections, problemsSection } from "./figures.js";
import { findingsSection } from "./findings.js";
import { flameSection } from "./flame.js";
import { asDuration, asRatio, counted } from "./format.js";
import { cautionBox, showFrame, tile, trustTile, verdictCard } from "./frame.js";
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

function reportTitle({ words, count }) {
  if (count === 0) return "Report";
  const name = words[0].replace(/^'|\/*'?$/g, "").split("/").pop();
  return count > 1 ? `${name} and ${count - 1} more` : name;
}

export function showReport(data) {
  const counters = decodeCounters(data.counters);
  const timeline = new Timeline(data, counters);
  const subtitle = `${asDuration(data.report.duration_ns)}, ${counted(data.spans, "span")}`;
  showFrame(reportTitle(data.source), subtitle, reportHero(data, timeline), [
    pipelineSection(data),
    devicesSection(data, timeline),
    findingsSection(data.report, timeline),
    timeline.section,
    stepsSection(data, timeline),
    ranksSection(data.report),
    countersSection(data, counters, timeline),
    namesSection(data, timeline),
    flameSection(data),
    figureSections(data.report),
    problemsSection(data.report),
  ]);
}
