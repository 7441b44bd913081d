// Long C++ names, shortened.

const SHORT_ENOUGH = 40;
const TOKENS = /operator(?:[<>=-]{1,3}|\(\))|\(anonymous namespace\)|->|::|[<>()]|[^<>():o-]+|./gs;

/** A name's classes and namespaces, and the rest. A long one loses what it has in brackets. */
export function splitName(name: string): [scope: string, base: string] {
  if (name.startsWith("[")) return ["", name];
  const isLong = name.length > SHORT_ENOUGH;
  let text = "";
  let depth = 0;
  let baseStart = 0;
  for (const { 0: token, index } of name.matchAll(TOKENS)) {
    // Rust's "<Type as Trait>::method" starts with a bracket, and is no template.
    const opens = token === "(" || (token === "<" && text !== "");
    const closes = depth > 0 && (token === ")" || token === ">");
    if (closes) depth--;
    if (isLong && closes && !depth && !"<(".includes(name.charAt(index - 1))) text += "…";
    if (!isLong || !depth) text += token;
    if (opens) depth++;
    if (token === "::" && !depth) baseStart = text.length;
  }
  return depth ? ["", name] : [text.slice(0, baseStart), text.slice(baseStart)];
}

export const shortName = (name: string) => splitName(name).join("");

/** For a sentence that has names in it. */
export function withShortNames(text: string): string {
  const shorter = text.replace(/(?<=\w)<(?!…>)(?:<…>|[^<>])*>/g, "<…>");
  return shorter === text ? text : withShortNames(shorter);
}
