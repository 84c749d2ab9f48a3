// A double click acts once. Its second half may land on whatever the first has put under the pointer.

/** @type {EventTarget | null} */
let firstTarget = null;

/** @param {MouseEvent} event */
function dropSecondClick(event) {
  const control = event.target instanceof Element && event.target.closest('a, button, input, label, summary');
  if (event.detail === 1) firstTarget = control || null;
  if (event.detail < 2 || !control || (control === firstTarget && !control.matches('a, button'))) return;
  // A label passes its click on to its control.
  if (firstTarget instanceof HTMLLabelElement && firstTarget.control === control) return;
  event.preventDefault();
  event.stopPropagation();
}

export const ignoreSecondClicks = () => addEventListener('click', dropSecondClick, { capture: true });
