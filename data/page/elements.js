// Strings among the children become text, never markup.
function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

// Only for the data's `...Html` fields, which mlrace has escaped.
function fromHtml(html) {
  const node = element("div");
  node.innerHTML = html;
  return node;
}

function unique(values) {
  return [...new Set(values)];
}

function ascending(one, other) {
  return one - other;
}

function formatNumber(value) {
  if (value !== 0 && Math.abs(value) < 0.001) return value.toExponential(1).replace(".0e", "e");
  return String(value >= 1000 ? Math.round(value) : Number(value.toPrecision(3)));
}

function shorten(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
