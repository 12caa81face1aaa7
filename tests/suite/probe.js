// Appended to a page under test. It chooses the second algorithm, and leaves what it sees in the title.
addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const classes = () => all("#points circle").map((point) => point.getAttribute("class")).join("");
  const chooser = document.getElementById("algorithm");
  const before = classes();
  if (chooser) {
    chooser.selectedIndex = 1;
    chooser.dispatchEvent(new Event("change"));
  }
  const sticksOut = (text) => {
    const [own, frame] = [text, text.ownerSVGElement].map((element) => element.getBoundingClientRect());
    return own.left < frame.left - 2 || own.right > frame.right + 2 || own.bottom > frame.bottom + 2;
  };
  document.title = JSON.stringify({
    sections: all("section").map((section) => section.id),
    charts: all("svg[role=img]").filter((chart) => chart.getBBox().height > 20).length,
    points: before.length,
    repainted: classes() !== before && classes() === chooser.selectedOptions[0].dataset.labels,
    injected: all("[data-injected]").length,
    fetched: performance.getEntriesByType("resource").length,
    overflows: document.documentElement.scrollWidth > innerWidth,
    clipped: all("svg text").filter(sticksOut).length,
  });
});
