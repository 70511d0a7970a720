// On a page, a click or Enter on a cell tells Python its sample and column.
function enliven(holder, opens, tell) {
  if (!opens) return;
  for (const cell of holder.querySelectorAll("td")) {
    const open = () => tell([cell.parentElement.dataset.sample, cell.cellIndex - 1]);
    cell.tabIndex = 0;
    cell.onclick = open;
    cell.onkeydown = (event) => event.key === "Enter" && open();
  }
}
