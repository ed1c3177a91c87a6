// What stands around every page: the bar on top, and the verdict's card.
import { button, el, set } from "./dom.js";
import { setDark } from "./canvas.js";

/** The theme is the system's, until the reader chooses. */
function themeSwitch() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.onchange = () => setDark(system.matches);
  setDark(system.matches);
  const flip = () => setDark(document.documentElement.dataset.theme !== "dark");
  return set(button("◐", flip), { "aria-label": "Light or dark" });
}

export function showFrame(title, subtitle, hero, parts) {
  const sections = parts.flat().filter(Boolean);
  const links = sections.map((part) =>
    set(el("a", part.querySelector("h2").textContent), { href: `#${part.id}` })
  );
  const subject = el("span.subject", el("b", title), subtitle && ` · ${subtitle}`);
  document.title = `${title} - spanreel`;
  document.body.append(
    el("header.top", el("span.brand", "spanreel"), subject, themeSwitch()),
    el("main", hero, el("nav", links), sections),
  );
}

/** The sentence stays whole. Its first clause, outside any quoted name, is the headline. */
export function verdictCard(sentence, below, tiles) {
  const headline = /^(?:"[^"]*"|\([^)]*\)|[^"(])*?(?:[:;,](?= )|(?= \())/.exec(sentence)?.[0] ??
    sentence;
  const verdict = el(".verdict", el("h1", headline), el("p", sentence.slice(headline.length)));
  return set(el("section.card.hero", el("", verdict, below), el(".tiles", tiles)), {
    id: "verdict",
  });
}

export function tile(classes, label, value, note) {
  return el(`.tile${classes}`, el("span.label", label), el("strong", value), el("span.note", note));
}

export function cautionBox(text) {
  return el("p.caution", el("b", "Caution: "), text);
}

/** `cautions` of the `problems` could change the verdict. */
export function trustTile(cautions, problems) {
  const link = set(el("a", "See the problems"), { href: "#problems" });
  if (cautions > 0) {
    return tile(".trust.bad", "Trust", "⚠ In doubt", ["The verdict may be wrong. ", link]);
  }
  return problems > 0
    ? tile(".trust.fair", "Trust", "✓ Usable", ["Nothing that changes the verdict. ", link])
    : tile(".trust.good", "Trust", "✓ Sound", "Nothing was lost or repaired.");
}
