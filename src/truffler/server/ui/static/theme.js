// A classic script, so that it runs before the first paint and the other theme never flashes.
try {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
} catch {
  // Storage is forbidden: the device's theme holds.
}
