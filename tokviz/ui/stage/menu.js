// The Download menu's rows for slides. They follow the pictures on the page.
function rowOf(name) {
  const label = `Slide: ${name.replace(/[-_]picture$/, "").replace(/[-_]+/g, " ")}`;
  const button = make("button", { ariaLabel: `${label}, as PNG`, onclick: () => saveFrom(button, name) });
  button.append(make("i", { textContent: "download" }), "PNG");
  const row = make("div");
  row.append(make("span", { textContent: label }), button);
  return row;
}

export default function ({ parentElement }) {
  const list = (parentElement.list ??= parentElement.appendChild(make("section")));
  const refresh = () => {
    const names = [...new Set(pagePictures().map(({ name }) => name))];
    if (list.dataset.names === names.join()) return;
    list.dataset.names = names.join();
    list.replaceChildren(...names.map(rowOf));
  };
  refresh();
  const timer = setInterval(refresh, 500);
  return () => clearInterval(timer);
}
