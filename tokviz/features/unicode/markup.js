// `data` is the text to copy, for the picture that has a copy button.
function enliven(holder, data) {
  linkFindings(holder.firstChild);
  if (data) holder.firstChild.append(copyButton(JSON.parse(data)));
}

// A mark and its row light up together; a click or the keyboard's focus scrolls to the other.
function linkFindings(root) {
  const light = (event) => {
    const chosen = event.target.closest("[data-finding]");
    root.querySelectorAll(".on").forEach((lit) => lit.classList.remove("on"));
    if (!chosen) return;
    for (const each of root.querySelectorAll(`[data-finding="${chosen.dataset.finding}"]`)) {
      each.classList.add("on");
      const box = each.closest(".text, .findings");
      if (each !== chosen && event.type !== "pointerover") box.scrollTop = each.offsetTop - 40;
    }
  };
  for (const type of ["pointerover", "focusin", "click"]) root.addEventListener(type, light);
}

// The clipboard API is absent on a plain-HTTP workshop server; the copy event works everywhere.
function copyButton(text) {
  const button = document.createElement("button");
  const label = (button.textContent = "Copy the cleaned text");
  const write = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  button.onclick = () => {
    document.addEventListener("copy", write);
    button.textContent = document.execCommand("copy") ? "Copied" : "Copying is blocked: download it";
    document.removeEventListener("copy", write);
    setTimeout(() => (button.textContent = label), 2000);
  };
  return button;
}
