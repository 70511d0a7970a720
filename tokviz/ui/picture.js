// Places a Picture of a Report. Its markup was escaped where it was made.
export default function ({ data, parentElement, setTriggerValue }) {
  const wanted = JSON.stringify(data);
  parentElement.host.dataset.picture = data.name;
  parentElement.tell = (value) => setTriggerValue("told", value);
  if (parentElement.drawn === wanted) return;
  parentElement.drawn = wanted;
  parentElement.holder?.remove();
  const holder = (parentElement.holder = parentElement.appendChild(document.createElement("div")));
  holder.innerHTML = data.html;
  if (typeof enliven === "function") enliven(holder, data.data, (value) => parentElement.tell(value));
}
