// Every head as a button with a small picture. Arrow keys move between them.
export default function ({ data, parentElement, setTriggerValue }) {
  const holder = (parentElement.holder ??= parentElement.appendChild(document.createElement("div")));
  const picture = `${data.layers} ${data.heads} ${data.width} ${data.pixels}`;
  if (holder.drawn !== picture) {
    holder.drawn = picture;
    holder.replaceChildren(grid(data));
  }
  const buttons = [...holder.querySelectorAll("button")];
  const press = (chosen) =>
    buttons.forEach((button, index) => {
      button.setAttribute("aria-pressed", index === chosen);
      button.tabIndex = index === chosen ? 0 : -1;
    });
  press(data.chosen[0] * data.heads + data.chosen[1]);
  buttons.forEach((button, index) => {
    const [layer, head] = [Math.floor(index / data.heads), index % data.heads];
    const rank = data.best.findIndex((best) => best[0] === layer && best[1] === head) + 1;
    button.title = `Layer ${layer}, head ${head}` + (rank ? `, ranked ${rank}` : "");
    button.setAttribute("aria-label", button.title);
    button.dataset.rank = rank || "";
    button.onclick = () => {
      press(index);
      setTriggerValue("head", [layer, head]);
    };
    button.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -data.heads, ArrowDown: data.heads }[event.key];
      if (!step) return;
      event.preventDefault();
      buttons[index + step]?.focus();
    };
  });
}

function grid({ layers, heads, width, height, pixels }) {
  const made = document.createElement("div");
  made.className = "overview";
  made.setAttribute("role", "group");
  made.setAttribute("aria-label", "Every head: layers down, heads across");
  made.style.setProperty("--heads", heads);
  const number = (text) => (made.appendChild(document.createElement("span")).textContent = text);
  const bytes = atob(pixels);
  number("");
  for (let head = 0; head < heads; head++) number(head);
  for (let index = 0; index < layers * heads; index++) {
    if (index % heads === 0) number(index / heads);
    const button = made.appendChild(document.createElement("button"));
    if (bytes) button.append(thumbnail(bytes, index * width * height, width, height));
  }
  return made;
}

function thumbnail(bytes, start, width, height) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const image = new ImageData(width, height);
  for (let i = 0; i < width * height; i++) image.data.set([47, 134, 201, bytes.charCodeAt(start + i)], 4 * i);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
