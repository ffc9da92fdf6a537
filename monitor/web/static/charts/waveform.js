// The samples of one axis.

import { h } from "../dom.js";
import { amount } from "../words.js";
import { Chart, colour, linearAxis, valueAxis } from "./chart.js";
import { LABELS_PX } from "./marks.js";

export function Waveform({ picture }) {
  const { waveform, rate_hz, unit } = picture;
  return h(Chart, {
    heading: "Waveform",
    caption: `Acceleration in ${unit ?? "the sensor's own unit"}. Drag across any chart to zoom.`,
    options: () => ({
      padding: [LABELS_PX / 2, 30, 0, 0],
      series: [{}, { stroke: colour("trace"), width: 1, points: { show: false } }],
      scales: { x: { time: false } },
      axes: [linearAxis(" s"), valueAxis()],
    }),
    inputs: [picture],
    data: () => [waveform.map((_, index) => index / rate_hz), waveform],
    readout: (index) => `${(index / rate_hz).toFixed(4)} s: ${amount(waveform[index], unit ?? "")}`,
  });
}
