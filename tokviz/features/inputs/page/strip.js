// Places a drawn strip on the page. The markup was escaped where it was made.
export default function ({ data, parentElement }) {
  const holder = (parentElement.holder ??= parentElement.appendChild(document.createElement("div")));
  holder.style.setProperty("--tallest", "75vh");
  const draw = () => {
    const width = holder.clientWidth;
    if (holder.drawn === data.html && holder.width === width) return;
    const before = holder.querySelector(".scroll");
    const place = [before?.scrollLeft ?? 0, before?.scrollTop ?? 0];
    holder.innerHTML = holder.drawn = data.html;
    holder.width = width;
    const scroll = holder.querySelector(".scroll");
    if (!scroll) return;
    if (width) wrap(scroll.firstChild, width - 32);
    scroll.scrollTo(...place);
  };
  draw();
  const observer = new ResizeObserver(() => requestAnimationFrame(draw));
  observer.observe(holder);
  return () => observer.disconnect();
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
