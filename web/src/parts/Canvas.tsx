import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useStore } from "../store";
import { styled, theme } from "../theme";

export type Pen = CanvasRenderingContext2D;

export function useSize(element: RefObject<HTMLElement | null>) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return undefined;
    const measure = () => setSize({ width: target.clientWidth, height: target.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(target);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return size;
}

interface Props {
  width: number;
  height: number;
  label: string;
  draw: (pen: Pen) => void;
}

/** Drawn afresh at each render, in CSS pixels. */
export function Canvas({ width, height, label, draw }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useStore(theme);
  useLayoutEffect(() => {
    const pen = canvas.current?.getContext("2d");
    if (!pen || width <= 0 || height <= 0) return;
    pen.save();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.clearRect(0, 0, width, height);
    pen.font = `11px ${styled("sans")}`;
    pen.textBaseline = "middle";
    draw(pen);
    pen.restore();
  });
  const style = { width: `${width}px`, height: `${height}px` };
  const pixels = {
    width: Math.round(width * devicePixelRatio),
    height: Math.round(height * devicePixelRatio),
  };
  return <canvas ref={canvas} {...pixels} role="img" aria-label={label} style={style} />;
}

/** Writes as much of the text as fits. */
export function fillFitting(pen: Pen, text: string, x: number, y: number, room: number) {
  const width = pen.measureText(text).width;
  const kept = Math.floor((text.length * (room - 10)) / width);
  if (width <= room) pen.fillText(text, x, y);
  else if (kept >= 2) pen.fillText(`${text.slice(0, kept)}…`, x, y, room);
}

export function pointIn(event: MouseEvent): [x: number, y: number] {
  const box = (event.currentTarget as HTMLElement).getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}
