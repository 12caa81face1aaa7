{
  // Each option holds one letter per point, which is also the point's class.
  const chooser = document.getElementById("algorithm");
  const points = document.querySelectorAll("#points circle");
  const paint = () => {
    const labels = chooser.selectedOptions[0].dataset.labels;
    points.forEach((point, position) => point.setAttribute("class", labels[position]));
  };
  chooser.addEventListener("change", paint);
  addEventListener("pageshow", paint);
}
