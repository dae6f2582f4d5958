// The trait table three ways: one scan with a row for each organ, every value, and the flagged values.

class TraitTables {
  constructor(plants, flagged) {
    this.plants = plants;
    this.tabs = [{ title: "This scan", node: html("div"), tables: [] }, this.longTab("All values", plants.rows)];
    if (flagged.length) this.tabs.push(this.longTab(`Flagged (${formatted(flagged.length)})`, flagged));
    this.buttons = this.tabs.map((tab) => button(tab.title, () => this.open(tab)));
    this.node = html(
      "div",
      { class: "side" },
      html("div", { class: "tabs" }, this.buttons),
      this.tabs.map((tab) => tab.node),
    );
    this.open(this.tabs[0]);
  }

  open(chosen) {
    this.tabs.forEach((tab, index) => {
      tab.node.hidden = tab !== chosen;
      this.buttons[index].ariaPressed = String(tab === chosen);
    });
  }

  longTab(title, rows) {
    const { plants } = this;
    const { scan, organ, id, track, trait, value, unit, flag } = plants.columns;
    const columns = [
      plants.scans.length > 1 && scan,
      organ,
      id,
      plants.hasTracks && rows === plants.rows && track,
      trait,
      { ...value, flags: flag.values },
      unit,
      flag,
    ].filter(Boolean);
    const table = new Table(columns, {
      rows,
      pick: (row) => plants.pickRow(row),
      isPicked: (row) => plants.isPicked(row),
    });
    return { title, node: table.node, tables: [table] };
  }

  showScan(rows) {
    const { plants } = this;
    const [tab] = this.tabs;
    const organs = grouped(
      rows.filter((row) => plants.cell("id", row) !== null),
      (row) => plants.cell("organ", row),
    );
    const whole = rows.filter((row) => plants.cell("id", row) === null);
    const [empty, full] = [true, false].map((is) => whole.filter((row) => (plants.cell("value", row) === null) === is));
    this.tiles = new Map(full.map((row) => [row, this.tile(row)]));
    const isLeaf = ([organ]) => plants.kinds.get(organ) === "leaf";
    tab.tables = [...organs].sort((a, b) => isLeaf(b) - isLeaf(a)).map(([organ, own]) => this.organTable(organ, own));
    const missing = plants.reasons(empty).map((reason) => html("li", {}, reason));
    tab.node.replaceChildren(
      html("div", { class: "tiles" }, [...this.tiles.values()]),
      ...tab.tables.map((table) => table.node),
      missing.length ? html("div", { class: "about" }, html("h3", {}, "Not measured"), html("ul", {}, missing)) : "",
    );
  }

  tile(row) {
    const [trait, value, unit, flag] = ["trait", "value", "unit", "flag"].map((name) => this.plants.cell(name, row));
    return html(
      "button",
      { type: "button", click: () => this.plants.pickRow(row) },
      html("small", {}, trait),
      html("b", {}, formatted(value)),
      unit === "count" ? null : ` ${unit}`,
      flag ? html("small", { class: "flagged" }, flag) : null,
    );
  }

  organTable(organ, rows) {
    const { plants } = this;
    const firsts = [...grouped(rows, (row) => plants.cell("id", row)).values()].map(([first]) => first);
    const values = (name) => firsts.map((row) => plants.cell(name, row));
    const traits = [...grouped(rows, (row) => plants.cell("trait", row))].map(([trait, own]) => {
      const rowOfId = new Map(own.map((row) => [plants.cell("id", row), row]));
      const cells = (name) => values("id").map((id) => plants.cell(name, rowOfId.get(id)) ?? null);
      const [prefix, unit] = [`${organ} `, plants.cell("unit", own[0])];
      const isOwn = trait.startsWith(prefix);
      const title = isOwn ? trait.slice(prefix.length) : trait;
      const numbers = cells("value");
      const decimals = columnDecimals(numbers, unit);
      return { title, unit, values: numbers, decimals, flags: cells("flag"), rowOfId, isOwn };
    });
    traits.sort((a, b) => b.isOwn - a.isOwn || unitOrder(a.unit) - unitOrder(b.unit));
    for (const trait of traits) if (trait.unit === "count") trait.unit = "";
    const tracks = plants.hasTracks ? [{ title: "track", values: values("track") }] : [];
    return new Table([{ title: organ, unit: "id", values: values("id") }, ...tracks, ...traits], {
      filters: false,
      pick: (index, column) => {
        const row = column?.rowOfId?.get(plants.cell("id", firsts[index]));
        plants.pickRow(row ?? firsts[index], row !== undefined);
      },
      isPicked: (index) => plants.isPicked(firsts[index]),
    });
  }

  showPicked() {
    for (const tab of this.tabs) for (const table of tab.tables) table.showPicked();
    const { plants } = this;
    const isChosen = (row) => plants.isPicked(row) && [null, plants.cell("trait", row)].includes(plants.trait);
    for (const [row, tile] of this.tiles) tile.ariaCurrent = isChosen(row) ? "true" : null;
  }
}

function columnDecimals(numbers, unit) {
  if (numbers.every((value) => value % 1 === 0)) return 0;
  return unit === "°" ? 1 : decimalsFor(numbers.reduce((most, value) => Math.max(most, Math.abs(value)), 0));
}

// Counts, then lengths, then areas and volumes, then angles.
function unitOrder(unit) {
  return [/^count$/, /[a-z]$/, /[²³]$/, /./].findIndex((pattern) => pattern.test(unit));
}
