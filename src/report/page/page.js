"use strict";

const collator = new Intl.Collator("en", {numeric: true});

// Numbers start with the greatest and text with A. Empty cells stay last either way.
function sortBy(heading) {
  const numeric = heading.hasAttribute("data-numeric");
  const before = heading.getAttribute("aria-sort");
  const rising = before ? before === "descending" : !numeric;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");

  const body = heading.closest("table").tBodies[0];
  const keyed = Array.from(body.rows, row => {
    const cell = row.cells[heading.cellIndex];
    return {row, key: (numeric ? cell.dataset.n : cell.textContent) || ""};
  });
  const compare = numeric ? (a, b) => a - b : collator.compare;
  keyed.sort((a, b) => (a.key === "") - (b.key === "") || compare(a.key, b.key) * (rising ? 1 : -1));
  body.replaceChildren();
  for (const {row} of keyed) body.append(row);
}

function filterBy(input) {
  const words = input.value.toLowerCase().split(/\s+/);
  for (const row of input.parentNode.querySelector("tbody").rows) {
    const text = Array.from(row.cells, cell => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every(word => text.includes(word));
  }
}

// One choice, such as a beam, holds for every figure of the result that offers it.
function choose(result, choice) {
  for (const menu of result.querySelectorAll("select")) {
    const index = Array.from(menu.options).findIndex(option => option.text === choice);
    if (index < 0) continue;
    menu.selectedIndex = index;
    menu.closest(".topic").querySelectorAll("figure").forEach((figure, i) => { figure.hidden = i !== index; });
  }
}

function step(button) {
  const menu = button.parentNode.querySelector("select");
  const index = (menu.selectedIndex + Number(button.dataset.step) + menu.length) % menu.length;
  choose(menu.closest("section"), menu.options[index].text);
}

// A link may lead to a figure that is not the chosen one.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target || !target.matches("figure[hidden]")) return;
  const topic = target.closest(".topic");
  const index = Array.from(topic.querySelectorAll("figure")).indexOf(target);
  choose(target.closest("section"), topic.querySelector("select").options[index].text);
  target.scrollIntoView();
}

document.addEventListener("click", ({target}) => {
  if (target.matches("th button")) sortBy(target.parentNode);
  if (target.matches("button[data-step]")) step(target);
  if (target.matches("a")) reveal(target.hash);
});
document.addEventListener("input", ({target}) => {
  if (target.matches("input")) filterBy(target);
});
document.addEventListener("change", ({target}) => {
  if (target.matches("select")) choose(target.closest("section"), target.selectedOptions[0].text);
});
window.addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
