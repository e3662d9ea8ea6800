// htmx leaves the page as it was when a request fails, which would pass for an answer.
for (const type of ["htmx:responseError", "htmx:sendError", "htmx:afterSwap"]) {
  document.addEventListener(type, () => {
    document.getElementById("trouble").hidden = type === "htmx:afterSwap";
  });
}

// The line under an engine's select follows the choice.
document.addEventListener("change", ({ target }) => {
  const line = target.nextElementSibling;
  if (line?.matches(".engine-use")) line.textContent = target.selectedOptions[0].dataset.use;
});

// A table that is wider than its place becomes a list of cards, each cell under its column's name.
function fitTables() {
  for (const table of document.querySelectorAll("table:has(> thead):not(.preview *, .preview)")) {
    table.classList.remove("stacked");
    const { paddingLeft, paddingRight } = getComputedStyle(table.parentElement);
    const room = table.parentElement.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
    if (table.offsetWidth <= room + 1) continue;
    const names = [...table.tHead.rows[0].cells].flatMap((cell) => [
      cell.querySelector(".visually-hidden") ? "" : cell.textContent.trim(),
      ...Array(cell.colSpan - 1).fill(""),
    ]);
    for (const row of table.querySelectorAll(":scope > :is(tbody, tfoot) > tr")) {
      let column = 0;
      for (const cell of row.cells) {
        if (column && cell.colSpan === 1 && names[column]) cell.dataset.label = names[column];
        column += cell.colSpan;
      }
    }
    table.classList.add("stacked");
  }
}
for (const type of ["DOMContentLoaded", "resize", "toggle", "htmx:afterSwap"]) {
  window.addEventListener(type, fitTables, true);
}
