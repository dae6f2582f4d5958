// Shows a scene on one canvas, in one pane or in several that share a camera.

const GESTURES = "Drag to turn, scroll or pinch to zoom, Shift-drag or two fingers to pan.";
const MOST_PIXELS = 1.6e6;
const NARROWEST_PANE = 240;

class Viewer {
  // `pick(part)` hears of clicks: the part's number, or null beside the plant.
  constructor(pick = () => {}) {
    Object.assign(this, { pick, camera: new Camera(), hiddenMarks: new Set(), selection: null });
    this.canvas = html("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": "3D view. Arrow keys turn, with Shift they pan; plus and minus zoom; 0 fits.",
    });
    this.context = this.canvas.getContext("2d");
    const look = (pitch) => () => {
      this.camera.pitch = pitch;
      this.fit();
    };
    const views = [button("Side", look(0)), button("Top", look(Math.PI / 2)), button("Fit", () => this.fit())];
    this.node = html("div", { class: "viewer" }, this.canvas, html("div", { class: "views" }, views));
    steer(this);
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
  }

  show(scene) {
    Object.assign(this, { scene, selection: null });
    this.fit();
  }

  // `colourOf(label, pane)` colours each part.
  colour(colourOf) {
    this.colourOf = colourOf;
    this.redraw();
  }

  // A selection is {organ, trait, parts: a Set of numbers}, or null for everything.
  select(selection) {
    this.selection = selection;
    this.redraw();
  }

  // Fills the view with the selection, or else with the whole scan.
  fit() {
    const { parts } = this.scene;
    const chosen = parts.filter((_, number) => this.selection?.parts.has(number));
    this.camera.frame((chosen.length ? chosen : parts).map((part) => part.coord));
    if (chosen.length) this.camera.zoom = 0.7;
    this.redraw();
  }

  // Where a pointer is in its pane, in CSS pixels from the middle.
  fromMiddle({ offsetX, offsetY }) {
    return [(offsetX % this.width) - this.width / 2, (offsetY % this.height) - this.height / 2];
  }

  partAt({ offsetX, offsetY }) {
    const [x, y, reach] = [offsetX % this.width, offsetY % this.height, 5].map((each) => Math.round(each * this.ratio));
    return this.raster?.partNear(x, y, reach) ?? null;
  }

  click(event) {
    this.pick(this.partAt(event));
  }

  hover(event) {
    const part = this.partAt(event);
    const names =
      part === null
        ? []
        : this.scene.panes.map(({ title, labels }) =>
            [title && `${title}:`, labels[part].name, labels[part].id ?? ""].join(" ").trim(),
          );
    this.canvas.title = names.join("\n");
  }

  redraw() {
    this.pending ??= requestAnimationFrame(() => {
      this.pending = null;
      if (this.scene && this.canvas.clientWidth) this.draw();
    });
  }

  draw() {
    const { scene, camera, context, selection } = this;
    const corners = this.layOut();
    const isFaded = (part) => selection !== null && selection.parts.size > 0 && !selection.parts.has(part);
    camera.fit(this.width, this.height);
    scene.panes.forEach((pane, index) => {
      const isBehind = (part) => isFaded(part) || pane.labels[part].backdrop;
      if (index === 0 || pane.labels.some((label) => label.backdrop)) {
        this.raster.splat(scene.parts, camera, this.ratio, isBehind);
      }
      const colours = pane.labels.map((label) => this.colourOf(label, pane));
      context.putImageData(this.raster.painted(colours, isFaded), ...corners[index]);
      context.setTransform(this.ratio, 0, 0, this.ratio, ...corners[index]);
      this.write(pane.title, 12, 22, "600 13px");
    });
    context.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    if (scene.parts.length) this.drawScaleBar();
    else this.write("This scan has no points to show.", 12, 22, "13px");
    context.translate(this.width / 2, this.height / 2);
    const { skeleton, measured } = shownMarks(this);
    if (selection) drawSkeleton(skeleton, this);
    for (const mark of measured) drawMark(mark, this, measured.length);
    if (!selection) drawSkeleton(skeleton, this);
  }

  // Sizes the canvas and the panes, and returns each pane's corner in pixels.
  layOut() {
    const { canvas } = this;
    const count = this.scene.panes.length;
    const [columns, rows] = canvas.clientWidth >= count * NARROWEST_PANE ? [count, 1] : [1, count];
    [this.width, this.height] = [canvas.clientWidth / columns, canvas.clientHeight / rows];
    this.ratio = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (canvas.clientWidth * canvas.clientHeight)));
    const [width, height] = [this.width, this.height].map((size) => Math.ceil(size * this.ratio));
    if (this.raster?.width !== width || this.raster.height !== height) this.raster = new Raster(width, height);
    [canvas.width, canvas.height] = [columns * width, rows * height];
    return upTo(count).map((index) => [(index % columns) * width, Math.floor(index / columns) * height]);
  }

  drawScaleBar() {
    const pixelsPerUnit = this.camera.scale / this.scene.step;
    const length = roundedDown(110 / pixelsPerUnit);
    const [left, bottom] = [14, this.height - 14];
    stroke(this.context, new Path2D(`M${left} ${bottom - 4}v4h${length * pixelsPerUnit}v-4`), "#3c444e", 1.2);
    this.write(`${Number(length.toPrecision(1))} ${this.scene.unit}`, left + 5, bottom - 6, "12px");
  }

  write(text, x, y, size) {
    Object.assign(this.context, { fillStyle: "#3c444e", font: `${size} system-ui, sans-serif` }).fillText(text, x, y);
  }
}

function organColour(number) {
  return (number ?? null) === null ? "#b4b8be" : distinctColour(number);
}

function colourMenu(ways, change) {
  return dropdown(
    "Colour",
    ways.map((way) => `Colour by ${way}`),
    change,
  );
}

// Each class of some panes once, with its colour.
function classLegend(panes) {
  const colours = new Map(panes.flatMap((pane) => pane.labels.map((label) => [label.name, label.colour])));
  return [...colours].map(([name, colour]) => html("span", {}, swatch(colour), name));
}

// A menu of scenes, with buttons that step through it.
function scenePicker(names, show) {
  const menu = dropdown("Scan", names, () => show(menu.selectedIndex));
  const step = (by) => () => show((menu.selectedIndex = (menu.selectedIndex + by + names.length) % names.length));
  const steps = names.length > 1 ? [button("‹", step(-1), "Previous scan"), button("›", step(1), "Next scan")] : [];
  return { menu, node: html("div", { class: "picker" }, menu, steps) };
}
