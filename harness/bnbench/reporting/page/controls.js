// The page's controls. The address holds their state, so that a reload or a link restores it.

const ask = document.getElementById("ask");
const questions = ask ? all(ask, "select, input") : [];

function answer() {
  const { kind, columns, rows, missing, shape } = ask.elements;
  shape.parentElement.hidden = kind.value !== "continuous";
  const words = [kind.value, `${Math.round(columns.value)}`, missing.value === "yes" ? "incomplete" : "complete"];
  words.push(rows.value < rows.dataset.few * columns.value ? "few" : "many");
  words.push(shape.parentElement.hidden ? "normal" : shape.value);
  const answers = all(ask, "li");
  for (const own of answers) own.hidden = !words.every((word) => has(wordsOf(own.dataset.tags), word));
  document.getElementById("unanswered").hidden = answers.some((own) => !own.hidden);
}

// Of the tables, the address holds the one that was last used.
function remember(item) {
  const state = new URLSearchParams();
  if (item) {
    state.set("table", item.id.slice("table-".length));
    const [words, kind] = ["input", "select"].map((tag) => item.querySelector(tag)?.value);
    if (words) state.set("filter", words);
    all(item, "table").forEach((table, panel) => {
      const sorted = table.querySelector("th[aria-sort]");
      if (sorted) state.append("sort", `${panel}.${sorted.cellIndex}.${sorted.ariaSort}`);
    });
    if (kind && state.has("sort")) state.set("by", kind);
  }
  if (search.value) state.set("search", search.value);
  if (ask?.dataset.asked) for (const { name, value } of questions) state.set(name, value);
  history.replaceState(null, "", `#${state}`);
}

function restore() {
  const hash = location.hash.slice(1);
  const state = new URLSearchParams(hash.replace(/^table-/, "table="));
  for (const field of questions.filter(({ name }) => state.has(name))) {
    field.value = state.get(field.name);
    ask.dataset.asked = "yes";
  }
  if (ask) answer();
  if (hash.startsWith("section-")) return;
  if (search.value !== (state.get("search") ?? "")) {
    search.value = state.get("search") ?? "";
    filterPage();
  }
  const item = document.getElementById(`table-${state.get("table")}`);
  if (!item) return;
  item.open = true;
  offerKinds(item);
  item.querySelector("input").value = state.get("filter") ?? "";
  filter(item);
  const select = item.querySelector("select");
  if (select && state.has("by")) select.value = state.get("by");
  for (const [panel, column, direction] of state.getAll("sort").map((own) => own.split("."))) {
    const heading = all(item, "table")[panel]?.querySelectorAll("th")[column];
    if (!heading) continue;
    heading.closest(".panel").open = true;
    sort(heading, direction === "descending" ? direction : "ascending");
  }
  item.scrollIntoView();
}

search.oninput = () => {
  filterPage();
  remember();
};
if (ask) {
  ask.onsubmit = (event) => event.preventDefault();
  ask.oninput = () => {
    ask.dataset.asked = "yes";
    answer();
    remember();
  };
}
for (const item of all(document, ".item.table")) {
  item.oninput = ({ target }) => {
    if (target.matches("input")) filter(item);
    else for (const heading of all(item, "th[aria-sort]")) sort(heading, heading.ariaSort);
    remember(item);
  };
  item.firstElementChild.onclick = () => remember(item.open ? undefined : item);
  item.addEventListener("toggle", () => item.open && offerKinds(item));
  if (item.open) offerKinds(item);
}

document.addEventListener("click", ({ target }) => {
  if (target.hash && target.hash === location.hash) restore();
  const heading = target.closest("th");
  if (!heading) return;
  sort(heading, heading.ariaSort === "ascending" ? "descending" : "ascending");
  remember(heading.closest(".item"));
});

// A cell's tooltip has the definitions of its table's terms that it uses.
document.addEventListener("mouseover", ({ target }) => {
  const cell = target.closest("td, th");
  if (!cell || cell.hasAttribute("title")) return;
  const words = ` ${wordsOf(textOf(cell)).join(" ")} `;
  const used = all(cell.closest(".item"), "dt").filter((term) => words.includes(` ${term.textContent.toLowerCase()} `));
  cell.title = used.map((term) => `${term.textContent}: ${term.nextSibling.textContent}`).join("\n");
});

const sizes = new ResizeObserver((changes) => changes.forEach(({ target }) => pin(target)));
for (const scroller of all(document, ".scroll")) sizes.observe(scroller);
addEventListener("hashchange", restore);
restore();
