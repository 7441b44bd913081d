// Command lines as a POSIX shell has them. No shell ever runs them.

const quote = (word: string) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

export const commandLine = (words: string[]) => ["dwell", ...words].map(quote).join(" ");

const PIECES = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|(\s+)|(.)/gs;

/** Throws for what only a shell could do, rather than pass it on as a word. */
export function splitWords(text: string): string[] {
  const words: string[] = [];
  let isInWord = false;
  for (const [, single, double, escaped, space, plain] of text.matchAll(PIECES)) {
    if (plain && "'\"\\".includes(plain)) throw new Error(`The ${plain} has no end.`);
    if (plain && ("|&;<>$`*".includes(plain) || (plain === "~" && !isInWord)))
      throw new Error(`No shell reads this line. Quote the ${plain}, or write: sh -c '…'`);
    const piece = single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? plain ?? "";
    if (!space) words.push((isInWord ? words.pop() : "") + piece);
    isInWord = !space;
  }
  return words;
}
