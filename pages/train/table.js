element.addEventListener("click", (event) => {
  const row = event.target.closest("[data-run]");
  if (row) trigger("select", { value: row.dataset.run });
});
