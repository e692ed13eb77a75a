// Makes elements. Text from files reaches the page only as text nodes and attribute values.
/* exported html, svg, faint, choice */

// An attribute that is a function is a listener, and one that is null is left out.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      node.addEventListener(name, value);
    } else if (value !== null) {
      node.setAttribute(name, value);
    }
  }
  for (const child of children.flat(Infinity)) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
const faint = (...children) => html('p', {class: 'faint'}, ...children);

function choice(label, names, onChange) {
  return html('select', {'aria-label': label, change: onChange},
              names.map((name, i) => html('option', {value: i}, name)));
}
