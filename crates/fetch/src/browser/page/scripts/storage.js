// Stores the given items, and returns all that this origin then has.
function exchangeStorage(given) {
  for (const [key, value] of given) localStorage.setItem(key, value);
  const keys = Array.from({ length: localStorage.length }, (_, index) => localStorage.key(index)).sort();
  const items = keys.map(key => [key, localStorage.getItem(key)]);
  // Half a surrogate pair cannot be sent as UTF-8, and a value that we had repaired would be a different one.
  return { origin, items: items.filter(item => item.every(text => text.isWellFormed())) };
}
