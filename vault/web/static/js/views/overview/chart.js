// The vault's growth as an area chart.

import { h, svg } from "../../dom.js";
import { date } from "../../format.js";
import { number, t } from "../../i18n.js";

const SIZE = 100;
const DAY_SECONDS = 86_400;

/** `growth` is pairs of an ISO day and the total by then. */
export function growthChart(growth) {
  const points = growth.map(([day, total]) => [new Date(`${day}T00:00`) / 1000, total]);
  const [[first], [last, most]] = [points[0], points.at(-1)];
  const end = Math.max(last + DAY_SECONDS, Date.now() / 1000);
  const steps = points.map(
    ([time, total]) => `H${((time - first) / (end - first)) * SIZE}V${SIZE - (total / most) * SIZE}`,
  );
  const line = `M0 ${SIZE}${steps.join("")}H${SIZE}`;
  const label = t("From {first} on {day} to {most} now", { first: points[0][1], day: date(first), most });
  return h(
    "figure.chart",
    { role: "img", "aria-label": label },
    h(".y-axis", h("span", number(most)), h("span", "0")),
    svg(
      "svg",
      { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none" },
      svg("path", { class: "area", d: `${line}V${SIZE}z` }),
      svg("path", { class: "line", d: line }),
    ),
    h(".x-axis", h("span", date(first)), h("span", t("now"))),
  );
}
