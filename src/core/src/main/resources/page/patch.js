// Redraws in place. Only what differs is touched, so a selection or the focus elsewhere survives.

const keyOf = (node) => node.dataset?.key;

export function keyed(key, element) {
  element.dataset.key = key;
  return element;
}

// Gives the parent these children, which are nodes or texts.
export function patch(parent, children) {
  const wanted = children.map((child) => (child instanceof Node ? child : new Text(child)));
  const keys = new Set(wanted.map(keyOf));
  const byKey = new Map();
  for (const old of [...parent.children].filter(keyOf)) {
    if (keys.has(keyOf(old))) byKey.set(keyOf(old), old);
    else old.remove();
  }
  wanted.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (old?.nodeName === node.nodeName && keyOf(old) === keyOf(node)) {
      update(old, node);
    } else {
      parent.insertBefore(node, old ?? null);
      byKey.get(keyOf(node))?.remove();
    }
    byKey.delete(keyOf(node));
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function update(old, node) {
  if (old.isEqualNode(node)) return;
  if (node instanceof Text) {
    old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) old.setAttribute(name, value);
  patch(old, [...node.childNodes]);
}
