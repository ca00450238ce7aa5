// Only the chosen case is drawn, so that a whole suite opens as quickly as one race.

const runs = JSON.parse(document.getElementById("data").textContent);
const runChoice = element("select", { id: "run", onchange: () => chooseRun(runs[runChoice.value]) });
const caseChoice = element("select", { id: "case", onchange: () => chooseCase(view.run.cases[caseChoice.value]) });
const view = { runs, run: null, chosen: null, choose: chooseCase };
let charts = [];

function offer(choice, labels) {
  choice.replaceChildren(...labels.map((label, value) => element("option", { value }, label)));
  choice.parentElement.hidden = labels.length < 2;
}

function draw() {
  const hadFocus = document.activeElement.closest(".map");
  const scrolled = window.scrollY;
  for (const chart of charts) chart.destroy();
  charts = [];
  for (const [id, figuresOf] of Object.entries(SECTIONS)) {
    const section = document.getElementById(id);
    const figures = figuresOf(view).filter(Boolean);
    section.hidden = figures.length === 0;
    section.querySelector(".figures").replaceChildren(...figures);
    charts.push(...figures.filter((figure) => figure.draw).map((figure) => figure.draw()));
  }
  window.scrollTo(0, scrolled);
  if (hadFocus) document.querySelector('.map [aria-pressed="true"]').focus({ preventScroll: true });
}

function chooseCase(chosen) {
  view.chosen = chosen;
  caseChoice.value = view.run.cases.indexOf(chosen);
  draw();
}

function chooseRun(run) {
  view.run = run;
  runChoice.value = runs.indexOf(run);
  for (const part of document.querySelectorAll("[data-run]")) part.hidden = part.dataset.run !== runChoice.value;
  for (const section of document.querySelectorAll("section:has(> [data-run])")) {
    section.hidden = section.querySelector(":scope > [data-run]:not([hidden])") === null;
  }
  offer(caseChoice, run.cases.map(({ title }) => title));
  const same = run.cases.find(({ work }) => work === view.chosen?.work);
  chooseCase(same ?? run.cases.find(({ results }) => results.length > 0) ?? run.cases[0]);
}

function start() {
  for (const holder of document.querySelectorAll(".table")) {
    enhanceTable(holder, { hasFilter: holder.closest("#results, #across, #absences") !== null });
  }
  const form = document.getElementById("choice");
  form.append(element("label", {}, "Run", runChoice), element("label", {}, "Case", caseChoice));
  form.hidden = runs.length < 2 && runs[0].cases.length < 2;
  offer(runChoice, runs.map(({ label, machine }) => `${label} on ${machine}`));
  chooseRun(runs.at(-1));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}

start();
