// Puts a link to threadrec beside each heading of a talk page.
mw.hook('wikipage.content').add(($content) => {
  const app = {{ address | tojson }};
  const { wgNamespaceNumber: ns, wgExtraSignatureNamespaces: forums, wgScript, wgPageName } = mw.config.get();
  if (ns % 2 !== 1 && !forums.includes(ns)) return;
  $content.find('.mw-heading > :header[id], .mw-headline').each((index, heading) => {
    const page = `${location.origin}${wgScript}?${$.param({ title: wgPageName })}#${encodeURIComponent(heading.id)}`;
    const href = `${app}?${$.param({ url: page })}`;
    $('<a>', { href, text: 'threadrec', referrerpolicy: 'origin' })
      .css({ font: 'small sans-serif', marginInline: '1em' }).insertAfter(heading);
  });
});
