(...settings) => {
  // The advanced options are plain inputs. Read at the moment of an event, none is ever sent stale.
  const changes = [...document.querySelectorAll("#train-options [name]")]
    .filter((field) => field.value !== field.dataset.preset)
    .map((field) => `${field.name}=${field.value}`);
  return [...settings.slice(0, SETTINGS), changes.join("\n")];
}
