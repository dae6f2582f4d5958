// The viewer beside the trait table. What is picked in one is shown in the other.

const NO_SCENE = { parts: [], marks: [], panes: [{ title: "", labels: [] }] };

class Plants {
  constructor({ columns, kinds, flagged, previewed }) {
    this.columns = Object.fromEntries(decodedColumns(columns).map((column) => [column.title.toLowerCase(), column]));
    this.kinds = new Map(kinds);
    this.picked = null;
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
    this.colouring = colourMenu(["class", "organ", ...(this.hasTracks ? ["track"] : [])], () => this.recolour());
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
    this.pick(again === undefined ? null : this.organOf(again));
  }

  recolour() {
    const { scene, hiddenMarks } = this.viewer;
    const by = ["class", "organ", "track"][this.colouring.selectedIndex];
    const key = ({ kind, id }) => `${id} ${kind}`;
    const tracks = new Map(
      this.rowsOfScan.get(this.scan).map((row) => [key(this.organOf(row)), this.cell("track", row)]),
    );
    this.viewer.colour((label) => {
      return by === "class" ? label.colour : organColour(by === "track" ? tracks.get(key(label)) : label.id);
    });
    const toggle = (kind) => {
      const change = ({ target }) => {
        hiddenMarks[target.checked ? "delete" : "add"](kind);
        this.viewer.redraw();
      };
      const box = html("input", { type: "checkbox", checked: hiddenMarks.has(kind) ? null : "", change });
      return html("label", {}, box, swatch(MARK_COLOURS[kind], "line"), kind);
    };
    const kinds = Object.keys(MARK_COLOURS).filter((kind) => scene.marks.some((mark) => mark.kind === kind));
    this.legend.replaceChildren(
      html("div", { class: "legend" }, kinds.map(toggle)),
      html("div", { class: "legend" }, by === "class" ? classLegend(scene.panes) : []),
    );
  }

  pickPart(part) {
    const label = part === null ? null : this.viewer.scene.panes[0].labels[part];
    const measured = label && this.rowsOfScan.get(this.scan).some((row) => sameOrgan(this.organOf(row), label));
    // A stem is measured as a whole, even where its pieces have ids.
    this.pick(label && { kind: label.kind, id: measured || label.kind !== "stem" ? label.id : null });
    this.node.querySelector(".side > :not([hidden]) tr[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  pickRow(row) {
    if (this.cell("scan", row) !== this.scan) this.showScan(this.cell("scan", row));
    this.pick(this.organOf(row));
  }

  pick(organ) {
    this.picked = organ;
    this.viewer.select(organ && { organ, parts: partsOf(organ, this.viewer.scene.panes[0].labels) });
    this.tables.showPicked();
    this.describe(this.rowsOfScan.get(this.scan).filter((row) => this.isPicked(row)));
  }

  describe(rows) {
    if (!this.picked) return this.about.replaceChildren(`${GESTURES} Click an organ or a row to pick it.`);
    const name = rows.length ? this.cell("organ", rows[0]) : this.picked.kind;
    const track = rows.length && this.hasTracks ? this.cell("track", rows[0]) : null;
    const title = `${name} ${this.picked.id ?? ""}`.trim() + (track === null ? "" : `, track ${track}`);
    this.about.replaceChildren(
      html("strong", {}, title),
      rows.length ? " " : " has no measurements. ",
      button("Show all", () => this.pick(null)),
      ...this.reasons(rows.filter((row) => this.flagged.has(row))).map((text) => html("p", { class: "flagged" }, text)),
    );
  }

  // A line for each flag of these rows, with the traits that have it.
  reasons(rows) {
    const groups = grouped(rows, (row) => this.cell("flag", row));
    return [...groups].map(([flag, own]) => `${own.map((row) => this.cell("trait", row)).join(", ")}: ${flag}`);
  }
}

// A petiole that has no points of its own is shown by its leaf.
function partsOf({ kind, id }, labels) {
  const find = (kind) =>
    upTo(labels.length).filter((part) => labels[part].kind === kind && (id ?? labels[part].id) === labels[part].id);
  const own = find(kind);
  return new Set(own.length || kind !== "petiole" ? own : find("leaf"));
}
