// Closes one group of the sidebar, the first time that this browser sees it. Streamlit remembers.
function foldSidebar(group) {
  if (everything("localStorage")["tokviz.folded"]) return;
  const timer = setInterval(() => {
    const headers = [...document.querySelectorAll('[data-testid="stNavSectionHeader"]')];
    const header = headers.find((each) => each.textContent.startsWith(group));
    if (!headers.length) return;
    clearInterval(timer);
    if (!header || header.parentElement.querySelector('[aria-current="page"]')) return;
    if (header.parentElement.querySelector("a")) header.click();
    write("localStorage", "tokviz.folded", "1");
  }, 50);
}
