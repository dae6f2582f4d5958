// Draws a chart as SVG.

const PLOT = { width: 360, left: 66, right: 346, top: 10, belowAxis: 40 };
const MOST_DOTS_ON_A_LINE = 60;
const MOST_IN_LEGEND = 24;

// A linear axis from pixel `from` to pixel `to`, with round ticks that enclose the values.
function numberAxis(values, from, to) {
  let low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 0);
  let high = values.reduce((a, b) => Math.max(a, b), low);
  if (low === high) [low, high] = [low - (Math.abs(low) / 10 || 1), high + (Math.abs(high) / 10 || 1)];
  const step = Math.max(roundedDown((high - low) / 2.5), values.every(Number.isInteger) ? 1 : 0);
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  const notation = Math.max(-low, high) >= 1e5 ? "compact" : "standard";
  return {
    at: (value) => from + ((value / step - first) / (last - first)) * (to - from),
    ticks: upTo(last - first + 1).map((index) => (first + index) * step),
    text: (value) => (value + 0).toLocaleString("en", { maximumSignificantDigits: 6, notation }),
  };
}

function categoryAxis(names, from, to) {
  const longest = Math.min(14, Math.max(...names.map((name) => name.length)));
  const every = Math.ceil((names.length * (6 * longest + 6)) / (to - from));
  return {
    at: (place) => from + ((place + 0.5) / names.length) * (to - from),
    ticks: upTo(names.length).filter((place) => place % every === 0),
    text: (place) => (names[place].length > 14 ? `${names[place].slice(0, 13)}…` : names[place]),
  };
}

function chartFigure(chart) {
  const { left, right, top } = PLOT;
  const square = chart.style === "agreement";
  const bottom = top + (square ? right - left : 180);
  const values = (...names) =>
    chart.series.flatMap((series) => names.flatMap((name) => series[name] ?? [])).filter((value) => value !== null);
  const x = chart.categories.length
    ? categoryAxis(chart.categories, left, right)
    : numberAxis(square ? values("x", "y") : values("x"), left, right);
  const y = numberAxis(square ? values("x", "y") : values("y", "low", "high"), bottom, top);
  const label = (text, across, down, more = {}) => svg("text", { x: across, y: down, ...more }, text);

  const plot = svg(
    "svg",
    { viewBox: `0 0 ${PLOT.width} ${bottom + PLOT.belowAxis}`, role: "img", "aria-label": chart.title },
    y.ticks.flatMap((tick) => [
      svg("path", { class: "grid", d: `M${left} ${y.at(tick)}H${right}` }),
      label(y.text(tick), left - 6, y.at(tick) + 4, { class: "end" }),
    ]),
    x.ticks.flatMap((tick) => [
      svg("path", { class: "axis", d: `M${x.at(tick)} ${bottom}v4` }),
      label(x.text(tick), x.at(tick), bottom + 17),
    ]),
    svg("path", { class: "axis", d: `M${left} ${top}V${bottom}H${right}` }),
    label(chart.x_label, (left + right) / 2, bottom + 34),
    label(chart.y_label, -(top + bottom) / 2, 11, { transform: "rotate(-90)" }),
    square ? svg("path", { class: "diagonal", d: `M${left} ${bottom}L${right} ${top}` }) : null,
    square ? label("y = x", right - 24, top + 14, { class: "end" }) : null,
    chart.series.map((series, place) => seriesShapes(chart, series, place, x, y)),
  );
  const keyed = !chart.categories.length && chart.series.length > 1 && chart.series.length <= MOST_IN_LEGEND;
  const key = (series, place) => html("span", {}, swatch(distinctColour(series.colour ?? place)), series.name);
  return html(
    "figure",
    {},
    html("figcaption", {}, chart.title, html("small", {}, chart.caption)),
    plot,
    keyed ? html("div", { class: "legend" }, chart.series.map(key)) : null,
  );
}

function seriesShapes(chart, series, place, x, y) {
  const colour = distinctColour(series.colour ?? place);
  const points = upTo(series.x?.length ?? 0).filter((i) => series.x[i] !== null && series.y[i] !== null);
  const joined = chart.style === "lines";
  // Error bars of one date stand side by side.
  const shift = joined && series.low ? ((place + 0.5) / chart.series.length - 0.5) * 10 : 0;
  const across = (i) => x.at(series.x[i]) + shift;
  const bars = points
    .filter((i) => (series.low?.[i] ?? null) !== null && series.high[i] !== null)
    .map((i) => `M${across(i) - 3} ${y.at(series.low[i])}h6h-3V${y.at(series.high[i])}h-3h6`);
  const dot = (i) => {
    const row = series.rows?.[i] ?? null;
    const where = chart.categories.length ? "" : `${chart.x_label}: ${formatted(series.x[i])}`;
    const lines = [
      series.labels?.[i] ?? series.name,
      where,
      `${chart.y_label || chart.title}: ${formatted(series.y[i])}`,
    ];
    const click = row === null ? null : () => document.dispatchEvent(new CustomEvent("showrow", { detail: row }));
    return svg(
      "circle",
      { cx: across(i), cy: y.at(series.y[i]), r: joined ? 2.6 : 3.8, fill: colour, click, class: click && "pickable" },
      svg("title", {}, lines.filter(Boolean).join("\n")),
    );
  };
  const line = points.map((i) => `${across(i)},${y.at(series.y[i])}`).join(" ");
  return svg(
    "g",
    { class: "series" },
    joined ? svg("polyline", { points: line, stroke: colour }, svg("title", {}, series.name)) : null,
    bars.length ? svg("path", { d: bars.join(""), stroke: colour }) : null,
    joined && points.length > MOST_DOTS_ON_A_LINE ? [] : points.map(dot),
  );
}

function chartsView({ menu, sets }) {
  const grid = html("div", { class: "charts" });
  const show = (index) => grid.replaceChildren(...sets[index].charts.map(chartFigure));
  const choice = dropdown(
    menu,
    sets.map((set) => set.name),
    () => show(choice.selectedIndex),
  );
  show(0);
  return [sets.length > 1 ? html("label", { class: "bar" }, menu, choice) : null, grid];
}
