element.addEventListener("click", (event) => {
  const { start, action, value } = event.target.dataset;
  if (start) trigger("select", { start: Number(start) });
  if (!action) return;
  const { lot, photo, box } = event.target.closest("article").dataset;
  trigger("submit", { lot, photo: Number(photo), box: JSON.parse(box), action, value: Number(value) });
});
