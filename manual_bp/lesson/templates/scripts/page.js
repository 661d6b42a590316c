// What the interactive parts share. Without scripts, and in print, every step is shown at once.
const all = (root, selector) => [...root.querySelectorAll(selector)];
const dataOf = (id) => JSON.parse(document.getElementById(id).textContent);

// The learner's place and work outlive a reload, unless the file now holds another example.
const memory = (() => {
  const source = document.getElementById("example-data").textContent;
  const checksum = [...source].reduce((sum, letter) => (31 * sum + letter.charCodeAt(0)) | 0, 0);
  const key = (name) => `manual-bp ${checksum} ${name}`;
  const ifAllowed = (use) => {
    try { return use(); } catch { return null; } // a browser may refuse storage
  };
  return {
    recall: (name) => ifAllowed(() => JSON.parse(sessionStorage.getItem(key(name)))),
    keep: (name, value) => ifAllowed(() => sessionStorage.setItem(key(name), JSON.stringify(value))),
  };
})();

for (const part of all(document, ".scripted")) part.hidden = false;
addEventListener("submit", (event) => event.preventDefault());

document.getElementById("print-key")?.addEventListener("click", () => {
  document.body.classList.add("key-alone");
  print();
});
addEventListener("afterprint", () => document.body.classList.remove("key-alone"));
