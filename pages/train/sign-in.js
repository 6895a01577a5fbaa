async (key) => {
  // The answer sets the cookie. In a header, the key stays out of a proxy's log.
  await fetch("?key", { headers: { "X-Owner-Key": encodeURIComponent(key.trim()) }, redirect: "manual" });
  return "";
}
