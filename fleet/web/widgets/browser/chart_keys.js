// Lets the keyboard move through a chart's points and open one, and tells screen readers of each.

const places = new WeakMap();

function pointsOf({ chart, options }) {
  const selected = chart.getOption().legend?.[0]?.selected ?? {};
  return options.series
    .flatMap(({ name, data }, seriesIndex) =>
      selected[name] === false ? [] : data.map((point, dataIndex) => ({ ...point, seriesIndex, dataIndex })),
    )
    .filter((point) => point.said);
}

export function readChartsByKey(announce) {
  const chartAt = (target) => target.matches?.(".nicegui-echart") && getElement(target);
  addEventListener("keydown", (event) => {
    const element = chartAt(event.target);
    if (!element?.chart || event.altKey) return;
    const points = pointsOf(element);
    const place = places.get(event.target) ?? -1;
    if (event.key === "Enter" && points[place]?.link) location.href = points[place].link;
    const wanted = { ArrowRight: place + 1, ArrowLeft: place - 1, Home: 0, End: points.length }[event.key];
    if (wanted === undefined || !points.length) return;
    event.preventDefault();
    const next = Math.min(Math.max(wanted, 0), points.length - 1);
    const { seriesIndex, dataIndex, said } = points[next];
    places.set(event.target, next);
    element.chart.dispatchAction({ type: "showTip", seriesIndex, dataIndex });
    announce(said.join(", "));
  });
  addEventListener("focusout", ({ target }) => {
    if (places.delete(target)) chartAt(target)?.chart?.dispatchAction({ type: "hideTip" });
  });
}
