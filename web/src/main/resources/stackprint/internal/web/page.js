// The pages work without this. It tidies addresses, copies Markdown and keeps a running job's page fresh.
"use strict";

const REFRESH_MILLIS = 3000;

// Empty fields stay out of the address, so that it is fit to share.
document.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) {
    if (value === "") formData.delete(name);
  }
}, true);

document.addEventListener("click", async ({ target }) => {
  const source = document.getElementById(target.dataset?.copy);
  if (!source) return;
  const label = target.textContent;
  try {
    await navigator.clipboard.writeText(source.textContent);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = label), 1500);
  } catch {
    // Browsers give the clipboard only to pages that came over TLS or from localhost.
    source.closest("details").open = true;
    source.scrollIntoView();
    getSelection().selectAllChildren(source);
  }
});

// Only the parts that changed are replaced, and none that the reader is typing in or selecting from.
function merge(main, before, after) {
  const busy = (part) =>
    (part.contains(document.activeElement) && document.activeElement.matches("input")) ||
    (!getSelection().isCollapsed && getSelection().containsNode(part, true));
  const parts = [...main.children];
  const fresh = [...after.children];
  const same = (i) => parts.length === fresh.length && before.children[i]?.isEqualNode(fresh[i]);
  if (parts.some((part, i) => !same(i) && busy(part))) return false;
  const open = new Map([...main.querySelectorAll("details[id]")].map((d) => [d.id, d.open]));
  if (parts.length === fresh.length) {
    parts.forEach((part, i) => same(i) || part.replaceWith(fresh[i].cloneNode(true)));
  } else {
    main.replaceChildren(...fresh.map((part) => part.cloneNode(true)));
  }
  for (const details of main.querySelectorAll("details[id]")) {
    details.open = open.get(details.id) ?? details.open;
  }
  return true;
}

async function keepFresh(main) {
  let shown = main.cloneNode(true);
  while (shown.dataset.live) {
    await new Promise((done) => setTimeout(done, REFRESH_MILLIS));
    if (document.hidden) continue;
    try {
      const answer = await fetch(location.href);
      const next = new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("main");
      if (answer.ok && next && merge(main, shown, next)) shown = next;
    } catch {
      // The server is restarting; the next round will find it.
    }
  }
}

keepFresh(document.querySelector("main"));
