// What the samples' weights are: CPU time, or the count of an event. The server sends a count as it
// sends nanoseconds, divided by a billion.

export const measure = { name: "CPU time", isTime: true };

export function setMeasure(event: string | null | undefined) {
  Object.assign(measure, { name: event ?? "CPU time", isTime: !event });
}
