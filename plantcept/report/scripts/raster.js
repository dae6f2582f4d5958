// Draws points as shaded discs with a depth buffer of its own, which needs no WebGL.

const PAPER = [246, 247, 249];
const FADED = 0.7; // how far points outside the selection blend into the paper
const BEHIND = 1e5; // added to the depth of points that must not hide the others

class Raster {
  constructor(width, height) {
    Object.assign(this, { width, height, image: new ImageData(width, height) });
    this.depth = new Float32Array(width * height);
    this.part = new Int32Array(width * height);
  }

  // Finds the part that is in front at each pixel. `ratio` is pixels per CSS pixel.
  splat(parts, camera, ratio, isBehind) {
    const { width, height, depth, part } = this;
    depth.fill(Infinity);
    part.fill(-1);
    parts.forEach(({ coord, spacing }, number) => {
      const view = camera.project(coord);
      const radius = ratio * clamp(1.8 * spacing * camera.scale, 1.1, 5.5);
      const [reach, offset] = [Math.ceil(radius), isBehind(number) ? BEHIND : 0];
      const { steps, bulges } = disc(radius, width);
      for (let i = 0; i < view.length; i += 3) {
        const x = Math.round(ratio * view[i] + width / 2);
        const y = Math.round(ratio * view[i + 1] + height / 2);
        if (x < reach || y < reach || x >= width - reach || y >= height - reach) continue;
        for (let k = 0; k < steps.length; k++) {
          const pixel = y * width + x + steps[k];
          const z = view[i + 2] + offset + bulges[k] / ratio;
          if (z < depth[pixel]) {
            depth[pixel] = z;
            part[pixel] = number;
          }
        }
      }
    });
    this.shade(Math.round(2 * ratio));
  }

  // Darkens what lies behind its surroundings, which draws outlines and makes slopes visible.
  shade(step) {
    const { depth, part, width } = this;
    const light = (this.light ??= new Float32Array(depth.length));
    const around = Int32Array.from([1, 3].flatMap((far) => [1, -1, width, -width].map((way) => way * far * step)));
    for (let pixel = 0; pixel < depth.length; pixel++) {
      if (part[pixel] < 0) continue;
      let shadow = 0;
      for (let k = 0; k < around.length; k++) {
        const other = pixel + around[k];
        const gap = other >= 0 && other < depth.length ? depth[pixel] - depth[other] : 0;
        if (gap > 0 && gap < BEHIND / 2) shadow += gap / (gap + 14);
      }
      light[pixel] = 1.08 - 0.12 * shadow;
    }
  }

  // The picture, given each part's colour as #rrggbb.
  painted(colours, isFaded) {
    const { part, light, image } = this;
    const channels = Float32Array.from(
      colours.flatMap((hex) => [1, 3, 5].map((at) => parseInt(hex.substr(at, 2), 16))),
    );
    const blends = Float32Array.from(colours, (_, number) => (isFaded(number) ? FADED : 0));
    const { data } = image;
    new Uint32Array(data.buffer).fill(new Uint32Array(Uint8Array.of(...PAPER, 255).buffer)[0]);
    for (let pixel = 0; pixel < part.length; pixel++) {
      const number = part[pixel];
      if (number < 0) continue;
      const blend = blends[number];
      for (let c = 0; c < 3; c++) {
        data[4 * pixel + c] = channels[3 * number + c] * light[pixel] * (1 - blend) + PAPER[c] * blend;
      }
    }
    return image;
  }

  // What is in front at so many pixels from the middle.
  frontAt(right, down) {
    const [x, y] = [Math.round(right + this.width / 2), Math.round(down + this.height / 2)];
    const pixel = x < 0 || x >= this.width ? -1 : y * this.width + x;
    return { depth: this.depth[pixel] ?? Infinity, part: this.part[pixel] };
  }

  // The part at a pixel or close to it, since sparse points leave gaps; else null.
  partNear(x, y, reach) {
    let [found, least] = [null, Infinity];
    for (let row = Math.max(0, y - reach); row <= Math.min(this.height - 1, y + reach); row++) {
      for (let column = Math.max(0, x - reach); column <= Math.min(this.width - 1, x + reach); column++) {
        const [number, distance] = [this.part[row * this.width + column], Math.hypot(column - x, row - y)];
        if (number >= 0 && distance < least) [found, least] = [number, distance];
      }
    }
    return found;
  }
}

// A disc's pixels as steps from its middle. It is a cone in depth, so that neighbours meet halfway.
function disc(radius, width) {
  const [steps, bulges, reach] = [[], [], Math.floor(radius)];
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      if (Math.hypot(x, y) > radius) continue;
      steps.push(y * width + x);
      bulges.push(0.5 * Math.hypot(x, y));
    }
  }
  return { steps: Int32Array.from(steps), bulges: Float32Array.from(bulges) };
}
