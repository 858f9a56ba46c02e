// Completes what is being typed, from the vocabulary that the server made of the sessions' profile.

const OPEN_STRING = /^((?:[^"'#]|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')*)(["'#])(.*)$/;
const CLOSED = /^(?:[^"'#]|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')*$/;

// Write an item of a view as `<view>`, whether it is a loop's variable or is picked by its index.
function withOwnersNamed(before, source) {
  const owners = new Map();
  const loops = /\bfor\s+(?:\w+\s*,\s*)?(\w+)\s+in\s+(?:\w+\()?session\.(?:recorded\(["'])?([a-z_]+)/g;
  for (const [, name, view] of source.matchAll(loops)) {
    owners.set(name, view.replace("_of_type", ""));
  }
  return before
    .replace(/session\.recorded\(["'](\w+)["']\)/g, "session.$1")
    .replace(/session\.(\w+)\[[^\]]*\]/g, "<$1>")
    .replace(/(?<![.\w])\w+(?=\.)/g, (name) => (owners.has(name) ? `<${owners.get(name)}>` : name));
}

function firstMatch(rules, before) {
  return rules.find((rule) => new RegExp(rule.after).test(before))?.options;
}

function completeText(rules, before, quote, from) {
  const options = firstMatch(rules, before);
  if (!options) return null;
  const escaped = (text) => JSON.stringify(text).slice(1, -1).replaceAll("'", quote === "'" ? "\\'" : "'");
  return { from, options: options.map((each) => ({ ...each, apply: escaped(each.label) })) };
}

export function completions(vocabulary, language, context) {
  const { state, pos } = context;
  const source = state.doc.toString();
  const line = state.sliceDoc(Math.max(state.doc.lineAt(pos).from, pos - 500), pos);
  if (!CLOSED.test(line)) {
    const [, code, quote, typed] = line.match(OPEN_STRING);
    if (quote === "#") return null;
    const before = source.slice(0, pos - line.length).slice(-200) + code;
    return completeText(vocabulary.texts, withOwnersNamed(before, source), quote, pos - typed.length);
  }
  const word = context.matchBefore(/\w*/);
  const before = withOwnersNamed(line.slice(0, line.length - word.text.length), source);
  const found = (options) => (options ? { from: word.from, options, validFor: /^\w*$/ } : null);
  const members = firstMatch(vocabulary.members[language], before);
  if (members || before.endsWith(".")) return found(members);
  if (!/^[A-Za-z_]/.test(word.text) && !context.explicit) return null;
  const own = source.matchAll(/\b(?:def|for|import)\s+(\w+)|^\s*(\w+)\s*=(?!=)/gm);
  const names = new Set([...own].map((each) => each[1] ?? each[2]));
  names.delete(word.text);
  return found([...vocabulary.names[language], ...[...names].map((label) => ({ label, type: "variable" }))]);
}
