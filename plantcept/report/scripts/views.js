// Draws every block of the page, by the name of its view.

function worstScansView({ names, mistakes }) {
  const viewer = new Viewer();
  const legend = html("div", { class: "legend" });
  const recolour = () => {
    const errors = viewer.scene.panes.at(-1);
    const byClass = colouring.selectedIndex === 0;
    for (const label of errors.labels) label.backdrop = !mistakes.includes(label.name);
    viewer.colour((label, pane) => (byClass || pane === errors ? label.colour : organColour(label.id)));
    const classes = byClass ? classLegend(viewer.scene.panes.slice(0, -1)) : [];
    legend.replaceChildren(...classes, html("div", { class: "errors" }, classLegend([errors])));
  };
  const show = (number) => {
    viewer.show(decodedScene(number));
    recolour();
  };
  const colouring = colourMenu(["class", "organ"], recolour);
  show(0);
  const bar = html("div", { class: "bar" }, scenePicker(names, show).node, colouring);
  return [bar, viewer.node, legend, html("p", { class: "about" }, `${GESTURES} Errors show through what is right.`)];
}

const VIEWS = {
  table: ({ title, columns }) => [title ? html("h3", {}, title) : null, new Table(decodedColumns(columns)).node],
  charts: chartsView,
  lines: (lines) => [
    html(
      "ul",
      { class: "lines", tabindex: 0 },
      lines.map((line) => html("li", {}, line)),
    ),
  ],
  plants: (data) => [new Plants(data).node],
  worst: worstScansView,
};

// The scripts are joined in no set order, so this waits until all of them have run.
document.addEventListener("DOMContentLoaded", () => {
  for (const node of document.querySelectorAll("[data-view]")) {
    filled(node, {}, VIEWS[node.dataset.view](JSON.parse(node.firstChild.textContent)));
  }
});
