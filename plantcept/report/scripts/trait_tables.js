// The trait table three ways: one scan with a row for each organ, every value, and the flagged values.

const ROWS_BESIDE_VIEWER = 15;

class TraitTables {
  constructor(plants) {
    this.plants = plants;
    const flagged = plants.rows.filter((row) => plants.cell("flag", row));
    this.tabs = [
      { title: "This scan", node: html("div"), tables: [] },
      this.longTab("All values", plants.rows, ["scan", "organ", "id", "track", "trait", "value", "unit", "flag"]),
      flagged.length && this.longTab(`Flagged (${formatted(flagged.length)})`, flagged, ["scan", "organ", "id", "trait", "value", "unit", "flag"]),
    ].filter(Boolean);
    this.buttons = this.tabs.map((tab) => button(tab.title, () => this.open(tab)));
    this.node = html("div", { class: "side" }, html("div", { class: "tabs" }, this.buttons), this.tabs.map((tab) => tab.node));
    this.open(this.tabs[0]);
  }

  open(chosen) {
    this.tabs.forEach((tab, index) => {
      tab.node.hidden = tab !== chosen;
      this.buttons[index].ariaPressed = String(tab === chosen);
    });
  }

  longTab(title, rows, names) {
    const { plants } = this;
    const needless = { scan: plants.scans.length === 1, track: !plants.hasTracks };
    const columns = names.filter((name) => !needless[name]).map((name) => plants.columns[name]);
    plants.columns.value.flags = plants.columns.flag.values;
    const table = new Table(columns, {
      rows,
      pageSize: ROWS_BESIDE_VIEWER,
      pick: (row) => plants.pickRow(row),
      isPicked: (row) => plants.isPicked(row),
    });
    return { title, node: table.node, tables: [table] };
  }

  showScan(rows) {
    const { plants } = this;
    const [tab] = this.tabs;
    const organs = grouped(rows.filter((row) => plants.cell("id", row) !== null), (row) => plants.cell("organ", row));
    this.tiles = rows.filter((row) => plants.cell("id", row) === null).map((row) => [row, this.tile(row)]);
    tab.tables = [...organs].map(([organ, own]) => this.organTable(organ, own));
    tab.node.replaceChildren(
      html("div", { class: "tiles" }, this.tiles.map(([, tile]) => tile)),
      ...tab.tables.map((table) => table.node),
    );
  }

  tile(row) {
    const [trait, value, unit, flag] = ["trait", "value", "unit", "flag"].map((name) => this.plants.cell(name, row));
    return html(
      "button",
      { type: "button", click: () => this.plants.pickRow(row) },
      html("small", {}, trait),
      html("b", {}, formatted(value)),
      value === null || unit === "count" ? null : ` ${unit}`,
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
      const [prefix, unit] = [`${plants.kinds.get(organ)} `, plants.cell("unit", own[0])];
      const title = trait.startsWith(prefix) ? trait.slice(prefix.length) : trait;
      const numbers = cells("value");
      const decimals = numbers.every((value) => value % 1 === 0) ? 0 : unit === "°" ? 1 : decimalsFor(Math.max(...numbers.map(Math.abs)));
      return { title, unit: unit === "count" ? "" : unit, values: numbers, decimals, flags: cells("flag") };
    });
    const tracks = plants.hasTracks ? [{ title: "track", values: values("track") }] : [];
    return new Table([{ title: organ, unit: "id", values: values("id") }, ...tracks, ...traits], {
      pageSize: ROWS_BESIDE_VIEWER,
      filters: false,
      pick: (index) => plants.pickRow(firsts[index]),
      isPicked: (index) => plants.isPicked(firsts[index]),
    });
  }

  showPicked() {
    for (const tab of this.tabs) for (const table of tab.tables) table.showPicked();
    for (const [row, tile] of this.tiles) tile.ariaCurrent = this.plants.isPicked(row) ? "true" : null;
  }
}
