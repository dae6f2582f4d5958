// Builds the page's elements. Text only ever enters as text nodes, so no name can turn into markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null) node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child !== null) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function button(text, click, label = null) {
  return html("button", { type: "button", click, "aria-label": label, title: label }, text);
}

function dropdown(label, texts, change) {
  return html(
    "select",
    { "aria-label": label, change },
    texts.map((text) => html("option", {}, text)),
  );
}

function swatch(colour, shape = "dot") {
  const node = html("span", { class: `swatch ${shape}` });
  node.style.background = colour;
  return node;
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const upTo = (count) => Array.from({ length: count }, (_, index) => index);

function decimalsFor(value) {
  return clamp(3 - Math.floor(Math.log10(Math.abs(value))), 0, 8);
}

// About four significant digits, unless the number of decimals is given.
function formatted(value, decimals = null) {
  if (value === null) return "–";
  if (decimals === null && value !== 0 && Math.abs(value) < 1e-4) return value.toExponential(2);
  decimals ??= Number.isInteger(value) ? 0 : decimalsFor(value);
  return value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

// The largest of 1, 2, 5, 10, 20 and so on that does not exceed the value.
function roundedDown(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([5, 2].find((factor) => factor * power <= value) ?? 1);
}

// Okabe and Ito's colours come first, as they stay apart for colour-blind readers.
const DISTINCT = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#999933",
  "#882255",
  "#44aa99",
  "#6655cc",
  "#ddcc77",
  "#ee8866",
];

function distinctColour(number) {
  if (number < DISTINCT.length) return DISTINCT[number];
  const [hue, light] = [(number * 4.583) % 12, [0.62, 0.48, 0.72][number % 3]];
  const channel = (offset) => {
    const turn = (offset + hue) % 12;
    return Math.round(255 * (light - 0.22 * clamp(Math.min(turn - 3, 9 - turn), -1, 1)));
  };
  return `#${[0, 8, 4].map((offset) => channel(offset).toString(16).padStart(2, "0")).join("")}`;
}
