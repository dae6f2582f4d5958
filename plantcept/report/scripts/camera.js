// A camera without perspective, so that one scale bar holds everywhere, and the gestures that move it.

const TURN_PER_PIXEL = 0.008;
const KEY_PIXELS = 24;
const CLICK_SLACK = 4;

class Camera {
  constructor() {
    this.yaw = 0.5;
    this.pitch = 0.4;
  }

  // Fills the view with some lists of points, with room for most of them as they are turned.
  frame(pieces) {
    Object.assign(this, { target: [0, 0, 0], scale: 1, zoom: 1 });
    const ranges = rangesOf(pieces.map((coord) => this.project(coord)));
    const [wide, tall, deep] = ranges.map(([low, high]) => high - low || 1);
    const axes = this.axes();
    this.target = upTo(3).map((i) => ranges.reduce((sum, [low, high], k) => sum + (axes[k][i] * (low + high)) / 2, 0));
    Object.assign(this, { wide: Math.max(wide, 0.8 * deep), tall });
  }

  // Sets the pixels per step of the scan, for a pane of this size.
  fit(width, height) {
    this.scale = 0.84 * this.zoom * Math.min(width / this.wide, height / this.tall);
  }

  // Rightwards, downwards and away, in the scan's frame.
  axes() {
    const [cy, sy, cp, sp] = [Math.cos(this.yaw), Math.sin(this.yaw), Math.cos(this.pitch), Math.sin(this.pitch)];
    return [
      [cy, sy, 0],
      [sy * sp, -cy * sp, -cp],
      [-sy * cp, cy * cp, -sp],
    ];
  }

  // Pixels from the middle of the pane, and depth, three numbers a point.
  project(coord) {
    const view = new Float32Array(coord.length);
    const [tx, ty, tz] = this.target;
    this.axes().forEach(([x, y, z], axis) => {
      for (let i = 0; i < coord.length; i += 3) {
        view[i + axis] = this.scale * (x * (coord[i] - tx) + y * (coord[i + 1] - ty) + z * (coord[i + 2] - tz));
      }
    });
    return view;
  }

  turn(right, down) {
    this.yaw -= right * TURN_PER_PIXEL;
    this.pitch = clamp(this.pitch + down * TURN_PER_PIXEL, -Math.PI / 2, Math.PI / 2);
  }

  pan(right, down) {
    const [across, downwards] = this.axes();
    this.target = this.target.map((value, i) => value - (right * across[i] + down * downwards[i]) / this.scale);
  }

  // What lies at (right, down) from the middle stays where it is.
  magnify(factor, right = 0, down = 0) {
    factor = clamp(this.zoom * factor, 0.1, 60) / this.zoom;
    this.pan(right * (1 / factor - 1), down * (1 / factor - 1));
    this.zoom *= factor;
    this.scale *= factor;
  }
}

function steer(viewer) {
  const { canvas, camera } = viewer;
  const pointers = new Map();
  let travelled = 0;
  const gap = () => {
    const [a, b] = pointers.values();
    return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;
  };
  const on = (type, act) => canvas.addEventListener(type, act, { passive: false });

  on("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, event);
  });
  on("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return viewer.hover(event);
    const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
    const before = pointers.size > 1 ? gap() : null;
    pointers.set(event.pointerId, event);
    travelled += Math.hypot(right, down);
    if (before) camera.magnify(gap() / before);
    if (before || event.shiftKey || event.buttons > 1) camera.pan(right / pointers.size, down / pointers.size);
    else camera.turn(right, down);
    viewer.redraw();
  });
  on("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && travelled < CLICK_SLACK && event.button === 0) viewer.click(event);
  });
  on("pointercancel", (event) => pointers.delete(event.pointerId));
  on("contextmenu", (event) => event.preventDefault());
  on("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? KEY_PIXELS : 1);
    camera.magnify(Math.exp(-0.002 * pixels), ...viewer.fromMiddle(event));
    viewer.redraw();
  });
  on("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[event.key];
    if (arrow) camera[event.shiftKey ? "pan" : "turn"](...arrow.map((sign) => sign * KEY_PIXELS));
    else if (factor) camera.magnify(factor);
    else if (event.key === "0") viewer.fit();
    else if (event.key === "Escape") viewer.pick(null);
    else return;
    event.preventDefault();
    viewer.redraw();
  });
}
