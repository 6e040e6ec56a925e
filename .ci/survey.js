// Runs in the browser, for check_page.py. Writes what the page in a frame shows, as JSON.

function survey(frame) {
  const page = frame.contentDocument;
  const all = (selector) => [...page.querySelectorAll(selector)];
  const drawings = all("svg").filter((svg) => svg.getBoundingClientRect().width > 0);
  const faults = drawings.flatMap(labelFaults);
  if (page.documentElement.scrollWidth > frame.clientWidth) {
    faults.push("the page is wider than its window");
  }
  document.getElementById("seen").textContent = JSON.stringify({
    faults,
    title: page.title,
    text: page.body.innerText,
    finding: page.querySelector(".finding").textContent,
    sentences: all("blockquote").map((own) => own.textContent),
    headings: all("h2").map((own) => own.textContent),
    figures: all("figure").length,
    labels: drawings.flatMap((svg) => [...svg.querySelectorAll("text")]).length,
    foreign: all("script, img, i, blockquote *, [src]").length,
  });
}

function labelFaults(svg) {
  // A label's box is a little larger than its letters.
  const SLACK = 1;
  const edge = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll("text")].map((own) => [own.textContent, own.getBoundingClientRect()]);
  const faults = [];
  labels.forEach(([text, box], place) => {
    const beyond = [edge.left - box.left, box.right - edge.right, edge.top - box.top, box.bottom - edge.bottom];
    if (Math.max(...beyond) > SLACK) faults.push(`"${text}" is clipped`);
    for (const [otherText, other] of labels.slice(place + 1)) {
      const across = Math.min(box.right, other.right) - Math.max(box.left, other.left);
      const down = Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top);
      if (across > 0 && down > SLACK) faults.push(`"${text}" overlaps "${otherText}"`);
    }
  });
  return faults;
}
