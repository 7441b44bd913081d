import type { RefObject } from "preact";

const KEYS = [
  ["1 … 9", "Go to that view of the side bar"],
  ["/", "Search in this view"],
  ["g", "Go to this view's table or graph"],
  ["x", "Remove all filters"],
  ["↑ ↓", "Move through rows, frames or lanes"],
  ["← →", "Close or open a row; go to the next frame; pan the timeline"],
  ["Enter", "Show a function's source; filter to any other row; zoom in to a frame"],
  ["+ −", "Zoom the timeline"],
  ["f", "Filter to the time that the timeline shows"],
  ["Esc", "Zoom out"],
  ["?", "Show these keys"],
];

export function Help({ dialog }: { dialog: RefObject<HTMLDialogElement | null> }) {
  return (
    <dialog ref={dialog} aria-label="Keys">
      <form method="dialog" class="fields">
        <h2>Keys</h2>
        <dl class="pairs">
          {KEYS.map(([keys, meaning]) => [
            <dt key={keys}>
              <kbd>{keys}</kbd>
            </dt>,
            <dd key={meaning}>{meaning}</dd>,
          ])}
        </dl>
        <button type="submit">Close</button>
      </form>
    </dialog>
  );
}
