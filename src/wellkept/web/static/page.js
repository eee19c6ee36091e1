// Forms are sent from here, so that a refusal appears beside what was typed and nothing typed is lost.
// Everything else is switched on by a data- attribute.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const HEADERS = { "X-Requested-With": "page" };
const OFFLINE = "Wellkept could not be reached. What you typed is still here; try again in a moment.";
let unsaved = false;

function slotOf(form) {
  let slot = form.querySelector(".outcome");
  if (!slot) {
    // A form that is only a button has no room, so its answer floats.
    const roomy = form.querySelector(".field, textarea, .actions");
    slot = roomy ? document.createElement("div") : document.getElementById("floating");
    if (roomy) form.prepend(slot);
    slot.classList.add("outcome");
  }
  return slot;
}

function show(form, html) {
  const slot = slotOf(form);
  slot.innerHTML = html;
  // An answer that takes the form's place has its files already.
  for (const field of all("[type=file]", form)) field.disabled = Boolean(slot.querySelector(".replacing"));
  slot.tabIndex = -1;
  slot.focus({ preventScroll: true });
  slot.scrollIntoView({ block: "nearest" });
  dress(slot);
}

function refuse(form, message) {
  show(form, '<p class="notice danger" role="alert"></p>');
  slotOf(form).firstChild.textContent = message;
}

function send(form, submitter) {
  const body = new FormData(form, submitter);
  // A chosen folder may hold gigabytes of attachments, which need not travel.
  for (const { name, files, dataset } of all("[data-only]", form)) {
    const wanted = [...files].filter((file) => new RegExp(dataset.only, "i").test(file.name));
    body.delete(name);
    for (const file of wanted) body.append(name, file, file.webkitRelativePath);
  }
  const meter = form.querySelector("progress");
  const request = new XMLHttpRequest();
  request.open("POST", submitter?.getAttribute("formaction") ?? form.getAttribute("action"));
  request.setRequestHeader("X-Requested-With", "page");
  form.ariaBusy = "true";
  if (meter) {
    meter.hidden = false;
    request.upload.onprogress = ({ loaded, total }) =>
      loaded < total ? (meter.value = loaded / total) : meter.removeAttribute("value");
  }
  request.onerror = () => refuse(form, OFFLINE);
  request.onload = () => {
    if (request.status === 204) {
      unsaved = false;
      const to = new URL(request.getResponseHeader("Location"), location);
      return to.href === location.href.split("#")[0] ? location.reload() : location.assign(to);
    }
    const type = request.getResponseHeader("Content-Type") ?? "";
    if (type.startsWith("application/json")) refuse(form, JSON.parse(request.responseText).error.message);
    else if (request.getResponseHeader("Content-Security-Policy")) show(form, request.responseText);
    else refuse(form, OFFLINE); // A proxy answered in the server's place.
  };
  request.onloadend = () => {
    if (request.status === 204) return;
    form.ariaBusy = null;
    if (meter) meter.hidden = true;
    for (const picker of all("[data-submit]", form)) picker.value = "";
  };
  request.send(body);
}

// Replace one element with its counterpart on a freshly rendered page.
let newest;
async function swap(id, address) {
  newest?.abort();
  newest = new AbortController();
  const response = await fetch(address, { signal: newest.signal });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(id);
  if (!fresh) return location.assign(address);
  document.getElementById(id).replaceWith(fresh);
  dress(fresh);
}

let typing;
function search(form, delay) {
  clearTimeout(typing);
  document.getElementById(form.dataset.live).removeAttribute("data-refresh");
  typing = setTimeout(async () => {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const address = form.getAttribute("action") + (query.size ? `?${query}` : "");
    try {
      await swap(form.dataset.live, address);
      history.replaceState(null, "", address);
      document.getElementById("announcer").textContent = document.getElementById(form.dataset.live).dataset.summary;
    } catch (error) {
      if (error.name !== "AbortError") refuse(form, OFFLINE);
    }
  }, delay);
}

function dress(root) {
  for (const time of all("time[datetime]", root)) time.title = new Date(time.dateTime).toLocaleString();
}

function toggle(button) {
  const holder = button.closest(".switchable");
  for (const part of all(".when-read, .when-edit", holder)) part.hidden = !part.hidden;
  holder.querySelector(".when-edit:not([hidden]) textarea, .when-read:not([hidden]) [data-toggle]")?.focus();
}

async function preview(button) {
  const form = button.form, pane = form.querySelector(".preview"), showing = button.dataset.preview === "on";
  if (showing) {
    const options = { method: "POST", body: new FormData(form), headers: HEADERS };
    const response = await fetch("/notes/preview", options).catch(() => null);
    if (!response?.headers.has("Content-Security-Policy")) return refuse(form, OFFLINE);
    pane.innerHTML = await response.text();
  }
  pane.hidden = !showing;
  form.querySelector(".source").hidden = showing;
  for (const tab of all("[data-preview]", form)) tab.ariaPressed = String(tab === button);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.live) {
    event.preventDefault();
    search(form, 0);
  } else if (form.elements.csrf && !("plain" in form.dataset)) {
    event.preventDefault();
    if (!form.ariaBusy) send(form, event.submitter);
  }
});

document.addEventListener("input", ({ target }) => {
  if (target.form?.dataset.live) search(target.form, target.type === "search" ? 120 : 0);
  if (target.form && "guard" in target.form.dataset) unsaved = true;
});

document.addEventListener("change", ({ target }) => {
  if ("submit" in target.dataset && target.value) target.form.requestSubmit();
});

document.addEventListener("click", async ({ target }) => {
  for (const menu of all("details.menu[open]")) if (!menu.querySelector("summary").contains(target)) menu.open = false;
  if (!target.closest("#floating")) document.querySelector("#floating > .danger")?.remove();
  const button = target.closest("button");
  if (!button) return;
  const { open, close, copy, dismiss } = button.dataset;
  if (open) document.getElementById(open).showModal();
  if (close !== undefined) button.closest("dialog").close();
  if (dismiss !== undefined) button.closest(".toast").remove();
  if ("toggle" in button.dataset) toggle(button);
  if ("preview" in button.dataset) preview(button);
  if (copy !== undefined) {
    const code = button.parentElement.querySelector("code");
    getSelection().selectAllChildren(code);
    await navigator.clipboard?.writeText(code.textContent);
    if (navigator.clipboard) button.lastChild.textContent = "Copied";
  }
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // A form with two outcomes, such as approve and reject, has no shortcut.
  const single = target.form && !target.form.querySelector("[formaction]");
  if (key === "Enter" && (event.metaKey || event.ctrlKey) && single) target.form.requestSubmit();
  if (key === "/" && !target.closest("input, textarea, select") && document.querySelector("[type=search]")) {
    event.preventDefault();
    document.querySelector("[type=search]").focus();
  }
  if (key === "Escape") {
    document.getElementById("floating").replaceChildren();
    for (const menu of all("details.menu[open]")) {
      menu.open = false;
      menu.querySelector("summary").focus();
    }
    target.closest(".when-edit")?.querySelector("[data-toggle]").click();
  }
});

// Closing a dialog that has given its answer is the same as following that answer's way out.
document.addEventListener("close", ({ target }) => target.querySelector(".replacing a")?.click(), true);

addEventListener("pageshow", ({ persisted }) => persisted && !unsaved && location.reload());
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

// Work in progress refreshes itself, unless the person is in the middle of something there.
async function refresh() {
  for (const live of all("[data-refresh]:not(:focus-within)")) {
    if (!document.hidden) await swap(live.id, location.href).catch(() => {});
  }
  setTimeout(refresh, 2000);
}

document.addEventListener("DOMContentLoaded", () => {
  setTimeout(refresh, 1000);
  dress(document);
  // A live region is read out only when it changes.
  const toast = document.querySelector(".toast p");
  if (toast) setTimeout(() => (document.getElementById("announcer").textContent = toast.textContent), 100);
});
