// Every head as a button with a small picture. Arrow keys move between them.
function enliven(holder, { layers, heads, width, height, pixels, chosen, marks }, tell) {
  const grid = holder.querySelector(".overview");
  const kept = holder.parentNode; // outlives the redraw that follows a click
  const add = (tag, parent, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const bytes = atob(pixels);
  const buttons = [];
  grid.style.setProperty("--heads", heads);
  add("span", grid);
  for (let head = 0; head < heads; head++) add("span", grid, { textContent: head });
  for (let index = 0; index < layers.length * heads; index++) {
    const [layer, head] = [layers[Math.floor(index / heads)], index % heads];
    const isThis = (other) => other[0] === layer && other[1] === head;
    const own = marks.filter((mark) => isThis(mark.at));
    const title = [`Layer ${layer}, head ${head}`, ...own.map((mark) => mark.said)].join(", ");
    if (head === 0) add("span", grid, { textContent: layer });
    const button = add("button", grid, { title, ariaLabel: title, ariaPressed: isThis(chosen), tabIndex: isThis(chosen) ? 0 : -1 });
    buttons.push(button);
    if (bytes) paint(add("canvas", button, { width, height }), bytes, index * width * height);
    for (const mark of own) add("b", button, { className: mark.kind, textContent: mark.sign });
    button.onclick = () => {
      kept.clicked = index;
      tell([layer, head]);
    };
    button.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -heads, ArrowDown: heads }[event.key];
      if (!step) return;
      event.preventDefault();
      buttons[index + step]?.focus();
    };
  }
  grid.scrollTop = kept.scrolled ?? 0;
  grid.onscroll = () => (kept.scrolled = grid.scrollTop);
  buttons[kept.clicked]?.focus({ preventScroll: true });
  kept.clicked = null;
}

function paint(canvas, bytes, start) {
  const image = new ImageData(canvas.width, canvas.height);
  for (let i = 0; i < image.width * image.height; i++) image.data.set([47, 134, 201, bytes.charCodeAt(start + i)], 4 * i);
  canvas.getContext("2d").putImageData(image, 0, 0);
}
