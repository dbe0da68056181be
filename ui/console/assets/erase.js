// The preview of an erasure works without this script. It adds a box for each whole section, and a count.
const form = document.querySelector('#erasure');
const posts = part => [...part.querySelectorAll('[name=post]')];
const scopeOf = all => all.closest('section, form');
const ticked = part => posts(part).filter(box => box.checked).length;

function show() {
  for (const all of form.querySelectorAll('.all')) {
    const section = scopeOf(all), count = ticked(section);
    (all.closest('label') ?? all).hidden = false;
    all.checked = count === posts(section).length;
    all.indeterminate = count > 0 && !all.checked;
  }
  const [count, listed] = [ticked(form), posts(form).length].map(n => n.toLocaleString('en'));
  form.querySelector('#ticked').value = listed === '0' ? '' : `${count} of ${listed} ticked`;
}

form.addEventListener('change', ({ target }) => {
  if (target.matches('.all')) for (const box of posts(scopeOf(target))) box.checked = target.checked;
  show();
});
addEventListener('pageshow', show); // Back restores the ticks after the script has run
show();
