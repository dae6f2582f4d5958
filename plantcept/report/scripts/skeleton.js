// Draws the skeleton. It lies inside the stalks, so nothing hides it.

const SKELETON = {
  stem: { colour: "#5a2d0c", width: 3.2 },
  branch: { colour: "#a8480a", width: 2.4 },
  petiole: { colour: "#7d6a2a", width: 1.4 },
  bridged: { colour: "#e611c8", width: 2, dashes: [3, 4] },
  nodes: { colour: "#5a2d0c", radius: 3 },
};
const UNPICKED = 0.3; // how opaque the rest of the skeleton is, beside the picked organ's

function drawSkeleton(marks, { camera, context, selection }) {
  for (const [kind, { colour, width, dashes, radius }] of Object.entries(SKELETON)) {
    const own = marks.filter((mark) => mark.kind === kind);
    for (const [isPicked, group] of grouped(own, (mark) => !selection || sameOrgan(mark.organ, selection.organ))) {
      const path = new Path2D();
      for (const view of group.map((mark) => camera.project(mark.coord))) {
        for (let i = 0; i < view.length; i += 3) {
          path[i && !radius ? "lineTo" : "moveTo"](view[i] + (radius ?? 0), view[i + 1]);
          if (radius) path.arc(view[i], view[i + 1], radius, 0, 2 * Math.PI);
        }
      }
      context.globalAlpha = isPicked ? 1 : UNPICKED;
      stroke(context, path, colour, width ?? 1.6, dashes);
      if (radius) Object.assign(context, { fillStyle: "white" }).fill(path);
    }
  }
  context.globalAlpha = 1;
}
