// The kinds of chart, drawn with Chart.js. A series has a shape and a dash beside its colour.

const SHAPES = ["circle", "triangle", "rect", "rectRot", "star", "crossRot", "cross"];
const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3], [4, 6]];

function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

// A name keeps its look in every chart.
const seriesNumbers = new Map();
function lookOf(name) {
  if (!seriesNumbers.has(name)) seriesNumbers.set(name, seriesNumbers.size);
  const number = seriesNumbers.get(name);
  const colours = themeValue("series").split(",");
  return {
    colour: colours[number % colours.length].trim(),
    shape: SHAPES[number % SHAPES.length],
    dash: DASHES[number % DASHES.length],
  };
}

function describeTime({ ms, low, high }) {
  return `${formatNumber(ms)} ms` + (low == null ? "" : ` (${formatNumber(low)} to ${formatNumber(high)})`);
}

// Draws each point's `low` and `high` along the axis of time.
const whiskers = {
  id: "whiskers",
  afterDatasetsDraw(chart) {
    const { ctx } = chart;
    const isBar = chart.options.indexAxis === "y";
    ctx.save();
    ctx.lineWidth = 1.5;
    for (const meta of chart.getSortedVisibleDatasetMetas()) {
      const dataset = chart.data.datasets[meta.index];
      ctx.strokeStyle = isBar ? themeValue("ink") : dataset.borderColor;
      dataset.data.forEach(({ low, high }, index) => {
        if (low == null) return;
        const mark = meta.data[index];
        const at = (value, offset) => {
          const along = chart.scales[isBar ? "x" : "y"].getPixelForValue(value);
          return isBar ? [along, mark.y + offset] : [mark.x + offset, along];
        };
        ctx.beginPath();
        for (const [from, to] of [[at(low, 0), at(high, 0)], [at(low, -4), at(low, 4)], [at(high, -4), at(high, 4)]]) {
          ctx.moveTo(...from);
          ctx.lineTo(...to);
        }
        ctx.stroke();
      });
    }
    ctx.restore();
  },
};

// Above each bar, where a long name has room even on a phone.
const barLabels = {
  id: "barLabels",
  afterDatasetsDraw(chart) {
    const { ctx, chartArea } = chart;
    ctx.save();
    ctx.fillStyle = themeValue("ink");
    chart.data.datasets[0].data.forEach((bar, index) => {
      ctx.font = `${bar.isFastest ? "bold " : ""}13px ${Chart.defaults.font.family}`;
      const figures = `: ${describeTime(bar)}${bar.isFastest ? " ★" : ""}`;
      let length = Math.min(bar.label.length, 120);
      while (length > 8 && ctx.measureText(shorten(bar.label, length) + figures).width > chartArea.width) length -= 1;
      ctx.fillText(shorten(bar.label, length) + figures, chartArea.left + 2, chart.getDatasetMeta(0).data[index].y - 12);
    });
    ctx.restore();
  },
};

// Beside each point that has one. A label that would cover another is left to the tooltip.
const pointLabels = {
  id: "pointLabels",
  afterDatasetsDraw(chart) {
    const { ctx, chartArea } = chart;
    ctx.save();
    ctx.fillStyle = themeValue("ink");
    ctx.font = `11px ${Chart.defaults.font.family}`;
    const marks = chart.getSortedVisibleDatasetMetas().flatMap((meta) =>
      meta.data.map(({ x, y }, index) => ({ ...chart.data.datasets[meta.index].data[index], x, y })));
    const taken = [];
    for (const { x, y, label, radius } of marks.filter((mark) => mark.label).sort((one, other) => other.radius - one.radius)) {
      const { width } = ctx.measureText(label);
      const left = x + radius + 4 + width > chartArea.right ? x - radius - 4 - width : x + radius + 4;
      if (taken.some((box) => Math.abs(box.y - y) < 11 && left < box.right && box.left < left + width)) continue;
      taken.push({ y, left, right: left + width });
      ctx.fillText(label, left, y + 4);
    }
    ctx.restore();
  },
};

// A figure whose chart is made by `draw`, once it is in the page and has a size.
function chartFigure(caption, description, configuration, attributes, height) {
  const canvas = element("canvas", { role: "img", "aria-label": `${caption} ${description}` });
  const plot = element("div", { class: "plot" }, canvas);
  if (height) plot.style.height = `${height}px`;
  const figure = element("figure", attributes, element("figcaption", {}, caption), plot);
  figure.draw = () => {
    Chart.defaults.color = themeValue("quiet");
    Chart.defaults.borderColor = themeValue("rule");
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Object.assign(configuration.options, { animation: false, maintainAspectRatio: false });
    return new Chart(canvas, configuration);
  };
  return figure;
}

// Each bar has a `label`, a contender's `name`, and `ms`, `low` and `high`.
function barFigure(caption, bars) {
  const data = bars.map((bar, index) => ({ ...bar, x: bar.ms, y: String(index) }));
  const configuration = {
    type: "bar",
    data: { datasets: [{ data, barThickness: 14, backgroundColor: bars.map((bar) => lookOf(bar.name).colour) }] },
    options: {
      indexAxis: "y",
      layout: { padding: { top: 6 } },
      scales: {
        x: { ...axis({ title: "ms a step; shorter is better" }, []), suggestedMax: Math.max(...bars.map((bar) => bar.high ?? 0)) },
        y: { ticks: { display: false }, grid: { display: false } },
      },
      plugins: { legend: { display: false }, tooltip: { enabled: false } },
    },
    plugins: [whiskers, barLabels],
  };
  const description = bars.map((bar) => `${bar.label}: ${describeTime(bar)}`).join("; ");
  return chartFigure(caption, description, configuration, {}, 60 + 44 * bars.length);
}

// Each segment has a `name`, the `number` of its colour, and `ms` for each of the labels.
function stackedFigure(caption, labels, segments) {
  const colours = themeValue("series").split(",");
  const datasets = segments.map(({ name, number, ms }) => ({
    label: name, data: ms, backgroundColor: colours[number % colours.length].trim(),
    barThickness: 26, borderColor: themeValue("paper"), borderWidth: { right: 1 },
  }));
  const configuration = {
    type: "bar",
    data: { labels: labels.map((label) => shorten(label, 24)), datasets },
    options: {
      indexAxis: "y",
      scales: { x: { ...axis({ title: "ms a step" }, []), stacked: true }, y: { stacked: true, grid: { display: false } } },
      plugins: {
        legend: { position: "bottom", labels: { boxWidth: 12 } },
        tooltip: { callbacks: { label: ({ dataset, raw }) => `${dataset.label}: ${formatNumber(raw)} ms` } },
      },
    },
  };
  return chartFigure(caption, "The table below has its figures.", configuration, {}, 130 + 40 * labels.length);
}

// Logarithmic where the values span so much that the small ones would be lost. `marks` are the only ticks.
function axis({ title, marks, labels, isLinear, isCount }, values) {
  const [least, most] = values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, 0]);
  const isLogarithmic = !isLinear && least > 0 && most / least >= 8;
  const isRound = (value) => /^[125]e/.test(value.toExponential()) && (most / least < 1000 || /^1e/.test(value.toExponential()));
  const scale = {
    type: isLogarithmic ? "logarithmic" : "linear",
    title: { display: true, text: title + (isLogarithmic ? " (log scale)" : "") },
    beginAtZero: !isLogarithmic && !marks,
    grace: isLogarithmic ? 0 : "4%",
    ticks: { callback: (value) => (labels ? shorten(labels[value] ?? "", 16) : formatNumber(value)), precision: isCount ? 0 : undefined },
  };
  if (isLogarithmic) Object.assign(scale, { min: least / 1.25, max: most * 1.25 });
  const margin = (most - least) / 20 || 1; // An axis without length would show no point.
  if (marks && !isLogarithmic) Object.assign(scale, { min: least - margin, max: most + margin });
  if (marks) scale.afterBuildTicks = (built) => (built.ticks = marks.map((value) => ({ value })));
  else if (isLogarithmic) scale.afterBuildTicks = (built) => (built.ticks = built.ticks.filter(({ value }) => isRound(Number(value.toPrecision(6)))));
  return scale;
}

// Each series has a contender's `name` and `points` with `x` and `y`, and perhaps a `title`, a `label`, a
// `radius` and `isHollow`. Null if there are none.
function pointFigure(caption, series, { x, y = { title: "ms a step" }, isJoined = false, isWide = false, radius = 5 }) {
  const drawn = series.filter(({ points }) => points.length > 0);
  if (drawn.length === 0) return null;
  const points = drawn.flatMap((one) => one.points);
  const datasets = drawn.map(({ name, points: data }) => {
    const { colour, shape, dash } = lookOf(name);
    return {
      label: shorten(name, 30), data, showLine: isJoined, borderColor: colour, backgroundColor: colour,
      borderWidth: 2, borderDash: dash, pointStyle: shape,
      pointRadius: ({ raw }) => raw?.radius ?? radius, pointHoverRadius: ({ raw }) => (raw?.radius ?? radius) + 2,
      pointBackgroundColor: ({ raw }) => (raw?.isHollow ? "transparent" : colour),
    };
  });
  const describe = ({ dataset, raw }) =>
    `${raw.title ?? dataset.label}: ${formatNumber(raw.y)} ${y.unit ?? "ms"}; ${x.title}: ${x.labels ? x.labels[raw.x] : formatNumber(raw.x)}`;
  const configuration = {
    type: "scatter",
    data: { datasets },
    options: {
      scales: {
        x: axis(x, points.map((point) => point.x)),
        y: axis(y, points.flatMap((point) => [point.y, point.low || point.y, point.high || point.y])),
      },
      plugins: { legend: { position: "bottom", labels: { usePointStyle: true, boxWidth: 8, boxHeight: 8 } }, tooltip: { callbacks: { label: describe } } },
    },
    plugins: [whiskers, pointLabels],
  };
  if (configuration.options.scales.y.type === "linear") {
    configuration.options.scales.y.suggestedMax = points.reduce((most, point) => Math.max(most, point.high ?? 0), 0);
  }
  return chartFigure(caption, drawn.map(({ name }) => name).join(", "), configuration, isWide ? {} : { class: "half" }, isWide ? 420 : undefined);
}
