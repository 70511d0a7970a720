// Pointing at a token keeps its lines alone, and reads out their weights.
function enliven(holder) {
  const [picture, readout] = holder.children;
  const hint = readout.textContent;
  const kept = holder.parentNode; // outlives a redraw
  picture.scrollLeft = kept.scrolled ?? 0;
  picture.onscroll = () => (kept.scrolled = picture.scrollLeft);
  const [sources, targets] = [".from", ".to"].map((role) => [...picture.querySelectorAll(role)]);
  const links = [...picture.querySelectorAll("[data-link]")].map((path) => [path, ...path.dataset.link.split(" ")]);
  let chosen = -1;

  function choose(index) {
    chosen = index;
    const own = links.filter(([, row]) => +row === index);
    for (const [path, row] of links) path.classList.toggle("off", index >= 0 && +row !== index);
    sources.forEach((source, i) => source.classList.toggle("on", i === index));
    if (index < 0) return readout.replaceChildren(hint);
    const isolated = (cell) => `\u2068${cell.textContent}\u2069`;
    const weights = own.map(([, , column, weight]) => `${isolated(targets[column])} ${weight}`);
    readout.textContent = `${isolated(sources[index])} → ${weights.join(", ") || "no line to draw"}`;
  }

  sources.forEach((source, index) => (source.onpointerenter = () => choose(index)));
  picture.onmouseleave = picture.onblur = () => choose(-1);
  picture.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || !sources[chosen + step]) return;
    event.preventDefault();
    choose(chosen + step);
    sources[chosen].scrollIntoView({ block: "nearest", inline: "nearest" });
  };
}
