// What each section shows of the chosen run and case: a list of elements, empty if it has nothing.

function byTime(results) {
  return [...results].sort((one, other) => one.ms - other.ms);
}

function timePoint(x, { ms, low, high }) {
  return { x, y: ms, low, high };
}

// A series for each contender, from [x, case] pairs.
function seriesOver(placed, pointOf = timePoint) {
  const names = unique(placed.flatMap(([, one]) => one.results.map(({ name }) => name)));
  return names.map((name) => ({
    name,
    points: placed.flatMap(([x, one]) => one.results.filter((result) => result.name === name).map((result) => pointOf(x, result))),
  }));
}

// The chosen case in every run that has it.
function counterparts({ runs, chosen }) {
  return runs.flatMap((run) => run.cases.filter(({ work }) => work === chosen.work).map((one) => ({ run, one })));
}

function historyFigures(view) {
  const all = counterparts(view);
  return unique(all.map(({ run }) => run.machine)).map((machine) => {
    const own = all.filter(({ run }) => run.machine === machine);
    if (own.length < 2) return null;
    const x = { title: "run", marks: [...own.keys()], labels: own.map(({ run }) => (run.isImported ? "* " : "") + run.tick), isLinear: true };
    const key = own.some(({ run }) => run.isImported) ? " * marks an imported run." : "";
    return pointFigure(`${view.chosen.title} on ${machine}, with 95% intervals.${key}`, seriesOver(own.map(({ one }, index) => [index, one])), { x, isJoined: true });
  });
}

function machineFigures(view) {
  const latest = new Map(counterparts(view).map((entry) => [entry.run.machine, entry]));
  const bars = [...latest.values()].flatMap(({ run, one }) =>
    byTime(one.results).map((result) => ({ ...result, label: `${result.name}${run.isImported ? " (imported)" : ""} on ${run.machine}` })));
  if (latest.size < 2 || bars.length === 0) return [];
  return [barFigure(`${view.chosen.title}, from each machine's latest run. ★ marks the fastest on its machine.`, bars)];
}

function timeFigures({ run, chosen }) {
  const table = fromHtml(chosen.tableHtml);
  enhanceTable(table.firstElementChild, { hasFilter: false });
  const bars = byTime(chosen.results).map((result) => ({ ...result, label: result.name }));
  const caption = `${chosen.title}${run.isImported ? ", imported" : ""}: ${chosen.isComparable ? "comparable times" : "medians"} with 95% intervals. ★ marks the leader, and those level with it.`;
  return [run.cases.length > 1 && fromHtml(chosen.verdictHtml), bars.length > 0 && barFigure(caption, bars), table];
}

function partFigures({ chosen: { explanation } }) {
  if (!explanation?.timeHtml) return [];
  const { contenders, kinds, timeHtml } = explanation;
  return [contenders.length > 0 && stackedFigure("A step's time, by the kind of operator.", contenders, kinds), fromHtml(timeHtml)];
}

function mapFigures({ run, chosen, choose }) {
  const sweep = run.cases.filter((one) => one.sweep === chosen.sweep);
  if (sweep.length < 2) return [];
  const seqs = unique(sweep.map(({ seq }) => seq)).sort(ascending);
  const cell = (batch, seq) => {
    const one = sweep.find((candidate) => candidate.batch === batch && candidate.seq === seq);
    if (!one) return element("td");
    const attributes = { type: "button", "aria-pressed": one === chosen, onclick: () => choose(one) };
    const button = element("button", attributes, shorten(one.winner, 40) + (one.isQualified ? " (!)" : ""));
    if (one.leader) button.style.setProperty("--mark", lookOf(one.leader).colour);
    return element("td", {}, button);
  };
  const titles = seqs.map((seq) => element("th", { scope: "col" }, sweep.find((one) => one.seq === seq).sample));
  const rows = unique(sweep.map(({ batch }) => batch)).sort(ascending).map((batch) =>
    element("tr", {}, element("th", { scope: "row" }, `batch ${batch}`), ...seqs.map((seq) => cell(batch, seq))));
  const key = "a = b is a tie, a ~ b is too close to call, a? is ahead so far, and (!) is qualified. Choose a cell to see its case.";
  return [element("figure", {},
    element("figcaption", {}, chosen.sweepTitle ? `${chosen.sweepTitle}: ${key}` : key),
    element("div", { class: "table" }, element("table", { class: "map" }, element("tr", {}, element("td"), ...titles), ...rows)))];
}

function throughputFigure(placed, x, caption) {
  const series = seriesOver(placed, (at, { rate, unit, ms }) => ({ x: at, y: rate ?? (1000 * at) / ms, unit: rate ? unit : "samples/s" }));
  const best = series.flatMap(({ name, points }) => points.map((point) => ({ ...point, name }))).sort((one, other) => other.y - one.y)[0];
  const named = `${best.name} does most at batch ${best.x}: ${formatNumber(best.y)} ${best.unit}.`;
  return pointFigure(`${caption} ${named}`, series, { x, y: { title: `${best.unit}; higher is better`, unit: best.unit }, isJoined: true });
}

function scalingFigures({ run, chosen }) {
  const along = (varied, held, title, draw) => {
    const line = run.cases.filter((one) => one.sweep === chosen.sweep && one[held] === chosen[held] && one[varied] != null && one.results.length > 0);
    const marks = unique(line.map((one) => one[varied])).sort(ascending);
    const placed = line.map((one) => [one[varied], one]).sort(([one], [other]) => one - other);
    return marks.length > 1 && draw(placed, { title, marks });
  };
  return [
    along("batch", "seq", "batch", (placed, x) => throughputFigure(placed, x, `By batch${chosen.sample ? `, at ${chosen.sample}` : ""}.`)),
    along("seq", "batch", "sequence length", (placed, x) =>
      pointFigure(`By sequence length, at batch ${chosen.batch}.`, seriesOver(placed), { x, isJoined: true })),
  ];
}

function loadFigures({ run, chosen: { load } }) {
  if (!load) return [];
  const points = run.cases.filter((one) => one.load?.line === load.line).flatMap((one) => one.load.points).sort((one, other) => one.x - other.x);
  const marks = load.isSearch ? undefined : unique(points.map(({ x }) => x));
  const figure = (caption, pointOf) => pointFigure(
    caption,
    unique(points.map(({ name }) => name)).map((name) => ({
      name,
      points: points.filter((one) => one.name === name).map(pointOf).filter(({ y }) => y != null),
    })),
    { x: { title: load.title, marks }, y: { title: "ms" }, isJoined: !load.isSearch, isWide: load.isSearch });
  if (load.isSearch) return [figure("The median of each window. A filled mark is the highest rate that held in its round.", (one) => one)];
  return [
    figure("The median of whole requests.", (one) => one),
    figure("Their 95th percentile, where there are requests enough.", ({ x, p95 }) => ({ x, y: p95 })),
    figure("The median time to the first token.", ({ x, ttft }) => ({ x, y: ttft })),
  ];
}

function frontierFigures({ frontier: { points, lossTitle }, onGpu }) {
  const key = "Large marks are on the frontier, and hollow ones over the limit. Lower left is better.";
  const against = (figure, subject, title) => pointFigure(
    `${subject}. ${key}`,
    unique(points.map(({ stack }) => stack)).map((name) => ({
      name,
      points: points.filter((one) => one.stack === name && one[figure] != null).map((one) => ({
        x: one[figure], y: one.ms, title: one.name, label: one.precision, radius: one.isOnFrontier ? 8 : 4, isHollow: one.isOverLimit,
      })),
    })),
    { x: { title }, isWide: true });
  return [against("loss", "Time against quality", lossTitle), against("mib", "Time against memory", onGpu ? "peak GPU MiB" : "peak MiB")];
}

function tradeOffFigures({ chosen }) {
  if (chosen.frontier) return frontierFigures(chosen);
  const against = (key, caption, title) => pointFigure(
    caption,
    chosen.results.map((result) => ({ name: result.name, points: result[key] == null ? [] : [timePoint(result[key], result)] })),
    { x: { title }, radius: 7 });
  return [
    against("mib", "Memory; lower left is better.", chosen.onGpu ? "peak GPU MiB" : "peak MiB"),
    against("error", "Error against the reference; lower left is better.", "relative L2 error"),
  ];
}

function sampleFigures({ chosen }) {
  const traces = (key) => chosen.results.map((result) => ({ name: result.name, points: result[key].map(([x, y]) => ({ x, y })) }));
  const axes = (title) => ({ x: { title, isLinear: true, isCount: true }, y: { title: "ms" } });
  const thinned = chosen.results.some(({ isThinned }) => isThinned) ? ", evenly thinned" : "";
  return [
    pointFigure("The first launch's warm-up calls.", traces("warmUp"), { ...axes("call"), isJoined: true, radius: 3 }),
    pointFigure(`The timed calls${thinned}.`, traces("timed"), { ...axes("timed call"), radius: 2.5 }),
  ];
}

const SECTIONS = {
  history: historyFigures,
  machines: machineFigures,
  times: timeFigures,
  parts: partFigures,
  divergence: ({ chosen: { explanation } }) => [explanation?.outputsHtml && fromHtml(explanation.outputsHtml)],
  remedies: ({ chosen: { explanation } }) => [explanation?.adviceHtml && fromHtml(explanation.adviceHtml)],
  map: mapFigures,
  scaling: scalingFigures,
  load: loadFigures,
  "trade-offs": tradeOffFigures,
  texts: ({ chosen }) => [chosen.samplesHtml && fromHtml(chosen.samplesHtml)],
  samples: sampleFigures,
};
