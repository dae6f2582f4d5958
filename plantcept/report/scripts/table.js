// A table that sorts, filters and pages, so that only a screenful of rows is ever in the document.

const FEW_ROWS = 15; // a table this short needs no filters

function decodedColumns(columns) {
  return columns.map((column) =>
    column.levels ? { ...column, text: true, values: column.values.map((code) => column.levels[code]) } : column,
  );
}

class Table {
  // `rows` are the row numbers to show. `pick(row, column)` makes rows clickable, and `isPicked(row)` marks them.
  constructor(columns, { rows, pageSize = 15, filters = true, pick = null, isPicked = () => false } = {}) {
    Object.assign(this, { columns, pageSize, pick, isPicked, page: 0, order: null, words: [], chosen: new Map() });
    this.rows = this.sorted = this.shown = rows ?? upTo(columns[0].values.length);
    this.heads = columns.map((column) =>
      html(
        "th",
        { scope: "col", class: column.text ? "text" : "number" },
        html(
          "button",
          { type: "button", click: () => this.sortBy(column) },
          column.title,
          column.unit ? html("small", {}, column.unit) : null,
        ),
      ),
    );
    this.body = html("tbody");
    this.position = html("span", { role: "status" });
    this.previous = button("‹", () => this.turn(-1), "Previous page");
    this.next = button("›", () => this.turn(1), "Next page");
    this.pager = html("div", { class: "pager" }, this.position, this.previous, this.next);
    this.node = html(
      "div",
      { class: "table" },
      filters && this.rows.length > FEW_ROWS ? this.filterBar() : null,
      html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, this.heads)), this.body)),
      this.pager,
    );
    this.draw();
  }

  filterBar() {
    const input = (event) => {
      this.words = event.target.value.toLowerCase().split(/\s+/).filter(Boolean);
      this.filter();
    };
    const menus = this.columns.filter((column) => column.menu).map((column) => this.menu(column));
    const search = html("input", { type: "search", placeholder: "Search", "aria-label": "Search the table", input });
    return html("div", { class: "bar" }, search, menus);
  }

  menu(column) {
    const groups = grouped(this.rows, (row) => column.values[row]);
    if (groups.size < 2) return null;
    const items = (value) => (column.separator ? value.split(column.separator) : [value]);
    const pairs = [...groups.keys()].flatMap((value) => items(value).map((item) => ({ item, value })));
    const choices = [...grouped(pairs, (pair) => pair.item)].sort(([a], [b]) => naturalOrder(a, b));
    const count = (own) => own.reduce((sum, { value }) => sum + groups.get(value).length, 0);
    const texts = choices.map(([item, own]) => `${item || "none"} (${formatted(count(own))})`);
    return dropdown(column.title, [`${column.title}: all`, ...texts], ({ target }) => {
      const [, own] = choices[target.selectedIndex - 1] ?? [];
      if (own) this.chosen.set(column, new Set(own.map((pair) => pair.value)));
      else this.chosen.delete(column);
      this.filter();
    });
  }

  sortBy(column) {
    const sign = this.order?.column === column ? -this.order.sign : 1;
    this.order = { column, sign };
    let keys = column.values;
    if (column.text) {
      const ranks = new Map([...new Set(keys)].sort(naturalOrder).map((text, rank) => [text, text ? rank : null]));
      keys = keys.map((text) => ranks.get(text));
    }
    const full = this.rows.filter((row) => keys[row] !== null).sort((a, b) => sign * (keys[a] - keys[b]));
    this.sorted = full.concat(this.rows.filter((row) => keys[row] === null));
    this.heads.forEach((head, index) => {
      head.ariaSort = this.columns[index] === column ? (sign > 0 ? "ascending" : "descending") : null;
    });
    this.filter();
  }

  filter() {
    this.shown = this.sorted;
    for (const [{ values }, wanted] of this.chosen) this.shown = this.shown.filter((row) => wanted.has(values[row]));
    for (const word of this.words) {
      const hits = this.columns
        .filter((column) => column.text)
        .map((column) => {
          column.levels ??= [...new Set(column.values)];
          return [column.values, new Set(column.levels.filter((text) => text.toLowerCase().includes(word)))];
        });
      this.shown = this.shown.filter((row) => hits.some(([values, matching]) => matching.has(values[row])));
    }
    this.page = 0;
    this.draw();
  }

  turn(pages) {
    this.page += pages;
    this.draw();
  }

  // Marks the picked rows, and turns to the first of them if none is in sight.
  showPicked() {
    const first = this.onPage.some(this.isPicked) ? -1 : this.shown.findIndex(this.isPicked);
    if (first >= 0) this.turn(Math.floor(first / this.pageSize) - this.page);
    else this.markPicked();
  }

  markPicked() {
    this.onPage.forEach((row, index) => (this.body.children[index].ariaCurrent = this.isPicked(row) ? "true" : null));
  }

  draw() {
    const [start, total] = [this.page * this.pageSize, this.shown.length];
    this.onPage = this.shown.slice(start, start + this.pageSize);
    this.body.replaceChildren(...this.onPage.map((row, index) => this.line(row, index)));
    const end = start + this.onPage.length;
    this.position.textContent = total ? `${formatted(start + 1)}–${formatted(end)} of ${formatted(total)}` : "No rows";
    this.previous.disabled = start === 0;
    this.next.disabled = end === total;
    this.pager.hidden = total === this.rows.length && total <= this.pageSize;
    this.markPicked();
  }

  line(row, index) {
    const cells = this.columns.map((column) => tableCell(column, row));
    if (!this.pick) return html("tr", {}, cells);
    const keydown = (event) => {
      const { previousSibling, nextSibling } = event.target;
      const target = { ArrowUp: previousSibling, ArrowDown: nextSibling, Enter: event.target, " ": event.target };
      if (!target[event.key]) return;
      event.preventDefault();
      target[event.key].focus();
      target[event.key].click();
    };
    const click = ({ target }) => this.pick(row, this.columns[target.cellIndex]);
    return html("tr", { class: "pickable", tabindex: index ? -1 : 0, click, keydown }, cells);
  }
}

function tableCell(column, row) {
  const [value, flag, shade] = [column.values[row], column.flags?.[row], column.shades?.[row]];
  const cell = html(
    "td",
    { class: column.text ? (column.wrap ? "text wrap" : "text") : "number", title: flag || null },
    column.text ? value : formatted(value, column.decimals),
  );
  if (flag) cell.classList.add("flagged");
  if (shade) {
    cell.style.background = `rgb(0 92 150 / ${shade})`;
    if (shade > 0.6) cell.style.color = "white";
  }
  return cell;
}
