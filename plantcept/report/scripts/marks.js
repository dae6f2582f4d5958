// Draws the lines along which traits were measured.

const MARK_COLOURS = {
  length: "#111111",
  width: "#1f3fe0",
  angle: "#d1004b",
  diameter: "#7a1fa2",
  height: "#5b6470",
  outline: "#005c96",
};
const CROWDED = 100; // so many marks are drawn thinner
// As shares of the plant's size: how deep under a surface a line stays visible, and how long an unpicked angle's arms are.
const SUNKEN = 0.025;
const SHORT_ARM = 0.07;

// The whole plant shows its skeleton and its main lines, an organ all its lines, and a trait only its own.
function shownMarks({ scene, selection, hiddenMarks }) {
  const marks = scene.marks.filter((mark) => !hiddenMarks.has(mark.kind));
  const skeleton = marks.filter((mark) => mark.kind in SKELETON);
  const measured = marks.filter((mark) => !(mark.kind in SKELETON));
  if (!selection) return { skeleton, measured: measured.filter((mark) => !mark.isDetail) };
  const own = measured.filter((mark) => sameOrgan(mark.organ, selection.organ));
  const ofTrait = own.filter((mark) => mark.trait === selection.trait);
  return { skeleton, measured: ofTrait.length ? ofTrait : own.filter((mark) => mark.kind !== "outline") };
}

// Where a line runs behind other organs it is faint, unless it belongs to the selection.
function drawMark(mark, { scene, camera, raster, ratio, context, selection }, crowd) {
  const { size } = scene;
  const isAngle = mark.kind === "angle" && mark.size === 3;
  const lines = isAngle ? angleLines(mark.coord, selection ? Infinity : SHORT_ARM * size) : [mark.coord];
  const isVisible = (x, y, z) => {
    const { depth, part } = raster.frontAt(x * ratio, y * ratio);
    if (selection || z < depth + SUNKEN * size * camera.scale) return true;
    return isPartOf(scene.panes[0].labels[part], mark.organ);
  };
  const [whole, seen] = [new Path2D(), new Path2D()];
  for (const line of lines) {
    let [started, drawing] = [false, false];
    for (const [x, y, z] of alongLine(camera.project(line))) {
      const visible = isVisible(x, y, z);
      whole[started ? "lineTo" : "moveTo"](x, y);
      if (visible) seen[drawing ? "lineTo" : "moveTo"](x, y);
      [started, drawing] = [true, visible];
    }
  }
  const isOverall = mark.organ.kind === "plant";
  const [colour, dashes] = [MARK_COLOURS[mark.kind], isOverall && mark.kind !== "outline" ? [6, 6] : []];
  const bold = selection || (crowd < CROWDED && !isOverall);
  context.globalAlpha = 0.2;
  stroke(context, whole, colour, 1, dashes);
  context.globalAlpha = 1;
  stroke(context, seen, colour, bold && mark.kind !== "outline" ? 2 : 1.2, dashes);
}

// Two arms of at most some length, and the arc between them.
function angleLines(coord, longest) {
  const [first, corner, second] = inPieces(coord, [1, 1, 1]);
  const arms = [first, second].map((end) => end.map((value, axis) => value - corner[axis]));
  const [a, b] = arms.map((arm) => Math.hypot(...arm) || 1);
  const reach = (way, length) => upTo(3).map((axis) => corner[axis] + (length * way[axis]) / (Math.hypot(...way) || 1));
  const between = (share) => upTo(3).map((axis) => ((1 - share) * arms[0][axis]) / a + (share * arms[1][axis]) / b);
  return [
    [...reach(arms[0], Math.min(a, longest)), ...corner, ...reach(arms[1], Math.min(b, longest))],
    upTo(17).flatMap((step) => reach(between(step / 16), 0.5 * Math.min(a, b, longest))),
  ];
}

// Points a few pixels apart on a projected line.
function* alongLine(view) {
  yield view.subarray(0, 3);
  for (let i = 3; i < view.length; i += 3) {
    const steps = clamp(Math.ceil(Math.hypot(view[i] - view[i - 3], view[i + 1] - view[i - 2]) / 4), 1, 200);
    for (let step = 1; step <= steps; step++) {
      yield [i, i + 1, i + 2].map((at) => view[at - 3] + ((view[at] - view[at - 3]) * step) / steps);
    }
  }
}

// A pale rim keeps a line visible on any colour.
function stroke(context, path, colour, width, dashes = []) {
  context.lineJoin = context.lineCap = "round";
  context.setLineDash(dashes);
  Object.assign(context, { strokeStyle: "rgb(255 255 255 / 0.7)", lineWidth: width + 1.6 }).stroke(path);
  Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke(path);
}
