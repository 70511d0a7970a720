// Brings an exported page's token views and charts to life.
document.querySelectorAll(".tokviz").forEach((root) => enliven(root));

for (const holder of document.querySelectorAll(".chart")) {
  const { data, layout } = JSON.parse(holder.dataset.figure);
  const axis = { gridcolor: "#8884", zerolinecolor: "#8888" };
  const font = { color: getComputedStyle(holder).color, family: "system-ui, sans-serif" };
  layout.template = { layout: { font, xaxis: axis, yaxis: axis, paper_bgcolor: "#0000", plot_bgcolor: "#0000" } };
  const drawn = Plotly.newPlot(holder, data, layout, { responsive: true, displaylogo: false });
  holder.closest("details")?.addEventListener("toggle", () => drawn.then(Plotly.Plots.resize));
}

// In a notebook, the frame grows to fit.
const main = document.querySelector("main");
if (frameElement) new ResizeObserver(() => (frameElement.style.height = `${main.offsetHeight + 8}px`)).observe(main);
