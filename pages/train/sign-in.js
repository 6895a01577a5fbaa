(key) => {
  // A handler cannot set a cookie, and one is what keeps the owner signed in over a reload.
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `ripeness_owner=${encodeURIComponent(key.trim())}; path=/; SameSite=Strict${secure}`;
  return "";
}
