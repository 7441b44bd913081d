// A tree's answer, with its branches linked.
import type { Tree, TreeFunction } from "./protocol";

export interface Branch {
  /** Null for the whole run. */
  function: TreeFunction | null;
  parent: Branch | null;
  /** Null until they are asked for. */
  children: Branch[] | null;
  time: number;
  self: number;
  /** For a comparison. */
  before: number;
  noise: number;
}

export function linkBranches(tree: Tree): Branch | undefined {
  const all: Branch[] = [];
  for (const [parent, index, isOpen, time, self, before = 0, noise = 0] of tree.branches) {
    const branch: Branch = {
      function: tree.functions[index] ?? null,
      parent: all[parent] ?? null,
      children: isOpen ? [] : null,
      ...{ time, self, before, noise },
    };
    branch.parent?.children?.push(branch);
    all.push(branch);
  }
  return all[0];
}

/** The functions from the answer's first branch, without it, to this one. */
export function pathTo(branch: Branch): number[] {
  const path = [];
  for (let at = branch; at.parent && at.function; at = at.parent) path.push(at.function.id);
  return path.reverse();
}

/** The branches that a path goes through, as far as there are any. */
export function follow(root: Branch, path: number[]): Branch[] {
  const steps = [root];
  for (const id of path) {
    const next = steps[steps.length - 1]?.children?.find((child) => child.function?.id === id);
    if (!next) break;
    steps.push(next);
  }
  return steps;
}

/** A standard library's templates are compiled into the program, and are still not its own. */
export const originOf = ({ origin, label }: TreeFunction) =>
  origin === "program" && /^(std|core|alloc|__gnu_cxx)::/.test(label) ? "system" : origin;

/** The busiest child, then its busiest, and so on. */
export function busiestPath(root: Branch): Branch[] {
  const path = [];
  for (let at = root.children?.[0]; at; at = at.children?.[0]) path.push(at);
  return path;
}
