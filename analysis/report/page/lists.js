// Sections, the filter, and lists that are long or can be sorted.
/* global fill, html, faint, choice */
/* exported matches, setFilter, section, cards, sortedTable, drawSections */

const filterBox = document.getElementById('filter');
const redraws = [];

function matches(...texts) {
  const text = texts.join(' ').toLowerCase();
  return filterBox.value.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

// `draw` gives the section's contents, and runs again when the filter changes.
function section(id, title, tools, draw) {
  const body = html('div', {});
  const redraw = () => body.replaceChildren(draw());
  document.querySelector('nav').append(html('a', {href: `#${id}`}, title));
  document.querySelector('main').append(
      html('section', {id}, html('div', {class: 'tools'}, html('h2', {}, title), tools), body));
  redraws.push(redraw);
  return redraw;
}

// Puts `items` into `holder` a page at a time, so that a long list costs no more than a short one.
function paged(frame, holder, items, pageSize, draw) {
  if (items.length === 0) return faint('Nothing matches the filter.');
  let shown = 0;
  const more = html('button', {class: 'more', click: showMore});
  function showMore() {
    fill(holder, {}, items.slice(shown, shown += pageSize).map(draw));
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${items.length - shown} left)`;
  }
  showMore();
  return html('div', {}, frame, more);
}

function cards(items, draw, kind = '') {
  const grid = html('div', {class: `cards ${kind}`});
  return paged(grid, grid, items, 12, draw);
}

// A column has a title, a class, a key to sort by and a cell. `order` outlives the table.
function sortedTable(columns, rows, order, redraw) {
  const key = (columns[order.column] || columns[0]).key;
  // What is not known goes last either way.
  const sorted = rows.slice().sort((a, b) => {
    const [x, y] = [key(a), key(b)];
    return !x - !y || (x < y ? -order.sign : x > y ? order.sign : 0);
  });
  const sortBy = (column, sign) => {
    Object.assign(order, {column, sign});
    redraw();
  };
  const headings = columns.map((column, i) => {
    const direction = i !== order.column ? null : order.sign > 0 ? 'ascending' : 'descending';
    const click = () => sortBy(i, direction === 'ascending' ? -1 : 1);
    return html('th', {class: column.kind, 'aria-sort': direction},
                column.key ? html('button', {click}, column.title) : column.title);
  });
  const orders = columns.flatMap((column, i) => column.key ? [[i, 1], [i, -1]] : []);
  const sorter = choice('Sort', orders.map(([i, sign]) => `Sort by ${columns[i].title} ${sign > 0 ? '▲' : '▼'}`),
                        () => sortBy(...orders[sorter.value]));
  sorter.className = 'sorter';
  sorter.value = orders.findIndex(([i, sign]) => i === order.column && sign === order.sign);
  const body = html('tbody', {});
  const table = html('table', {class: 'list'}, html('thead', {}, html('tr', {}, headings)), body);
  const drawRow = (row) => html('tr', {}, columns.map(
      (column) => html('td', {class: column.kind, 'data-label': column.title}, column.cell(row))));
  return html('div', {}, sorter, paged(html('div', {class: 'scroll'}, table), body, sorted, 1000, drawRow));
}

function redrawAll() {
  for (const redraw of redraws) redraw();
}

function setFilter(words) {
  filterBox.value = words;
  redrawAll();
}

function drawSections() {
  if (redraws.length === 0) document.querySelector('main').append(faint('The files hold no cases.'));
  let pending = 0;
  filterBox.addEventListener('input', () => {
    clearTimeout(pending);
    pending = setTimeout(redrawAll, 100);
  });
  redrawAll();
}
