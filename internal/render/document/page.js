// A click on a column's title sorts its table. Numbers sort by value, and empty cells go last.
const collator = new Intl.Collator(undefined, { numeric: true });
for (const title of document.querySelectorAll(".scroll th")) {
  title.addEventListener("click", () => {
    const body = title.closest("table").tBodies[0];
    const direction = title.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const rows = [...body.rows].map((row) => {
      const text = row.cells[title.cellIndex].textContent;
      return { row, text, value: title.classList.contains("n") ? parseFloat(text.replace(/[,±]/g, "")) : NaN };
    });
    rows.sort((a, b) => (a.text === "") - (b.text === "") ||
      direction * (isNaN(a.value) || isNaN(b.value) ? collator.compare(a.text, b.text) : a.value - b.value));
    for (const other of title.parentNode.cells) other.removeAttribute("aria-sort");
    title.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    for (const { row } of rows) body.append(row);
  });
}

// Paper has every fold open. The screen gets them back as they were.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const fold of closed) fold.open = true;
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
});
