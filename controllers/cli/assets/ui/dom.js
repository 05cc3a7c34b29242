// Builds and updates the document. A string becomes a text node or an attribute's value, and is never parsed.

const SVG = new Set(['svg', 'use', 'rect']);

/** An element. `spec` is a tag with any classes, such as `td.number`. Children that are null or false are left out. */
export function h(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split('.');
  const element = SVG.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  if (classes.length) element.setAttribute('class', classes.join(' '));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (isPresent(value)) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(isPresent));
  return element;
}

const isPresent = (value) => value !== null && value !== undefined && value !== false;

/** Gives `live` the children of `wanted`, changing only what differs, so that focus, selection and scrolling stay. */
export function morph(live, wanted) {
  const children = [...wanted.childNodes];
  children.forEach((child, index) => {
    const old = live.childNodes[index];
    if (!old) return live.append(child);
    if (old.nodeName !== child.nodeName) return old.replaceWith(child);
    if (old.isEqualNode(child)) return;
    if (old.nodeType === Node.TEXT_NODE) return void (old.data = child.data);
    for (const name of old.getAttributeNames()) if (!child.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of child.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    if (old.nodeName === 'INPUT' && old !== document.activeElement) old.value = child.value;
    morph(old, child);
  });
  while (live.childNodes.length > children.length) live.lastChild.remove();
}
