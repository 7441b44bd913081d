import { useLayoutEffect, useState } from "preact/hooks";

/** A value that components follow. */
export class Store<T> {
  private listeners = new Set<(value: T) => void>();
  value: T;

  constructor(value: T) {
    this.value = value;
  }

  set(value: T) {
    this.value = value;
    for (const listener of this.listeners) listener(value);
  }

  follow(listener: (value: T) => void) {
    this.listeners.add(listener);
    listener(this.value);
    return () => void this.listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, setValue] = useState(store.value);
  useLayoutEffect(() => store.follow(setValue), [store]);
  return store.value;
}
