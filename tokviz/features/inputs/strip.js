// Fits a strip to the room that it has, now and whenever that changes.
function enliven(holder) {
  holder.style.setProperty("--tallest", "75vh");
  const unwrapped = holder.innerHTML;
  let width = 0;
  const fit = () => {
    if (!holder.clientWidth || holder.clientWidth === width) return;
    width = holder.clientWidth;
    holder.innerHTML = unwrapped;
    const scroll = holder.querySelector(".scroll");
    if (scroll) wrap(scroll.firstChild, width - 32);
  };
  fit();
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(holder);
}

// One row of tokens wraps like text. A batch scrolls instead, so that its positions stay in line.
function wrap(table, width) {
  if (table.tBodies.length !== 1) return;
  const lines = [...table.rows].map((row) => [...row.cells]);
  const [heading, ...widths] = lines[0].map((cell) => cell.getBoundingClientRect().width);
  const starts = [];
  let used = Infinity;
  widths.forEach((each, at) => {
    if (used + each > width) {
      starts.push(at + 1);
      used = heading;
    }
    used += each;
  });
  if (starts.length < 2) return;
  const parts = starts.map((start, at) => {
    const part = document.createElement("table");
    for (const cells of lines) {
      part.insertRow().append(cells[0].cloneNode(true), ...cells.slice(start, starts[at + 1]));
    }
    return part;
  });
  table.replaceWith(...parts);
}
