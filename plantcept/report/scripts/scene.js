// One scan, unpacked when it is shown. Its points come part by part; a part has one label in each pane.

const SPACING_SAMPLES = 15;

function decodedPoints(base64) {
  const text = atob(base64);
  const coord = new Float32Array(text.length / 2);
  for (let i = 0; i < coord.length; i++) coord[i] = text.charCodeAt(2 * i) | (text.charCodeAt(2 * i + 1) << 8);
  return coord;
}

function inPieces(coord, sizes) {
  let end = 0;
  return sizes.map((size) => coord.subarray(end, (end += 3 * size)));
}

function quantile(values, share) {
  return Float32Array.from(values).sort()[Math.round(share * (values.length - 1))];
}

// The usual distance from a point to its nearest neighbour, which sets how large points are drawn.
function spacingOf(coord) {
  const nearest = upTo(Math.min(SPACING_SAMPLES, coord.length / 3)).map((sample) => {
    const [x, y, z] = coord.subarray(3 * sample);
    let least = Infinity;
    for (let i = 0; i < coord.length; i += 3) {
      const square = (coord[i] - x) ** 2 + (coord[i + 1] - y) ** 2 + (coord[i + 2] - z) ** 2;
      if (square > 0 && square < least) least = square;
    }
    return least < Infinity ? Math.sqrt(least) : 0;
  });
  return quantile(nearest, 0.5);
}

// The least and the greatest value along each axis in some lists of points, leaving out the odd stray.
function rangesOf(pieces) {
  const axes = [[], [], []];
  for (const coord of pieces) coord.forEach((value, index) => axes[index % 3].push(value));
  return axes.map((values) => (values.length ? [quantile(values, 0.001), quantile(values, 0.999)] : [0, 0]));
}

// An organ, like a part's label, has a kind and an id.
function sameOrgan(a, b) {
  return a.kind === b.kind && a.id === b.id;
}

// Whether a part is of an organ: by its own label, or as its stalk or leaflet.
function isPartOf(label, organ) {
  return sameOrgan(label, organ) || Boolean(label.owner && sameOrgan(label.owner, organ));
}

function decodedScene(number) {
  const scene = JSON.parse(document.getElementById("scenes").children[number].textContent);
  const parts = inPieces(decodedPoints(scene.points), scene.sizes);
  const lines = inPieces(
    decodedPoints(scene.markPoints),
    scene.marks.map(([, , size]) => size),
  );
  const marks = scene.marks.map(([style, id, size], index) => {
    const [organ, kind, trait, isDetail] = scene.styles[style];
    return { organ: { kind: organ, id }, kind, trait, isDetail, size, coord: lines[index] };
  });
  const { labels } = scene.panes[0];
  scene.owners.forEach((owner, part) => (labels[part].owner = owner && { kind: owner[0], id: owner[1] }));
  return {
    ...scene,
    parts: parts.map((coord) => ({ coord, spacing: spacingOf(coord) })),
    marks,
    size: Math.max(...rangesOf(parts).map(([low, high]) => high - low)),
  };
}
