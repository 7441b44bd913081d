"use strict";

const HINT = "Callers are above what they call. Click a frame to zoom in, and press Esc to reset.";
const NARROWEST_LABELLED_PIXELS = 24;

const graph = document.getElementById("frames");
const header = document.getElementById("header");
const details = document.getElementById("details");

const frames = Array.from(graph.children, (element) => {
    const [name, figures] = element.firstChild.textContent.split("\n");
    const start = Number(element.dataset.start);
    const time = Number(element.dataset.time);
    const row = Number(element.getAttribute("y"));
    const isFunction = !element.matches(".root, .merged");
    return { element, name, figures, start, time, end: start + time, row, isFunction };
});
const frameOf = new Map(frames.map((frame) => [frame.element, frame]));
const root = frames[0];
let focused = root;

function addHtml(parent, tag, properties) {
    const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
    return parent.appendChild(Object.assign(element, properties));
}

/* Made here, so that the picture shows no dead controls where scripts do not run. */
const holder = header.appendChild(document.createElementNS(header.namespaceURI, "foreignObject"));
holder.setAttribute("width", "100%");
holder.setAttribute("height", "36");
const controls = addHtml(addHtml(holder, "div", { id: "controls" }), "div");
const matched = addHtml(controls, "output", { id: "matched" });
const search = addHtml(controls, "input", {
    id: "search",
    type: "search",
    placeholder: "Search ( / )",
    ariaLabel: "Search functions",
});
const reset = addHtml(controls, "button", { id: "reset", textContent: "Reset zoom" });

function percent(part, whole) {
    return `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
}

function draw() {
    const pixels = graph.width.baseVal.value;
    for (const frame of frames) {
        const isCaller = frame.row < focused.row;
        const [outer, inner] = isCaller ? [frame, focused] : [focused, frame];
        const isShown = outer.start <= inner.start && inner.end <= outer.end;
        frame.element.classList.toggle("hidden", !isShown);
        frame.element.classList.toggle("caller", isCaller);
        if (!isShown) continue;
        const fills = isCaller || frame === focused;
        const left = fills ? 0 : (frame.start - focused.start) / focused.time;
        const width = fills ? 1 : frame.time / focused.time;
        frame.element.setAttribute("x", `${100 * left}%`);
        frame.element.setAttribute("width", `${100 * width}%`);
        frame.element.lastChild.textContent =
            width * pixels >= NARROWEST_LABELLED_PIXELS ? frame.name : "";
    }
    reset.disabled = focused === root;
}

function zoom(frame) {
    focused = frame;
    draw();
}

/* In depth-first order, a match inside an earlier one starts before that one ends. */
function highlight() {
    const wanted = search.value.toLowerCase();
    let time = 0;
    let mergedTime = 0;
    let countedUntil = 0;
    for (const frame of frames) {
        const isMatch =
            wanted !== "" && frame.isFunction && frame.name.toLowerCase().includes(wanted);
        frame.element.classList.toggle("match", isMatch);
        if (frame.start < countedUntil) continue;
        if (isMatch) {
            time += frame.time;
            countedUntil = frame.end;
        } else if (frame.element.matches(".merged")) {
            mergedTime += frame.time;
        }
    }
    const unsearched = percent(mergedTime, root.time);
    const doubt = unsearched === "0.0%" ? "" : ` (${unsearched} is in small calls, not searched)`;
    matched.textContent = wanted && `Matched: ${percent(time, root.time)}${doubt}`;
}

function describe(frame) {
    details.textContent = frame ? `${frame.figures}: ${frame.name}` : HINT;
}

function frameAt(event) {
    return frameOf.get(event.target.closest("svg"));
}

graph.addEventListener("click", (event) => zoom(frameAt(event) ?? focused));
graph.addEventListener("mouseover", (event) => describe(frameAt(event)));
graph.addEventListener("mouseout", () => describe());
reset.addEventListener("click", () => zoom(root));
search.addEventListener("input", highlight);
addEventListener("resize", draw);
addEventListener("scroll", () => header.setAttribute("transform", `translate(0 ${scrollY})`));
addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
        search.value = "";
        highlight();
        zoom(root);
    } else if (event.key === "/" && event.target !== search) {
        event.preventDefault();
        search.focus();
    }
});

describe();
draw();
