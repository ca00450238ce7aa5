// Sorting, filtering and paging for the tables that the page comes with.

const PAGE_OF_ROWS = 20;
const ROWS_WORTH_A_FILTER = 2;
const collator = new Intl.Collator("en", { numeric: true });

// Cells without a figure come last in either direction.
function compareRows(column, isNumeric, direction) {
  const textOf = (row) => row.cells[column]?.textContent ?? "";
  const numberOf = (row) => (row.cells[column]?.matches(".number") ? parseFloat(textOf(row).replace("*", "")) : NaN);
  return (one, other) => {
    if (!isNumeric) return direction * collator.compare(textOf(one), textOf(other));
    const [left, right] = [numberOf(one), numberOf(other)];
    return isNaN(left) || isNaN(right) ? isNaN(left) - isNaN(right) : direction * (left - right);
  };
}

function enhanceTable(holder, { hasFilter }) {
  const table = holder.querySelector("table");
  const rows = [...table.tBodies[0].rows];
  const texts = new Map(rows.map((row) => [row, [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase()]));
  const filter = element("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the table", oninput: show });
  const more = element("button", { type: "button", onclick: () => { limit = Infinity; show(); } });
  let limit = PAGE_OF_ROWS;

  function show() {
    const words = filter.value.toLowerCase().split(/\s+/);
    const matching = rows.filter((row) => words.every((word) => texts.get(row).includes(word)));
    table.tBodies[0].replaceChildren(...matching.slice(0, limit));
    more.textContent = `Show all ${matching.length} rows`;
    more.hidden = matching.length <= limit;
  }

  function sortBy(header) {
    const isDescending = header.getAttribute("aria-sort") === "ascending";
    for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    rows.sort(compareRows(header.cellIndex, header.matches(".number"), isDescending ? -1 : 1));
    show();
  }

  for (const header of table.tHead.rows[0].cells) {
    if (!header.textContent) continue;
    header.replaceChildren(element("button", { type: "button" }, header.textContent));
    header.addEventListener("click", () => sortBy(header));
  }
  if (rows.length >= (hasFilter ? ROWS_WORTH_A_FILTER : PAGE_OF_ROWS)) holder.before(filter);
  holder.after(more);
  show();
}
