// The viewer beside the trait table. What is picked in one is shown in the other.

const NO_SCENE = { parts: [], marks: [], panes: [{ title: "", labels: [] }] };

class Plants {
  constructor({ columns, kinds, flagged, previewed }) {
    this.columns = Object.fromEntries(decodedColumns(columns).map((column) => [column.title.toLowerCase(), column]));
    this.kinds = new Map(kinds);
    this.picked = this.trait = null;
    this.flagged = new Set(flagged);
    this.sceneNumbers = new Map(previewed.map((scan, number) => [scan, number]));
    this.rows = upTo(this.columns.scan.values.length);
    this.rowsOfScan = grouped(this.rows, (row) => this.columns.scan.values[row]);
    const plantOf = (scan) => this.cell("plant", this.rowsOfScan.get(scan)[0]);
    this.scans = [...this.rowsOfScan.keys()].sort((a, b) => naturalOrder(plantOf(a), plantOf(b)));
    this.hasTracks =
      this.columns.track.values.some((track) => track !== null) && this.columns.date.levels.some(Boolean);

    this.viewer = new Viewer((part) => this.pickPart(part));
    this.picker = scenePicker(this.scans, (index) => this.showScan(this.scans[index]));
    const offered = { class: true, organ: true, leaflet: this.kinds.has("leaflet"), track: this.hasTracks };
    this.colourings = Object.keys(offered).filter((way) => offered[way]);
    this.colouring = colourMenu(this.colourings, () => this.recolour());
    this.legend = html("div");
    this.about = html("div", { class: "about", role: "status" });
    this.tables = new TraitTables(this, flagged);
    const bar = html("div", { class: "bar" }, this.picker.node, this.colouring);
    const stage = html("div", { class: "stage" }, bar, this.viewer.node, this.legend, this.about);
    this.node = html("div", { class: "plants" }, stage, this.tables.node);

    document.addEventListener("showrow", ({ detail }) => {
      this.pickRow(detail);
      this.node.scrollIntoView();
    });
    this.showScan(this.scans[0]);
  }

  cell(name, row) {
    return this.columns[name].values[row];
  }

  organOf(row) {
    return { kind: this.kinds.get(this.cell("organ", row)), id: this.cell("id", row) };
  }

  isPicked(row) {
    return this.picked !== null && this.cell("scan", row) === this.scan && sameOrgan(this.organOf(row), this.picked);
  }

  // The first row of each organ in this scan stands for it.
  rowOf(organ) {
    return this.rowsOfScan.get(this.scan).find((row) => sameOrgan(this.organOf(row), organ));
  }

  // A tracked organ stays picked through the scans of its plant.
  showScan(scan) {
    const before =
      this.scan === undefined ? undefined : this.rowsOfScan.get(this.scan).find((row) => this.isPicked(row));
    const rows = this.rowsOfScan.get(scan);
    const number = this.sceneNumbers.get(scan);
    Object.assign(this, { scan, picked: null });
    this.picker.menu.selectedIndex = this.scans.indexOf(scan);
    this.viewer.show(number === undefined ? NO_SCENE : decodedScene(number));
    this.tables.showScan(rows);
    this.recolour();
    const tracked = before !== undefined && this.cell("track", before) !== null;
    const same = (row) => ["plant", "organ", "track"].every((name) => this.cell(name, row) === this.cell(name, before));
    const again = tracked ? rows.find(same) : undefined;
    this.pick(again === undefined ? null : this.organOf(again), this.trait);
  }

  recolour() {
    const { scene, hiddenMarks } = this.viewer;
    const by = this.colourings[this.colouring.selectedIndex];
    const key = ({ kind, id }) => `${id} ${kind}`;
    const tracks = new Map(
      this.rowsOfScan.get(this.scan).map((row) => [key(this.organOf(row)), this.cell("track", row)]),
    );
    this.viewer.colour((label) => {
      if (by === "class") return label.colour;
      const organ = by !== "leaflet" && label.owner && !isShoot(label.owner) ? label.owner : label;
      return organColour(by === "track" ? tracks.get(key(organ)) : organ.id);
    });
    const toggle = (kind) => {
      const change = ({ target }) => {
        hiddenMarks[target.checked ? "delete" : "add"](kind);
        this.viewer.redraw();
      };
      const box = html("input", { type: "checkbox", checked: hiddenMarks.has(kind) ? null : "", change });
      const shape = { nodes: "ring", bridged: "line dashed" }[kind] ?? "line";
      return html("label", {}, box, swatch(MARK_COLOURS[kind] ?? SKELETON[kind].colour, shape), kind);
    };
    const toggles = (styles) =>
      Object.keys(styles)
        .filter((kind) => kind !== "outline" && scene.marks.some((mark) => mark.kind === kind))
        .map(toggle);
    this.legend.replaceChildren(
      html("div", { class: "legend" }, toggles(MARK_COLOURS)),
      html("div", { class: "legend" }, toggles(SKELETON)),
      html("div", { class: "legend" }, by === "class" ? classLegend(scene.panes) : []),
    );
  }

  pickPart(part) {
    const label = part === null ? null : this.viewer.scene.panes[0].labels[part];
    this.pick(label && this.organWith(label));
    this.node.querySelector(".side > :not([hidden]) tr[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  // A stalk leads to what it carries. A stem is measured as a whole, even where its pieces have ids.
  organWith({ kind, id, owner }) {
    const isMeasured = id !== null && kind !== "branch" && this.rowOf({ kind, id }) !== undefined;
    if (isMeasured) return { kind, id };
    return owner ?? (["stem", "branch"].includes(kind) ? { kind: "stem", id: null } : { kind, id });
  }

  // Without `alone`, the row only stands for its organ.
  pickRow(row, alone = true) {
    if (this.cell("scan", row) !== this.scan) this.showScan(this.cell("scan", row));
    this.pick(this.organOf(row), alone ? this.cell("trait", row) : null);
  }

  pick(organ, trait = null) {
    Object.assign(this, { picked: organ, trait });
    this.viewer.select(organ && { organ, trait, parts: partsOf(organ, this.viewer.scene.panes[0].labels) });
    this.tables.showPicked();
    this.describe(this.rowsOfScan.get(this.scan).filter((row) => this.isPicked(row)));
  }

  describe(rows) {
    if (!this.picked) return this.about.replaceChildren(`${GESTURES} Click an organ or a row to pick it.`);
    const name = rows.length ? this.cell("organ", rows[0]) : this.picked.kind;
    const track = rows.length && this.hasTracks ? this.cell("track", rows[0]) : null;
    const title = `${name} ${this.picked.id ?? ""}`.trim() + (track === null ? "" : `, track ${track}`);
    const chips = this.picked.id === null ? [] : rows.map((row) => this.chip(row)); // the plant's are on tiles
    this.about.replaceChildren(
      html("strong", {}, title),
      rows.length ? " " : " has no measurements. ",
      button("Show all", () => this.pick(null)),
      ...this.relatives(),
      html("div", { class: "traits" }, chips),
      ...this.reasons(rows.filter((row) => this.flagged.has(row))).map((text) => html("p", { class: "flagged" }, text)),
    );
  }

  // A button that leads from a leaflet to its leaf.
  relatives() {
    const { owner } = this.viewer.scene.panes[0].labels.find((label) => sameOrgan(label, this.picked)) ?? {};
    return owner?.kind === "leaf" ? [" ", button(`Show leaf ${owner.id}`, () => this.pick(owner))] : [];
  }

  // One trait of the picked organ. It can be pressed if it has a line.
  chip(row) {
    const [trait, value, unit] = ["trait", "value", "unit"].map((name) => this.cell(name, row));
    const text = [`${trait} `, html("b", {}, formatted(value)), { count: "", "°": "°" }[unit] ?? ` ${unit}`];
    const mark = this.viewer.scene.marks.find((each) => each.trait === trait && sameOrgan(each.organ, this.picked));
    if (!mark) return html("span", {}, text);
    const click = () => {
      this.pickRow(row, trait !== this.trait);
      this.about.querySelector(`[data-row="${row}"]`).focus();
    };
    const attributes = { type: "button", click, "aria-pressed": String(trait === this.trait), "data-row": row };
    return html("button", attributes, swatch(MARK_COLOURS[mark.kind], "line"), text);
  }

  // A line for each flag of these rows, with the traits that have it.
  reasons(rows) {
    const groups = grouped(rows, (row) => this.cell("flag", row));
    return [...groups].map(([flag, own]) => `${own.map((row) => this.cell("trait", row)).join(", ")}: ${flag}`);
  }
}

function isShoot({ kind }) {
  return kind === "branch" || kind === "truss";
}

// A petiole that has no points of its own is shown by its leaf. Branches go by the graph, whatever their labels.
function partsOf(organ, labels) {
  const find = (test) => upTo(labels.length).filter((part) => test(labels[part]));
  const own = find((label) => {
    if (organ.id === null) return label.kind === organ.kind && !(organ.kind === "stem" && label.owner);
    return isShoot(organ) ? label.owner && sameOrgan(label.owner, organ) : isPartOf(label, organ);
  });
  const leaf = { kind: "leaf", id: organ.id };
  return new Set(own.length || organ.kind !== "petiole" ? own : find((label) => isPartOf(label, leaf)));
}
